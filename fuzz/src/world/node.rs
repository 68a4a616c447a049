//! An archive in memory, under an engine that makes a block when it is told to.

use std::collections::BTreeMap;
use std::{ops::Bound, sync::Arc};

use tamandua_archive::Archive;
use tamandua_dictionary::{Mirror, Source};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{BlockRecord, Genesis, Outcome, Snapshot, Summary};
use tamandua_primitives::{Hash, vector::Kzg};
use tamandua_replica::engine::{Engine, Sequencer};
use tamandua_replica::read_snapshot;
use tamandua_store::{Batch, Direction, MemoryStore, Step, Store};

use super::{POWERS, accounts, key, time_ms};

type Rows = BTreeMap<Vec<u8>, Vec<u8>>;

pub(crate) struct Node {
    pub(crate) store: MemoryStore,
    pub(crate) archive: Arc<Archive>,
    pub(crate) engine: Arc<Sequencer>,
}

impl Node {
    pub(super) fn open(store: MemoryStore, genesis: &Genesis) -> Self {
        let accounts = || Ok(accounts().into_iter().map(Ok));
        let archive = Archive::open(
            Arc::new(store.clone()),
            genesis,
            tamandua_archive::Options::in_memory(1 << 20),
            accounts,
        )
        .unwrap();
        let validators = POWERS.map(|(number, power)| (key(number), power)).into();
        let engine = Sequencer::new(&genesis.chain().id, time_ms(0), validators, [archive.replica().clone()]);
        Self { store, archive: Arc::new(archive), engine: Arc::new(engine.unwrap()) }
    }

    pub(crate) fn tip(&self) -> Summary {
        self.archive.replica().tip().summary
    }

    pub(crate) fn snapshot(&self) -> (Snapshot, Hash) {
        read_snapshot(&self.store).unwrap()
    }

    /// Offers `item` to the mempool, and commits it whatever that says. Checks what must hold after any block.
    pub(super) fn execute(&self, item: Vec<u8>, before: &Mirror<Kzg>) -> (BlockRecord, Mirror<Kzg>) {
        self.engine.submit(item.clone()).ok();
        self.engine.force_block(time_ms(before.height().next().0), vec![item]).unwrap();
        assert_eq!(self.archive.replica().halt().reason(), None);

        let (record, mut state) = (self.snapshot().0.window.pop().unwrap(), before.clone());
        state.apply(&record.changes).unwrap();
        assert_eq!(state.commitments_root(), record.summary.dictionary.commitments);
        let slots = (0..).map_while(|bucket| state.slots(bucket).ok()).flatten();
        let accounts = slots.filter(|slot| slot.key.first() == Some(&bank::PREFIX));
        let total: u64 = accounts.map(|slot| bank::balance(Some(&slot.value)).unwrap().0).sum();
        assert_eq!(total, record.summary.supply.0, "the balances do not add up to the supply");
        for receipt in &record.receipts {
            if let Outcome::Failed { failure, .. } = &receipt.outcome {
                assert!(!["undeclared_key", "malformed_value"].contains(&failure.code()), "{failure}");
            }
        }
        (record, state)
    }
}

pub(crate) fn rows(store: &MemoryStore) -> Rows {
    let mut rows = Rows::new();
    let mut keep = |key: &[u8], value: &[u8]| {
        rows.insert(key.into(), value.into());
        Step::Next
    };
    store.scan((Bound::Unbounded, Bound::Unbounded), Direction::Forward, &mut keep).unwrap();
    rows
}

pub(crate) fn store_of(rows: &Rows) -> MemoryStore {
    let (store, mut batch) = (MemoryStore::new(), Batch::default());
    rows.iter().for_each(|(key, value)| batch.put(&key[..], &value[..]));
    store.write(batch).unwrap();
    store
}
