//! Stores: what a restart finds, and what it refuses.

use std::sync::Arc;

use tamandua_ledger::Height;
use tamandua_replica::{Replica, ReplicaError};
use tamandua_store::{Batch, Fault, MemoryStore, Store};

use crate::network::*;

#[test]
fn restart_after_every_block_keeps_the_state_while_the_tail_grows_shrinks_and_is_refilled() {
    let mut network = Network::new();
    for round in 0..16 {
        let payers = 3 * round + 1..3 * round + 4;
        let actions = |payer| if round < 5 { transfer(100 + payer, 5) } else { transfer_all(59) };
        deliver(
            &mut network.client(),
            &payers.map(|payer| network.sign(payer, actions(payer))).collect::<Vec<_>>(),
        );
        let tip = network.validator.tip();
        assert_eq!(
            Replica::open(Arc::new(network.stores[0].clone()), &network.genesis, None).unwrap().tip(),
            tip
        );
        network = Network::on(network.genesis.clone(), network.stores.clone());
    }
    assert_eq!((network.balance(101), network.balance(48)), (Some(5), None));
}

#[test]
fn failed_commit_halts_the_archive_and_leaves_a_whole_block_or_none() {
    for (fault, height) in [(Fault::BeforeWrite, Height(1)), (Fault::AfterWrite, Height(2))] {
        let network = Network::new();
        let items = network.items_for(&[network.sign(1, transfer(200, 5))]);
        network.stores[1].fail_next_write(fault);
        network.engine.force_block(0, items.clone()).unwrap();
        assert!(network.archive.replica().halt().reason().unwrap().contains("fault was injected"));

        let reopened = open_archive(Arc::new(network.stores[1].clone()), &network.genesis).unwrap();
        assert_eq!(reopened.replica().tip().summary.height(), height);
        if fault == Fault::AfterWrite {
            assert_eq!(Network::on(network.genesis.clone(), network.stores.clone()).balance(200), Some(5));
        }
    }
}

fn open_validator(store: &MemoryStore, chain_id: &str) -> Option<ReplicaError> {
    Replica::open(Arc::new(store.clone()), &genesis(chain_id), None).err()
}

#[test]
fn store_of_another_genesis_or_role_is_refused() {
    let [validator, archive] = &Network::new().stores;
    assert!(matches!(open_validator(validator, "other"), Some(ReplicaError::WrongGenesis { .. })));
    assert!(matches!(open_validator(archive, "test"), Some(ReplicaError::WrongRole(_))));
    assert!(open_validator(validator, "test").is_none());
}

#[test]
fn damaged_or_newer_store_is_refused() {
    let row = |table: u8, number: u64| [&[table][..], &number.to_be_bytes()].concat();
    let cases = [
        (vec![0], "newer"),
        (vec![1], "damaged"),
        (row(2, 3), "damaged"),
        (row(3, 57), "damaged"),
        (row(4, 1), "damaged"),
    ];
    for (key, cause) in cases {
        let store = Network::new().stores[0].clone();
        let (mut value, mut batch) = (store.get(&key).unwrap().unwrap(), Batch::default());
        value[2] ^= 1;
        batch.put(key, value);
        store.write(batch).unwrap();
        let error = open_validator(&store, "test").unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
