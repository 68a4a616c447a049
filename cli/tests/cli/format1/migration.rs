//! The archive's store on its way to format 2.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tamandua_archive::backup::verify_store;
use tamandua_archive::{Archive, ArchiveError, Options};
use tamandua_primitives::codec;
use tamandua_store::{Batch, Direction, Fault, MemoryStore, Step, Store, StoreError};

use crate::frozen::{ARCHIVE, Frozen};

type Rows = BTreeMap<Vec<u8>, Vec<u8>>;

fn rows(store: &dyn Store) -> Rows {
    let mut rows = Rows::new();
    let mut visit = |key: &[u8], value: &[u8]| {
        rows.insert(key.into(), value.into());
        Step::Next
    };
    store.scan((Bound::Unbounded, Bound::Unbounded), Direction::Forward, &mut visit).map(|()| rows).unwrap()
}

fn frozen_rows(frozen: &Frozen) -> Rows {
    rows(&*frozen.store(&format!("{ARCHIVE}/store")))
}

fn store_of(rows: &Rows) -> Arc<MemoryStore> {
    let (store, mut batch) = (MemoryStore::new(), Batch::default());
    rows.iter().for_each(|(key, value)| batch.put(key.clone(), value.clone()));
    store.write(batch).map(|()| Arc::new(store)).unwrap()
}

/// A store whose process dies at one of its writes.
struct Doomed {
    store: Arc<MemoryStore>,
    writes_left: AtomicUsize,
    fault: Fault,
}

impl Store for Doomed {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.store.get(key)
    }

    fn scan(
        &self,
        range: (Bound<&[u8]>, Bound<&[u8]>),
        direction: Direction,
        visit: &mut dyn FnMut(&[u8], &[u8]) -> Step,
    ) -> Result<(), StoreError> {
        self.store.scan(range, direction, visit)
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        if self.writes_left.fetch_sub(1, Ordering::Relaxed) == 0 {
            self.store.fail_next_write(self.fault);
        }
        self.store.write(batch)
    }
}

#[test]
fn migration_gives_the_rows_of_a_replay_wherever_it_is_cut_short() {
    let (frozen, replayed) = (Frozen::thaw(1), Arc::new(MemoryStore::new()));
    let engine = frozen.engine(&[frozen.archive(replayed.clone()).replica()]);
    frozen
        .blocks()
        .into_iter()
        .for_each(|block| drop(engine.force_block(block.time_ms, block.items).unwrap()));
    let (old, expected, genesis) = (frozen_rows(&frozen), rows(&*replayed), frozen.genesis());

    let mut crashes = 0;
    for (writes, fault) in
        (0..).flat_map(|writes| [(writes, Fault::BeforeWrite), (writes, Fault::AfterWrite)])
    {
        // The file of scalars outlasts the crash too, and may be ahead of the store.
        let (store, options) = (store_of(&old), Options::in_memory(0));
        let doomed = Arc::new(Doomed { store: store.clone(), writes_left: AtomicUsize::new(writes), fault });
        let has_crashed = Archive::joining(doomed, &genesis, options.clone(), Vec::new()).is_err();
        Archive::joining(store.clone(), &genesis, options, Vec::new()).unwrap();
        assert!(rows(&*store) == expected, "{fault:?} {writes}");
        if !has_crashed {
            break;
        }
        crashes += 1;
    }
    assert!(crashes > 40, "{crashes}");
}

#[test]
fn store_that_starts_after_the_genesis_keeps_every_height_that_it_had() {
    let frozen = Frozen::thaw(1);
    let (mut old, last) = (frozen_rows(&frozen), frozen.blocks().len() as u64);
    // As if loading the genesis had been given up, for a snapshot whose window starts at block 8.
    (1..8u64).for_each(|height| drop(old.remove(&[&[0x15][..], &height.to_be_bytes()].concat()).unwrap()));
    for earliest in [last / 4, last] {
        old.insert(vec![0x10], codec::encode(&earliest));
        let store = store_of(&old);
        frozen.archive(store.clone());
        let held = verify_store(store, &frozen.genesis()).unwrap();
        assert_eq!((held.earliest, held.height), (earliest, last));
    }
}

#[test]
fn damaged_store_is_refused_and_keeps_its_old_tables() {
    let frozen = Frozen::thaw(1);
    let sound = frozen_rows(&frozen);
    for table in [0x11, 0x14, 0x17] {
        let mut old = sound.clone();
        let (_, row) = old.iter_mut().rfind(|(key, _)| key[0] == table).unwrap();
        row[10] ^= 1;
        let store = store_of(&old);
        let opened = Archive::joining(store.clone(), &frozen.genesis(), Options::in_memory(0), Vec::new());
        assert!(matches!(opened.err(), Some(ArchiveError::Damaged(_))), "table {table:x}");
        let now = rows(&*store);
        assert!(old.iter().skip(1).all(|(key, value)| now.get(key) == Some(value)));
    }
}

#[test]
fn verifying_and_backing_up_leave_the_store_as_release_1_can_open_it() {
    let frozen = Frozen::thaw(1);
    frozen.run(&format!("archive verify --home {ARCHIVE}"));
    frozen.run(&format!("archive backup copy --home {ARCHIVE}"));
    assert_eq!(frozen_rows(&frozen)[&vec![0]][0], 1);
    assert!(rows(&*frozen.store("copy/store")) == frozen_rows(&frozen));
    assert!(!frozen.path(ARCHIVE).join("verifying").exists());
}
