//! States that a replica must not start from, in its store or from a peer.

use std::{sync::Arc, time::Duration};

use tamandua_ledger::*;
use tamandua_primitives::{Hash, Hasher, codec};
use tamandua_replica::{Replica, ReplicaError};
use tamandua_store::{Batch, MemoryStore, Store};
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::response_apply_snapshot_chunk::Result as Applied;
use tendermint_proto::v0_38::abci::{self, RequestApplySnapshotChunk, RequestOfferSnapshot};

use crate::toy::{CHAIN, GENESIS_MS, key};

fn genesis() -> Genesis {
    let founder = key(1).public_key();
    let validators = vec![Validator { consensus_key: founder, voter: Address(founder), power: 1 }];
    let params = ChainParams::new(4, 6, 1, Duration::from_secs(1)).unwrap();
    let rules = Rules::new(validators, FeePrice::default()).unwrap();
    let spec = GenesisSpec { chain_id: CHAIN.into(), time_ms: GENESIS_MS, params, rules };
    Genesis::new(spec, [(Address(founder), Amount::TAM)]).unwrap()
}

#[test]
fn store_of_a_later_protocol_version_asks_for_an_upgrade_and_is_not_called_damaged() {
    let (genesis, store) = (genesis(), MemoryStore::new());
    Replica::open(Arc::new(store.clone()), &genesis, None).unwrap();
    let (mut record, mut batch) = (genesis.snapshot().window[0].clone(), Batch::default());
    record.summary.version = PROTOCOL_VERSION + 1;
    batch.put([1], codec::encode(&(record.history_after().0.root(), &genesis.snapshot().rules)));
    batch.put([4, 0, 0, 0, 0, 0, 0, 0, 0], codec::encode(&record));
    store.write(batch).unwrap();
    let error = Replica::open(Arc::new(store), &genesis, None).err().unwrap();
    assert!(
        matches!(error, ReplicaError::NewerProtocol(version) if version == PROTOCOL_VERSION + 1),
        "{error}"
    );
}

#[test]
fn sender_of_a_false_snapshot_is_dropped() {
    let genesis = genesis();
    let replica = Replica::open(Arc::new(MemoryStore::new()), &genesis, None).unwrap();
    let chunk = codec::encode(genesis.snapshot());
    let fetch = |app_hash: Hash, index| {
        let metadata = codec::encode(&vec![Hasher::new("tamandua/snapshot/chunk").bytes(&chunk).finish()]);
        let offer = abci::Snapshot { format: 1, chunks: 1, metadata: metadata.into(), ..Default::default() };
        replica.offer_snapshot(RequestOfferSnapshot {
            snapshot: Some(offer),
            app_hash: app_hash.0.to_vec().into(),
        });
        let request = RequestApplySnapshotChunk { index, chunk: chunk.clone().into(), sender: "peer".into() };
        let response = replica.apply_snapshot_chunk(request);
        (response.result(), response.reject_senders)
    };
    assert_eq!(fetch(Hash([7; 32]), 0), (Applied::RejectSnapshot, vec!["peer".to_owned()]));
    assert_eq!(fetch(genesis.app_hash(), 1), (Applied::RejectSnapshot, vec![]));
    assert_eq!(fetch(genesis.app_hash(), 0), (Applied::Accept, vec![]));
}

#[test]
fn snapshot_decodes_with_the_longest_tail_that_a_chain_can_have_and_no_longer() {
    let mut snapshot = genesis().snapshot().clone();
    let is_allowed = |buckets: u64, bucket_size: u32| {
        ChainParams::new(bucket_size, 6, buckets, Duration::from_secs(1)).is_ok()
    };
    assert_eq!([is_allowed(64, 1024), is_allowed(65, 1024), is_allowed(64, 2048)], [true, false, false]);
    let decoded = [0, 1].map(|excess| {
        snapshot.tail = vec![Arc::default(); 2 * 64 * 1024 + excess];
        codec::decode::<Snapshot>(&codec::encode(&snapshot), usize::MAX).is_ok()
    });
    assert_eq!(decoded, [true, false]);
}
