//! Proofs at every height, against a model.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use parking_lot::Mutex;
use tamandua_protocol::Request;

use tamandua_archive::{Archive, ArchiveError, accounts as accounts_file};
use tamandua_dictionary::Value;
use tamandua_ledger::modules::{bank, kv};
use tamandua_ledger::*;
use tamandua_primitives::{Hash, codec};
use tamandua_store::{Batch, Direction, MemoryStore, Step, Store, StoreError};

use crate::network::*;

#[test]
fn every_past_value_absence_and_listing_is_proved_through_creations_deletions_and_moves() {
    let network = Network::new();
    let entry_key = |number: u8| kv::entry_key(&address(1), &name(&format!("{number:02}")));
    let (mut model, mut past) = (BTreeMap::new(), Vec::new());
    for round in 0..14u8 {
        let (mut actions, mut next) = (Vec::new(), model.clone());
        for &coin in &Hash::of("test", &round).0[..7] {
            let (number, text) = (coin % 16, format!("{round}"));
            // It grows for some rounds, then shrinks.
            if (coin >> 4 < 4) == (round % 8 < 4) {
                actions.push(kv::Action::Delete(name(&format!("{number:02}"))).into());
                next.remove(&entry_key(number));
            } else {
                actions.push(put(&format!("{number:02}"), &text));
                next.insert(entry_key(number), Value::new(text.as_bytes()).unwrap());
            }
        }
        let landed = network.land(1, actions);
        assert!(matches!(landed.receipt.outcome, Outcome::Applied { .. }), "{landed:?}");
        model = next;
        past.push((landed.height, model.clone()));
    }

    let mut client = network.client();
    let head = client.head().unwrap();
    // Back and forth, so that trees come both from the cache and from the store.
    for (height, model) in past.iter().step_by(2).chain(past.iter().rev()) {
        let listed = client.list(&head, *height, &kv::entry_key(&address(1), &name("")), 100).unwrap();
        assert_eq!(BTreeMap::from_iter(listed), *model);
        for key in (0..17).step_by(2).map(entry_key) {
            assert_eq!(client.value(&head, *height, &key).unwrap().value.as_ref(), model.get(&key));
        }
    }
}

/// Every bucket, and some keys that come, go or stay, as of `height`.
pub(crate) fn questions(height: Height) -> Vec<Request> {
    let value = |number| Request::Value { head: height, height, key: bank::account_key(&address(number)) };
    let mut questions = Vec::from_iter([1, 4, 30, 31, 40, 59, 100, 105].map(value));
    questions.push(Request::Buckets { height, first: 0, count: 20 });
    questions
}

#[test]
fn answers_about_a_height_stay_the_same_long_after_it_and_after_a_restart() {
    let (mut network, mut past) = (Network::new(), Vec::new());
    for round in 0..24 {
        network.churn(round);
        past.extend(
            questions(network.height()).into_iter().map(|asked| (network.ask(asked.clone()).unwrap(), asked)),
        );
    }
    // The dictionary has lost buckets, and the first heights are further back than the recent trees and scalars go.
    assert_eq!(network.validator.tip().summary.dictionary.buckets(4), 13);
    network.pass_blocks(30);
    for _ in 0..2 {
        past.iter().for_each(|(reply, asked)| assert_eq!(network.ask(asked.clone()).as_ref(), Ok(reply)));
        network = Network::on(network.genesis.clone(), network.stores.clone());
    }
}

type Interruption = (usize, Box<dyn FnOnce() + Send>);

/// A store on which something else happens before one of the reads.
struct Interrupted {
    store: MemoryStore,
    /// With the number of reads to let pass first.
    next: Mutex<Option<Interruption>>,
}

impl Interrupted {
    fn before_read(&self) {
        // Inside a scan the lock is taken, and a store in memory could not be written.
        let Some(mut next) = self.next.try_lock() else { return };
        match next.take() {
            Some((0, happen)) => happen(),
            later => *next = later.map(|(reads, happen)| (reads - 1, happen)),
        }
    }
}

