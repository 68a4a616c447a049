//! What an archive keeps and answers for each module, beyond values, listings and blobs.

mod log;
mod validators;

use tamandua_dictionary::Slot;
use tamandua_ledger::{Event, blob_hash, modules};
use tamandua_protocol::{Refusal, Reply};
use tamandua_store::Batch;

pub(crate) use self::log::hash_old_leaves;
use crate::export::{Kind, Reader, Writer};
use crate::history::{History, tables::Tables, tables::missing};
use crate::peer::{Miss, Peer};
use crate::{Archive, ArchiveError};

/// Every module of the ledger, with its index if it needs one.
const MODULES: [(u8, Option<&dyn Index>); modules::PREFIXES.len()] = [
    (modules::bank::PREFIX, None),
    (modules::kv::PREFIX, None),
    (modules::validators::PREFIX, Some(&validators::Rules)),
    (modules::log::PREFIX, Some(&log::Leaves)),
    (modules::directory::PREFIX, None),
    (modules::telemetry::PREFIX, None),
    (modules::escrow::PREFIX, None),
    (modules::vault::PREFIX, None),
    (modules::asset::PREFIX, None),
    (modules::carrier::PREFIX, None),
];

/// A module's duties. One that keeps no rows of its own has only the first.
trait Index {
    /// Replies to a query, with bounded work and size.
    fn answer(&self, archive: &Archive, query: &[u8]) -> Reply;

    /// Adds the rows for those of a block's notes that are its own.
    fn write(&self, _tables: &Tables, _notes: &[Event], _batch: &mut Batch) -> Result<(), ArchiveError> {
        Ok(())
    }

    /// Fetches and checks the rows that a verified slot vouches for. It goes on where it was cut short.
    fn fetch(&self, _tables: &Tables, _slot: &Slot, _source: &Peer<'_>) -> Result<(), Miss> {
        Ok(())
    }

    /// Writes those rows to a file of state.
    fn export(&self, _tables: &Tables, _slot: &Slot, _out: &mut Writer<'_>) -> Result<(), ArchiveError> {
        Ok(())
    }

    /// Reads them from one, and checks them. It writes over any that an earlier try left.
    fn import(&self, _tables: &Tables, _slot: &Slot, _file: &mut Reader) -> Result<(), ArchiveError> {
        Ok(())
    }

    /// Checks that those rows are here, and right.
    fn verify(&self, _tables: &Tables, _slot: &Slot) -> Result<(), ArchiveError> {
        Ok(())
    }
}

fn index_of(prefix: u8) -> Option<&'static dyn Index> {
    MODULES.iter().find(|(own, _)| *own == prefix)?.1
}

fn owner_of(slot: &Slot) -> Option<&'static dyn Index> {
    index_of(*slot.key.first()?)
}

/// Adds the rows for a block's notes.
pub(crate) fn index(history: &History, notes: &[Event], batch: &mut Batch) -> Result<(), ArchiveError> {
    MODULES
        .iter()
        .filter_map(|(_, index)| *index)
        .try_for_each(|index| index.write(history.tables(), notes, batch))
}

pub(crate) fn answer(archive: &Archive, prefix: u8, query: &[u8]) -> Reply {
    let unknown = || Refusal::BadRequest(format!("module {prefix} has no index here"));
    index_of(prefix).ok_or_else(unknown)?.answer(archive, query)
}

/// Fetches and checks all that a verified `slot` vouches for.
pub(crate) fn fetch(history: &History, slot: &Slot, source: &Peer<'_>) -> Result<(), Miss> {
    modules::blobs_of(&slot.key, &slot.value)
        .into_iter()
        .try_for_each(|hash| source.fetch_blob(history, hash))?;
    owner_of(slot).map_or(Ok(()), |index| index.fetch(history.tables(), slot, source))
}

/// Writes all that `slot` vouches for to a file of state.
pub(crate) fn export(history: &History, slot: &Slot, out: &mut Writer<'_>) -> Result<(), ArchiveError> {
    for hash in modules::blobs_of(&slot.key, &slot.value) {
        out.put(Kind::Data, &history.blob(hash)?.ok_or_else(|| missing("a blob"))?)?;
    }
    owner_of(slot).map_or(Ok(()), |index| index.export(history.tables(), slot, out))
}

/// Reads and checks what [`export`] wrote for a verified `slot`.
pub(crate) fn import(history: &History, slot: &Slot, file: &mut Reader) -> Result<(), ArchiveError> {
    for hash in modules::blobs_of(&slot.key, &slot.value) {
        let blob = Some(file.expect::<Vec<u8>>(Kind::Data)?).filter(|blob| blob_hash(blob) == hash);
        history.store_blob(blob.ok_or_else(|| file.wrong("a blob does not match its hash"))?)?;
    }
    owner_of(slot).map_or(Ok(()), |index| index.import(history.tables(), slot, file))
}

/// Checks that all that a verified `slot` of the latest height vouches for is here.
pub(crate) fn verify(history: &History, slot: &Slot) -> Result<(), ArchiveError> {
    for hash in modules::blobs_of(&slot.key, &slot.value) {
        if history.blob(hash)?.is_none_or(|blob| blob_hash(&blob) != hash) {
            return Err(ArchiveError::Damaged(format!("blob {hash} is wrong")));
        }
    }
    owner_of(slot).map_or(Ok(()), |index| index.verify(history.tables(), slot))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_module_of_the_ledger_is_listed() {
        assert_eq!(super::MODULES.map(|(prefix, _)| prefix), tamandua_ledger::modules::PREFIXES);
    }
}
