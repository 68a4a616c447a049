//! Proofs at every height, against a model.

use std::collections::BTreeMap;

use tamandua_archive::{Archive, ArchiveError, accounts as accounts_file};
use tamandua_dictionary::Value;
use tamandua_ledger::modules::kv;
use tamandua_ledger::*;
use tamandua_primitives::Hash;
use tamandua_replica::store::MemoryStore;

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
    // Back and forth, so that cached buckets are carried both ways.
    for (height, model) in past.iter().step_by(2).chain(past.iter().rev()) {
        let listed = client.list(&head, *height, &kv::entry_key(&address(1), &name("")), 100).unwrap();
        assert_eq!(BTreeMap::from_iter(listed), *model);
        for key in (0..17).step_by(2).map(entry_key) {
            assert_eq!(client.value(&head, *height, &key).unwrap().value.as_ref(), model.get(&key));
        }
    }
}

#[test]
fn accounts_that_differ_from_the_genesis_are_refused_and_the_right_ones_then_load() {
    let (genesis, store, dir) = (genesis("test"), MemoryStore::new(), tempfile::tempdir().unwrap());
    let path = dir.path().join("accounts.bin");
    let open =
        || Archive::open(std::sync::Arc::new(store.clone()), &genesis, 0, || accounts_file::read(&path));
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
        accounts_file::write(&path, accounts).unwrap();
        assert!(matches!(open().err(), Some(ArchiveError::WrongAccounts)));
    }
    accounts_file::write(&path, accounts()).unwrap();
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
