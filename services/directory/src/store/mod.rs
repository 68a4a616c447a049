//! What a service keeps on disk.
//!
//! ```text
//! 'b'                                                  → format, chain, name, and the newest state known on chain
//! 'e' ‖ set ‖ period u64 ‖ label ‖ version u32         → leaf and value; the period is 0 for a persistent set
//! 'i'                                                  → the hash of the rows that it was created from
//! 'j' ‖ epoch u64                                      → the state after that epoch, and the entries that it added
//! ```
//!
//! An epoch's entries and its journal row are one synced batch. A new period's entries are too many for one, and
//! count only once its journal row follows them. No branch of a tree is stored, so a leaf costs two small writes.

mod secrets;
mod table;

use std::ops::Bound;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::directory::{Set, State};
use tamandua_ozks::Entry;
use tamandua_primitives::{Hash, codec};
use tamandua_store::{Batch, Direction, Step, Store};

pub(crate) use self::secrets::{Lifetime, Secrets};
pub(crate) use self::table::Table;
use crate::{Folder, ServiceError};

const FORMAT: u8 = 1;
const BASE: &[u8] = b"b";
pub(crate) const ENTRIES: u8 = b'e';
pub(crate) const IMPORT: &[u8] = b"i";
const JOURNAL: u8 = b'j';
/// Above an epoch of the longest labels and values.
pub(crate) const MAX_ROW_BYTES: usize = 16 << 20;
const PAGE_BYTES: usize = 4 << 20;

/// Keys with their values, in order.
pub(crate) type Page = Vec<(Vec<u8>, Vec<u8>)>;

/// Whose store it is, and where loading starts. It is written last, so it marks a finished store.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Base {
    pub(crate) chain: Hash,
    pub(crate) name: Label,
    pub(crate) state: State,
}

/// A version of a label that an epoch adds.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) struct Added {
    pub(crate) set: Set,
    pub(crate) label: Vec<u8>,
    pub(crate) version: u32,
    pub(crate) entry: Entry,
}

/// An epoch in the journal. One that begins a period adds nothing: its entries follow from its secret.
#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Written {
    pub(crate) state: State,
    pub(crate) added: Vec<Added>,
}

pub(crate) struct Disk {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) secrets: Secrets,
    pub(crate) vrf_cache: usize,
}

impl Disk {
    pub(crate) fn open(folder: &Folder, vrf_cache: usize) -> Result<Self, ServiceError> {
        Ok(Self { store: folder.open_store()?, secrets: Secrets::of(folder), vrf_cache })
    }

    pub(crate) fn table(&self, set: Set, period: u64) -> Table<'_> {
        Table::new(&*self.store, set, period)
    }

    pub(crate) fn base(&self) -> Result<Option<Base>, ServiceError> {
        match self.store.get(BASE)?.as_deref() {
            None => Ok(None),
            Some([FORMAT, base @ ..]) => decode(base).map(Some),
            Some([format, ..]) => Err(ServiceError::Input(format!(
                "the directory's store has format {format}: upgrade Tamandua"
            ))),
            Some([]) => Err(ServiceError::damaged("its first row is empty")),
        }
    }

    pub(crate) fn set_base(&self, base: &Base) -> Result<(), ServiceError> {
        self.put_all([(BASE.to_vec(), codec::encode(&(FORMAT, base)))])
    }

    pub(crate) fn put_all(
        &self,
        rows: impl IntoIterator<Item = (Vec<u8>, Vec<u8>)>,
    ) -> Result<(), ServiceError> {
        let mut batch = Batch::default();
        rows.into_iter().for_each(|(key, value)| batch.put(key, value));
        Ok(self.store.write(batch)?)
    }

    /// Writes entries that count only once something else is written after them.
    pub(crate) fn add(&self, period: u64, added: &[Added]) -> Result<(), ServiceError> {
        self.put_all(added.iter().map(|added| self.row(period, added)))
    }

    /// Writes an epoch, whole or not at all.
    pub(crate) fn write(&self, written: &Written) -> Result<(), ServiceError> {
        let entries = written.added.iter().map(|added| self.row(written.state.period, added));
        self.put_all(entries.chain([(journal_key(written.state.epoch), codec::encode(written))]))
    }

    fn row(&self, period: u64, added: &Added) -> (Vec<u8>, Vec<u8>) {
        (self.table(added.set, period).key(&added.label, added.version), codec::encode(&added.entry))
    }

    /// The first epoch in the journal after `epoch`.
    pub(crate) fn written_after(&self, epoch: u64) -> Result<Option<Written>, ServiceError> {
        let (after, mut found) = (journal_key(epoch), None);
        self.store.scan(
            (Bound::Excluded(&after), Bound::Excluded(&[JOURNAL + 1])),
            Direction::Forward,
            &mut |_, value| {
                found = Some(decode(value));
                Step::Stop
            },
        )?;
        found.transpose()
    }

    /// A few megabytes of the rows between two keys. None means that there are no more.
    pub(crate) fn page(&self, after: &[u8], before: &[u8]) -> Result<Page, ServiceError> {
        let (mut page, mut bytes) = (Vec::new(), 0);
        self.store.scan(
            (Bound::Excluded(after), Bound::Excluded(before)),
            Direction::Forward,
            &mut |key, value| {
                page.push((key.to_vec(), value.to_vec()));
                bytes += key.len() + value.len();
                if bytes < PAGE_BYTES { Step::Next } else { Step::Stop }
            },
        )?;
        Ok(page)
    }

    /// Deletes the rows between two keys.
    pub(crate) fn clear(&self, after: &[u8], before: &[u8]) -> Result<(), ServiceError> {
        let mut after = after.to_vec();
        loop {
            let (page, mut batch) = (self.page(&after, before)?, Batch::default());
            let Some((last, _)) = page.last() else { return Ok(()) };
            after.clone_from(last);
            page.into_iter().for_each(|(key, _)| batch.delete(key));
            self.store.write(batch)?;
        }
    }

    /// Deletes the entries of these periods.
    pub(crate) fn clear_periods(&self, periods: std::ops::Range<u64>) -> Result<(), ServiceError> {
        [Set::Keys, Set::Devices].into_iter().try_for_each(|set| {
            self.clear(self.table(set, periods.start).prefix(), self.table(set, periods.end).prefix())
        })
    }

    /// Deletes all that is older than the two periods of `state`.
    pub(crate) fn prune(&self, state: &State) -> Result<(), ServiceError> {
        let Some(previous) = state.previous else { return Ok(()) };
        self.secrets.forget_before(previous.number)?;
        self.clear_periods(0..previous.number)?;
        self.clear(&[JOURNAL], &journal_key(*previous.epochs().start()))
    }
}

fn journal_key(epoch: u64) -> Vec<u8> {
    [&[JOURNAL], &epoch.to_be_bytes()[..]].concat()
}

pub(crate) fn decode<T: BorshDeserialize>(row: &[u8]) -> Result<T, ServiceError> {
    codec::decode(row, MAX_ROW_BYTES).map_err(ServiceError::damaged)
}
