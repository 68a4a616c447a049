//! What a service keeps on disk.
//!
//! ```text
//! 'b'                                                  → format, chain, name, and the newest state known on chain
//! 'e' ‖ set ‖ period u64 ‖ label ‖ version u32         → leaf and value; the period is 0 for a persistent set
//! 'i'                                                  → the hash of the rows that it was created from
//! 'j' ‖ epoch u64                                      → the state after that epoch, and the entries that it added
//! 'l' ‖ set ‖ period u64 ‖ position                    → commitment and epoch: each entry's leaf again, in the tree's order
//! 'p' ‖ set ‖ period u64 ‖ lowest position (8)         → a page of the tree: its depth, size and hash
//! ```
//!
//! An epoch's rows are one synced batch. A new period's are too many for one, and count only once its journal row
//! follows them. Format 1 has no leaves or pages, and gets them when it is opened.

mod bulk;
mod secrets;
mod table;

use std::ops::{Bound, Range};
use std::path::PathBuf;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_client_core::modules::directory::{AccountId, notice};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::directory::{Set, Sets, State};
use tamandua_ozks::Entry;
use tamandua_ozks::paged::{Page, PageCache};
use tamandua_primitives::{Hash, codec};
use tamandua_store::{Batch, Direction, Step, Store};

pub(crate) use self::secrets::{Lifetime, Secrets};
pub(crate) use self::table::{CARRIED, Moment, Table};
use crate::{Config, Folder, ServiceError};

const FORMAT: u8 = 2;
const BASE: &[u8] = b"b";
pub(crate) const ENTRIES: u8 = b'e';
pub(crate) const IMPORT: &[u8] = b"i";
const JOURNAL: u8 = b'j';
const LEAVES: u8 = b'l';
const PAGES: u8 = b'p';
/// Above an epoch of the longest labels and values.
pub(crate) const MAX_ROW_BYTES: usize = 16 << 20;
const CHUNK_BYTES: usize = 4 << 20;

/// A row's key and value.
pub(crate) type Pair = (Vec<u8>, Vec<u8>);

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
    pub(crate) pages: PageCache,
    /// Where it sorts.
    pub(crate) scratch: PathBuf,
}

impl Disk {
    /// With no `config` it has no caches. A store of format 1 is migrated.
    pub(crate) fn open(folder: &Folder, config: Option<&Config>) -> Result<Self, ServiceError> {
        let disk = Self::of(folder.open_store()?, folder, config);
        disk.migrate().map(|()| disk)
    }

    pub(crate) fn of(store: Arc<dyn Store>, folder: &Folder, config: Option<&Config>) -> Self {
        let (vrf_cache, megabytes) = config.map_or((0, 0), |config| (config.vrf_cache, config.tree_cache_mb));
        let pages = PageCache::new(megabytes.saturating_mul(1 << 20));
        Self { store, secrets: Secrets::of(folder), vrf_cache, pages, scratch: folder.path().into() }
    }

    /// If it is cut short, it starts again.
    pub(crate) fn migrate(&self) -> Result<(), ServiceError> {
        let Some((1, base)) = self.versioned_base()? else { return Ok(()) };
        tracing::info!("migrating the directory's store to format {FORMAT}");
        tracing::warn!(
            "backups of release 1 hold the tokens: delete the *.token files to get new ones, and hand those out"
        );
        self.store.clear_range(&[LEAVES], &[PAGES + 1])?;
        self.index(base.state.period.saturating_sub(1)..=self.last_period(&base)?)?;
        self.set_base(&base)
    }

    /// That of the last epoch that is written.
    pub(crate) fn last_period(&self, base: &Base) -> Result<u64, ServiceError> {
        let mut last = base.state;
        while let Some(written) = self.written_after(last.epoch)? {
            last = written.state;
        }
        Ok(last.period)
    }

