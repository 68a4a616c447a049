//! Runs frozen blocks again, and compares the result with what the nodes stored.

use std::sync::Arc;

use tamandua_arithmetic::Choice;
use tamandua_replica::Replica;
use tamandua_store::MemoryStore;
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::{
    RequestApplySnapshotChunk, RequestOfferSnapshot, Snapshot, response_apply_snapshot_chunk,
    response_offer_snapshot,
};

use super::{ARCHIVE, Frozen};

/// The name of an enum's variant.
pub(crate) fn variant(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

/// A new validator that is offered the frozen snapshot, as one of `format`, with its answer.
pub(crate) fn offer_snapshot(frozen: &Frozen, format: u32) -> (Replica, response_offer_snapshot::Result) {
    let (blocks, joiner) = (frozen.blocks(), frozen.validator(Arc::new(MemoryStore::new())));
    let metadata = frozen.read("chain/snapshot.metadata").into();
    let snapshot =
        Snapshot { height: blocks.len() as u64, format, chunks: 1, metadata, ..Default::default() };
    let app_hash = hex::decode(&blocks.last().unwrap().app_hash).unwrap().into();
    let answer = joiner.offer_snapshot(RequestOfferSnapshot { snapshot: Some(snapshot), app_hash }).result();
    (joiner, answer)
}

/// A replay gives every app hash. It and the stores give the recorded replies, of which there are `exchanges`. They
/// and the snapshot take the next block.
pub(crate) fn assert_replays(frozen: &Frozen, exchanges: usize) {
    assert_eq!(Choice::get().obstacle(), None);
    let (validator, archive) =
        (frozen.validator(Arc::new(MemoryStore::new())), frozen.archive(Arc::new(MemoryStore::new())));
    let engine = frozen.engine(&[&validator, archive.replica()]);
    for frozen in frozen.blocks() {
        let block = engine.force_block(frozen.time_ms, frozen.items).unwrap();
        assert_eq!(block.app_hash.to_string(), frozen.app_hash, "after block {}", block.height);
    }

    let (joiner, answer) = offer_snapshot(frozen, 1);
    assert_eq!(answer, response_offer_snapshot::Result::Accept);
    let chunk =
        RequestApplySnapshotChunk { chunk: frozen.read("chain/snapshot.chunk").into(), ..Default::default() };
    assert_eq!(joiner.apply_snapshot_chunk(chunk).result(), response_apply_snapshot_chunk::Result::Accept);
    let stored_validator = frozen.validator(frozen.store("validator/store"));
    let stored_archive = frozen.archive(frozen.store(&format!("{ARCHIVE}/store")));

    let mut asked = 0;
    for (line, number) in frozen.text("chain/exchanges.txt").lines().zip(1..) {
        let [node, request, reply] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("line {number}") };
        let request = hex::decode(request).unwrap();
        let replies = match node {
            "archive" => [&archive, &stored_archive].map(|archive| archive.answer(&engine, &request)),
            _ => [&validator, &stored_validator].map(|validator| validator.answer(&request)),
        };
        assert!(
            replies.iter().all(|bytes| hex::encode(bytes) == reply),
            "the reply of line {number} differs"
        );
        asked += 1;
    }
    assert_eq!(asked, exchanges);

    let nodes = [&validator, &joiner, &stored_validator, stored_archive.replica()];
    let (last, next) = (validator.tip().summary, frozen.read("chain/next.item"));
    let block = frozen.engine(&nodes).force_block(last.time_ms + 1, vec![next]).unwrap();
    assert!(nodes.iter().all(|node| node.tip().app_hash == block.app_hash));
    assert!(validator.tip().summary.supply < last.supply, "no fee was burned");
}