impl Store for Interrupted {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        self.before_read();
        self.store.get(key)
    }

    fn scan(
        &self,
        range: (Bound<&[u8]>, Bound<&[u8]>),
        direction: Direction,
        visit: &mut dyn FnMut(&[u8], &[u8]) -> Step,
    ) -> Result<(), StoreError> {
        self.before_read();
        let _scanning = self.next.try_lock();
        self.store.scan(range, direction, visit)
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        self.store.write(batch)
    }
}

#[test]
fn block_that_is_stored_between_any_two_reads_changes_no_answer() {
    let place =
        |number| accounts().iter().position(|(other, _)| *other == address(number)).unwrap() as u64 + 1;
    let (height, mut interruptions) = (Height(1), 0);
    // The block closes account 30, moves the last slot into its place, and opens account 100.
    let value = |address| Request::Value { head: height, height, key: bank::account_key(&address) };
    let bucket = |index: u64| Request::Buckets { height, first: index / 4, count: 1 };
    for asked in
        [value(address(30)), value(address(100)), value(accounts()[59].0), bucket(place(30)), bucket(60)]
    {
        for reads in 0.. {
            let network = Network::new();
            let store = Arc::new(Interrupted { store: network.stores[1].clone(), next: Mutex::new(None) });
            let (archive, chain) =
                (open_archive(store.clone(), &network.genesis).unwrap(), network.genesis.chain());
            let request = codec::encode(&(chain.hash, &asked));
            let (expected, writer) =
                (codec::encode(&Ok::<_, ()>(network.ask(asked.clone()).unwrap())), network.clone());
            let items =
                network.items_for(&[network.sign(30, transfer_all(1)), network.sign(2, transfer(100, 5))]);
            *store.next.lock() =
                Some((reads, Box::new(move || drop(writer.engine.force_block(0, items).unwrap()))));
            assert_eq!(archive.answer(&*network.engine, &request), expected, "{asked:?} after {reads} reads");
            if store.next.lock().is_some() {
                break;
            }
            interruptions += 1;
        }
    }
    assert!(interruptions > 20, "{interruptions}");
}

#[test]
fn accounts_that_differ_from_the_genesis_are_refused_and_the_right_ones_then_load() {
    let (genesis, store, dir) = (genesis("test"), MemoryStore::new(), tempfile::tempdir().unwrap());
    let path = dir.path().join("accounts.bin");
    let open = || {
        Archive::open(Arc::new(store.clone()), &genesis, tamandua_archive::Options::in_memory(0), || {
            accounts_file::read(&path)
        })
    };
    type Accounts = Vec<(Address, Amount)>;
    let alterations: [fn(&mut Accounts); 4] = [
        |accounts| accounts[7].1.0 += 1,
        |accounts| accounts.swap(3, 4),
        |accounts| accounts.truncate(59),
        |accounts| accounts.push((Address(tamandua_primitives::PublicKey([0xff; 32])), START)),
    ];
    for alter in alterations {
        let mut accounts = accounts();
        alter(&mut accounts);
        accounts_file::write(&path, accounts.into_iter().map(Ok::<_, ArchiveError>)).unwrap();
        assert!(matches!(open().err(), Some(ArchiveError::WrongAccounts)));
    }
    accounts_file::write(&path, accounts().into_iter().map(Ok::<_, ArchiveError>)).unwrap();
    let whole = std::fs::read(&path).unwrap();
    for damaged in [&whole[..whole.len() - 1], &whole[1..]] {
        std::fs::write(&path, damaged).unwrap();
        assert!(matches!(open().err(), Some(ArchiveError::File(_))));
    }
    std::fs::write(&path, whole).unwrap();
    assert!(open().is_ok());
    std::fs::remove_file(&path).unwrap();
    assert!(open().is_ok(), "the file is needed only once");
}