    pub(crate) fn table(&self, set: Set, moment: Moment) -> Table<'_> {
        Table { store: &*self.store, set, moment }
    }

    /// The account that the notice's name has in the last epoch that is written.
    pub(crate) fn notice(&self) -> Result<Option<AccountId>, ServiceError> {
        let value = self.table(Set::Usernames, Moment::raw(0)).value(notice().as_str().as_bytes(), 1)?;
        Ok(value.and_then(|value| AccountId::decode(&value)))
    }

    pub(crate) fn base(&self) -> Result<Option<Base>, ServiceError> {
        Ok(self.versioned_base()?.map(|(_, base)| base))
    }

    fn versioned_base(&self) -> Result<Option<(u8, Base)>, ServiceError> {
        match self.store.get(BASE)?.as_deref() {
            None => Ok(None),
            Some([format @ 1..=FORMAT, base @ ..]) => Ok(Some((*format, decode(base)?))),
            Some([format, ..]) => Err(ServiceError::Input(format!(
                "the directory's store has format {format}: upgrade Tamandua"
            ))),
            Some([]) => Err(ServiceError::damaged("its first row is empty")),
        }
    }

    pub(crate) fn set_base(&self, base: &Base) -> Result<(), ServiceError> {
        self.put_all([(BASE.to_vec(), codec::encode(&(FORMAT, base)))])
    }

    pub(crate) fn put_all(&self, rows: impl IntoIterator<Item = Pair>) -> Result<(), ServiceError> {
        let mut batch = Batch::default();
        rows.into_iter().for_each(|(key, value)| batch.put(key, value));
        Ok(self.store.write(batch)?)
    }

    /// Writes an epoch with the `pages` that it changes, whole or not at all.
    pub(crate) fn write(&self, written: &Written, pages: &Sets<Vec<Page>>) -> Result<(), ServiceError> {
        self.put_all(self.rows_of(written).chain(self.page_rows(written.state.period, pages)))
    }

    /// Takes back `epochs`, which never landed. `pages` are those that they changed, as they were before in `period`.
    pub(crate) fn unwrite(
        &self,
        epochs: &[Written],
        period: u64,
        pages: &Sets<Vec<Page>>,
    ) -> Result<(), ServiceError> {
        let mut batch = Batch::default();
        epochs.iter().flat_map(|written| self.rows_of(written)).for_each(|(key, _)| batch.delete(key));
        self.page_rows(period, pages).for_each(|(key, value)| batch.put(key, value));
        Ok(self.store.write(batch)?)
    }

    fn rows_of(&self, written: &Written) -> impl Iterator<Item = Pair> {
        let added = written.added.iter().flat_map(|added| self.rows(written.state.period, added));
        added.chain([(journal_key(written.state.epoch), codec::encode(written))])
    }

    /// Its entry's row, and its leaf's.
    pub(crate) fn rows(&self, period: u64, added: &Added) -> [Pair; 2] {
        let table = self.table(added.set, Moment::raw(period));
        [table.entry_row(&added.label, added.version, &added.entry), table.leaf_row(&added.entry.leaf)]
    }

    fn page_rows(&self, period: u64, pages: &Sets<Vec<Page>>) -> impl Iterator<Item = Pair> {
        Set::ALL.into_iter().flat_map(move |set| {
            pages[set].iter().map(move |page| self.table(set, Moment::raw(period)).page_row(page))
        })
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
    pub(crate) fn chunk(&self, after: &[u8], before: &[u8]) -> Result<Vec<Pair>, ServiceError> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        self.store.scan(
            (Bound::Excluded(after), Bound::Excluded(before)),
            Direction::Forward,
            &mut |key, value| {
                rows.push((key.to_vec(), value.to_vec()));
                bytes += key.len() + value.len();
                if bytes < CHUNK_BYTES { Step::Next } else { Step::Stop }
            },
        )?;
        Ok(rows)
    }

    pub(crate) fn clear(&self) -> Result<(), ServiceError> {
        Ok(self.store.clear_range(BASE, &[u8::MAX])?)
    }

    /// Deletes the rows of these periods.
    pub(crate) fn clear_periods(&self, periods: Range<u64>) -> Result<(), ServiceError> {
        for (kind, set) in
            [ENTRIES, LEAVES, PAGES].into_iter().flat_map(|kind| [(kind, Set::Keys), (kind, Set::Devices)])
        {
            let start = |period| self.table(set, Moment::raw(period)).key(kind, &[]);
            self.store.clear_range(&start(periods.start), &start(periods.end))?;
        }
        Ok(())
    }

    /// Deletes all that is older than the two periods of `state`.
    pub(crate) fn prune(&self, state: &State) -> Result<(), ServiceError> {
        let Some(previous) = state.previous else { return Ok(()) };
        self.secrets.forget_before(previous.number)?;
        self.clear_periods(0..previous.number)?;
        Ok(self.store.clear_range(&[JOURNAL], &journal_key(*previous.epochs().start()))?)
    }
}

/// The period that a row is of. It is 0 for all that last.
pub(crate) fn period_of(key: &[u8]) -> u64 {
    match key {
        [ENTRIES | LEAVES | PAGES, _, rest @ ..] => rest.first_chunk().copied().map_or(0, u64::from_be_bytes),
        _ => 0,
    }
}

fn journal_key(epoch: u64) -> Vec<u8> {
    [&[JOURNAL], &epoch.to_be_bytes()[..]].concat()
}

pub(crate) fn decode<T: BorshDeserialize>(row: &[u8]) -> Result<T, ServiceError> {
    codec::decode(row, MAX_ROW_BYTES).map_err(ServiceError::damaged)
}
