//! Snapshots, and their offers and chunks, as CometBFT hands them to a node that joins.

use std::sync::Arc;

use tamandua_ledger::{Ledger, Snapshot};
use tamandua_primitives::{Hasher, codec};
use tamandua_replica::{Replica, read_snapshot};
use tamandua_store::MemoryStore;
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::{self, RequestApplySnapshotChunk, RequestOfferSnapshot};

use crate::world::{LAST, World};
use crate::{Case, canonical, case, leak, shown};

pub fn cases() -> Vec<Case> {
    let world = World::new();
    let (truth, app_hash) = leak(world.node.snapshot());
    let bytes = leak(codec::encode(truth));
    let join = move |metadata: &[u8], chunks: &[&[u8]]| {
        let store = MemoryStore::new();
        let replica = Replica::open(Arc::new(store.clone()), &world.genesis, None).unwrap();
        let (metadata, count) = (metadata.to_vec().into(), chunks.len() as u32);
        let snapshot =
            abci::Snapshot { height: LAST, format: 1, chunks: count, metadata, ..Default::default() };
        replica.offer_snapshot(RequestOfferSnapshot {
            snapshot: Some(snapshot),
            app_hash: app_hash.0.to_vec().into(),
        });
        for (chunk, index) in chunks.iter().zip(0..) {
            let chunk = chunk.to_vec().into();
            replica.apply_snapshot_chunk(RequestApplySnapshotChunk { index, chunk, sender: String::new() });
        }
        assert_eq!(replica.halt().reason(), None);
        let (held, _) = read_snapshot(&store).unwrap();
        (held != *world.genesis.snapshot()).then(|| assert_eq!(held, *truth, "a false snapshot was stored"))
    };
    vec![
        case([&bytes[..]], move |input| {
            let snapshot: Snapshot = canonical(input)?;
            shown(Ledger::restore(world.chain().clone(), snapshot.clone(), *app_hash))?;
            assert_eq!(snapshot, *truth, "a false snapshot was verified");
            Some(())
        }),
        // A peer announces its own hashes, so they stop nothing.
        case([&bytes[..]], move |input| join(&metadata(&halves(input)), &halves(input))),
        case([metadata(&halves(bytes))], move |input| join(input, &halves(bytes))),
    ]
}

fn halves(bytes: &[u8]) -> [&[u8]; 2] {
    bytes.split_at(bytes.len() / 2).into()
}

fn metadata(chunks: &[&[u8]]) -> Vec<u8> {
    let hash = |chunk: &&[u8]| Hasher::new("tamandua/snapshot/chunk").bytes(chunk).finish();
    codec::encode(&Vec::from_iter(chunks.iter().map(hash)))
}
