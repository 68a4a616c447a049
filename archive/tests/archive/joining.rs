//! Starting from a snapshot, and checking a whole store.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tamandua_archive::Archive;
use tamandua_archive::backup::verify_store;
use tamandua_ledger::{Amount, Height, Snapshot};
use tamandua_primitives::{Hasher, codec};
use tamandua_protocol::{Refusal, Request, Response};
use tamandua_replica::engine::Block;
use tamandua_replica::{Replica, read_snapshot};
use tamandua_store::{Batch, MemoryStore, Store};
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::response_apply_snapshot_chunk::Result as Applied;
use tendermint_proto::v0_38::abci::{self, *};

use crate::log;
use crate::network::*;

/// A network whose window has creations, deletions and receipts.
fn busy_network() -> Arc<Network> {
    let network = Network::new();
    network.land(1, transfer(200, 5));
    network.pass_blocks(TAU);
    network.land(2, transfer_all(3));
    network.land(4, vec![put("a", "1"), put("b", "2")]);
    network.land(5, transfer(6, 7));
    network
}

fn offer(network: &Network, joiner: &Replica, snapshot: abci::Snapshot) {
    let request = RequestOfferSnapshot {
        snapshot: Some(snapshot),
        app_hash: network.validator.tip().app_hash.0.to_vec().into(),
    };
    assert_eq!(joiner.offer_snapshot(request).result(), response_offer_snapshot::Result::Accept);
}

fn apply(joiner: &Replica, chunk: Vec<u8>) -> ResponseApplySnapshotChunk {
    joiner.apply_snapshot_chunk(RequestApplySnapshotChunk {
        index: 0,
        chunk: chunk.into(),
        sender: "peer".into(),
    })
}

/// Does what CometBFT's state sync does.
pub(crate) fn sync(network: &Network, joiner: &Replica) {
    network.validator.serve_snapshots(1);
    let snapshot = network.validator.list_snapshots().snapshots.pop().unwrap();
    let request = RequestLoadSnapshotChunk { height: snapshot.height, format: snapshot.format, chunk: 0 };
    let chunk = network.validator.load_snapshot_chunk(request).chunk.to_vec();
    offer(network, joiner, snapshot);

    let refused = apply(joiner, [&chunk[1..], &[0]].concat());
    assert_eq!((refused.result(), refused.reject_senders), (Applied::Retry, vec!["peer".to_owned()]));
    assert_eq!(apply(joiner, chunk).result(), Applied::Accept);
    assert_eq!(joiner.tip(), network.validator.tip());
}

/// Commits the empty block after a snapshot. Gives the reason if the archive halts instead.
pub(crate) fn follow(joiner: &Archive, block: &Block) -> Option<String> {
    let time = Some(tamandua_protocol::light::time_from_ms(block.time_ms).unwrap().into());
    joiner.replica().finalize_block(RequestFinalizeBlock {
        height: block.height as i64,
        time,
        ..Default::default()
    });
    joiner.replica().commit();
    joiner.replica().halt().reason()
}

#[test]
fn validator_joins_from_a_snapshot_and_still_refuses_a_replay() {
    let (network, store) = (busy_network(), MemoryStore::new());
    let payment = network.sign(7, transfer(201, 5));
    let replay = network.items_for(std::slice::from_ref(&payment));
    deliver(&mut network.client(), &[payment]);
    sync(&network, &Replica::open(Arc::new(store.clone()), &network.genesis, None).unwrap());

    // The sequencer compares the two replicas' app hashes after every block.
    let network = Network::on(network.genesis.clone(), [store, network.stores[1].clone()]);
    network.engine.force_block(0, replay).unwrap();
    network.land(8, transfer_all(201));
    assert!(network.balance(201) < Some(START.0));
}

#[test]
fn snapshot_with_any_part_altered_is_refused_and_stores_nothing() {
    let network = busy_network();
    let alterations: [fn(&mut Snapshot); 5] = [
        |snapshot| {
            let record = snapshot.window.iter_mut().find(|record| !record.changes.writes.is_empty()).unwrap();
            Arc::make_mut(&mut record.changes).old_commitments[0].1 = snapshot.commitments[0];
        },
        |snapshot| Arc::make_mut(&mut snapshot.tail[0]).value = 1.into(),
        |snapshot| {
            snapshot.window.iter_mut().flat_map(|record| &mut record.receipts).next().unwrap().fee = Amount(1)
        },
        |snapshot| snapshot.commitments.swap(0, 1),
        |snapshot| snapshot.rules.validators[0].power += 1,
    ];
    let store = MemoryStore::new();
    let joiner = Replica::open(Arc::new(store.clone()), &network.genesis, None).unwrap();
    for alter in alterations {
        let (mut snapshot, _) = read_snapshot(&network.stores[0]).unwrap();
        alter(&mut snapshot);
        let chunk = codec::encode(&snapshot);
        let metadata =
            codec::encode(&vec![Hasher::new("tamandua/snapshot/chunk").bytes(&chunk).finish()]).into();
        offer(
            &network,
            &joiner,
            abci::Snapshot {
                height: network.height().0,
                format: 1,
                chunks: 1,
                metadata,
                ..Default::default()
            },
        );
        assert_eq!(apply(&joiner, chunk).result(), Applied::RejectSnapshot);
        assert_eq!(read_snapshot(&store).unwrap().0, *network.genesis.snapshot());
    }
    sync(&network, &joiner);
}

