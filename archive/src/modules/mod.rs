//! What an archive keeps and answers for each module, beyond values, listings and blobs.
//!
//! A module with an index has four duties: to write it with each block, to answer from it, to fetch it when the
//! archive joins from a snapshot, and to check it against its records.

mod log;
mod validators;

use tamandua_dictionary::Slot;
use tamandua_ledger::modules::{log::PREFIX as LOG, validators::PREFIX as VALIDATORS};
use tamandua_ledger::{Event, blob_hash, modules};
use tamandua_protocol::{Refusal, Reply};
use tamandua_store::Batch;

use crate::history::History;
use crate::join::{Miss, Peer};
use crate::{Archive, ArchiveError};

/// Adds the rows for a block's notes.
pub(crate) fn index(history: &History, notes: &[Event], batch: &mut Batch) -> Result<(), ArchiveError> {
    log::index(history.tables(), notes, batch)
}

pub(crate) fn answer(archive: &Archive, prefix: u8, query: &[u8]) -> Reply {
    match prefix {
        VALIDATORS => archive.rules(query),
        LOG => log::answer(&archive.shared.history, query),
        _ => Err(Refusal::BadRequest(format!("module {prefix} has no index here"))),
    }
}

/// Fetches and checks all that a verified `slot` vouches for. It goes on where it was cut short.
pub(crate) fn fetch(history: &History, slot: &Slot, source: &Peer<'_>) -> Result<(), Miss> {
    modules::blobs_of(&slot.key, &slot.value)
        .into_iter()
        .try_for_each(|hash| source.fetch_blob(history, hash))?;
    log::fetch(history.tables(), slot, source)
}

/// Checks that all that a verified `slot` of the latest height vouches for is here.
pub(crate) fn verify(history: &History, slot: &Slot) -> Result<(), ArchiveError> {
    for hash in modules::blobs_of(&slot.key, &slot.value) {
        if history.blob(hash)?.is_none_or(|blob| blob_hash(&blob) != hash) {
            return Err(ArchiveError::Damaged(format!("blob {hash} is wrong")));
        }
    }
    log::verify(history.tables(), slot)
}