#[test]
fn archive_joins_past_a_liar_and_resumes_after_an_interruption() {
    let (network, store) = (busy_network(), MemoryStore::new());
    let joined_at = network.height();
    // A source that gives two buckets at a time, and lies from bucket 6 on.
    let liar = network.archive_that("liar", |network, request| {
        let Request::Buckets { height, first, .. } = request else { return Err(Refusal::NotFound) };
        let Ok(Response::Buckets(mut buckets)) = network.ask(Request::Buckets { height, first, count: 2 })
        else {
            panic!()
        };
        if first >= 6 {
            Arc::make_mut(&mut buckets[1].slots[0]).value = u64::MAX.into();
        }
        Ok(Response::Buckets(buckets))
    });
    let open = |sources| {
        Archive::joining(
            Arc::new(store.clone()),
            &network.genesis,
            tamandua_archive::Options::in_memory(0),
            sources,
        )
        .unwrap()
    };
    let joiner = open(vec![liar.clone()]);
    sync(&network, joiner.replica());
    let block = network.block();
    let follow = |joiner: &Archive| follow(joiner, &block);
    assert!(follow(&joiner).unwrap().contains("no honest archive") && !joiner.has_state());

    let lowest_asked = Arc::new(AtomicUsize::new(usize::MAX));
    let honest = network.archive_that("honest", {
        let lowest_asked = lowest_asked.clone();
        move |network, request| {
            if let Request::Buckets { first, .. } = request {
                lowest_asked.fetch_min(first as usize, Ordering::Relaxed);
            }
            network.ask(request)
        }
    });
    assert_eq!((follow(&open(vec![liar, honest])), lowest_asked.load(Ordering::Relaxed)), (None, 6));

    let network = Network::on(network.genesis.clone(), [network.stores[0].clone(), store.clone()]);
    network.land(1, transfer_all(200));
    let mut client = network.client();
    let head = client.head().unwrap();
    assert_eq!(client.balance(&head, joined_at, &address(200)).unwrap().value, Some(Amount(5)));
    let too_old = client.balance(&head, joined_at.minus(1), &address(200)).unwrap_err().to_string();
    assert!(too_old.contains(&format!("holds heights {joined_at} to")), "{too_old}");
    assert_eq!(verify_store(Arc::new(store), &network.genesis).unwrap().earliest, joined_at.0);
}

#[test]
fn source_that_trickles_gives_way_to_the_next() {
    let (network, asked) = (busy_network(), Arc::new(AtomicUsize::new(0)));
    let count = asked.clone();
    let slow = network.archive_that("slow", move |network, request| {
        let Request::Buckets { height, first, .. } = request else { return Err(Refusal::NotFound) };
        count.fetch_add(1, Ordering::Relaxed);
        network.ask(Request::Buckets { height, first, count: 1 })
    });
    let joiner = Archive::joining(
        Arc::new(MemoryStore::new()),
        &network.genesis,
        tamandua_archive::Options::in_memory(0),
        vec![slow, network.honest()],
    )
    .unwrap();
    sync(&network, joiner.replica());
    assert_eq!((follow(&joiner, &network.block()), asked.load(Ordering::Relaxed)), (None, 1));
}

#[test]
fn verification_finds_any_altered_or_missing_row_of_the_history() {
    let network = busy_network();
    log::create(&network);
    network.land(log::OWNER, log::append(0..5));
    let store = &network.stores[1];
    let verify = || verify_store(Arc::new(store.clone()), &network.genesis);
    assert_eq!(
        verify().map(|contents| (Height(contents.height), contents.keys)).unwrap(),
        (network.height(), 64)
    );

    let rows = rows(store);
    let write = |key: &[u8], value: Option<&[u8]>| {
        let mut batch = Batch::default();
        match value {
            Some(value) => batch.put(key, value),
            None => batch.delete(key),
        }
        store.write(batch).unwrap();
    };
    // The first rows of every table, and a sample of the rest.
    let tables = rows.chunk_by(|a, b| a.0[0] == b.0[0]);
    for (key, value) in tables.flat_map(|table| table.iter().step_by(table.len().div_ceil(4))) {
        // Some rows are only a key.
        let altered = value.split_first().map(|(first, rest)| [&[first ^ 1], rest].concat());
        for damage in [altered.as_deref(), None] {
            write(key, damage);
            assert!(verify().is_err(), "row {key:02x?} became {damage:02x?}");
        }
        write(key, Some(value));
    }
    assert!(verify().is_ok());

    // An account that nothing has touched, dated by a block.
    let (key, value) = rows.iter().rfind(|(key, value)| key[0] == 0x30 && value[1] == 0).unwrap();
    write(key, Some(&[&[value[0], 3], &value[2..]].concat()));
    assert!(verify().is_err());
    write(key, Some(value));

    // A row that says what some block replaced, where that block wrote nothing.
    for table in [0x60, 0x61, 0x62] {
        let (mut key, value) = rows.iter().find(|(key, _)| key[0] == table).unwrap().clone();
        *key.last_mut().unwrap() = network.height().0 as u8;
        write(&key, Some(&value));
        assert!(verify().is_err(), "row {key:02x?} was added");
        write(&key, None);
    }
}
