//! The blocks, and the nodes' stores, snapshot and answers.

use std::collections::BTreeSet;
use std::{env, process::Command, sync::Arc};

use tamandua_arithmetic::{Backend, Choice};
use tamandua_dictionary::WitnessProof;
use tamandua_ledger::modules::{directory, kv, validators};
use tamandua_ledger::{Action, Item};
use tamandua_replica::Replica;
use tamandua_store::MemoryStore;
use tendermint_abci::Application;
use tendermint_proto::v0_38::abci::{
    RequestApplySnapshotChunk, RequestOfferSnapshot, Snapshot, response_apply_snapshot_chunk,
    response_offer_snapshot,
};

use crate::format1::frozen::{ARCHIVE, Frozen};

/// The name of an enum's variant.
fn variant(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

fn kind(action: &Action) -> String {
    let kind = match action {
        Action::Bank(action) => variant(action),
        Action::Kv(kv::Action::Assert(.., condition)) => format!("Assert{}", variant(condition)),
        Action::Kv(action) => variant(action),
        Action::Validators(validators::Action::Vote { proposal, .. }) => variant(proposal),
        Action::Log(action) => variant(&action.step),
        Action::Directory(directory::Action::Publish(_, epoch)) => variant(&epoch.change),
        Action::Directory(action) => variant(action),
        Action::Telemetry(action) => variant(action),
        Action::Escrow(action) => variant(action),
        _ => unreachable!("format 1 has no {action:?}"),
    };
    format!("{}:{kind}", variant(action))
}

#[test]
fn chain_has_every_kind_of_item_and_action() {
    let (mut found, mut ids) = (BTreeSet::new(), BTreeSet::new());
    for bytes in Frozen::thaw().blocks().into_iter().flat_map(|block| block.items) {
        let Ok((item, _)) = Item::decode(&bytes) else {
            found.insert("malformed".to_owned());
            continue;
        };
        assert_eq!(item.encode(), bytes);
        found.insert(match &item {
            Item::Bundle(bundle) if matches!(bundle.witness.proof(), WitnessProof::Single(_)) => {
                "singles".into()
            }
            item => variant(item),
        });
        for transaction in item.transactions() {
            found.extend(transaction.body().actions.iter().map(kind));
            found.extend((!ids.insert(transaction.id())).then(|| "duplicate".to_owned()));
        }
    }
    let all = "Bundle singles Refill duplicate malformed
        Bank:Transfer Bank:TransferAll
        Kv:Get Kv:Put Kv:Delete Kv:AssertEquals Kv:AssertAbsent Kv:AssertPresent
        Validators:Add Validators:Remove Validators:Reweigh Validators:Replace Validators:FeePrice Validators:Upgrade
        Log:Create Log:Permit Log:Append Log:Bind Log:Rotate
        Directory:Create Directory:Insertions Directory:Period Directory:Move
        Telemetry:Create Telemetry:Update Telemetry:Open Telemetry:Count Telemetry:Sweep
        Escrow:Register Escrow:Deposit";
    assert_eq!(found, all.split_whitespace().map(String::from).collect());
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

#[test]
fn replay_gives_every_app_hash_and_ends_where_the_stores_and_the_snapshot_are() {
    assert_eq!(Choice::get().obstacle(), None);
    let frozen = Frozen::thaw();
    let (validator, archive) =
        (frozen.validator(Arc::new(MemoryStore::new())), frozen.archive(Arc::new(MemoryStore::new())));
    let engine = frozen.engine(&[&validator, archive.replica()]);
    for frozen in frozen.blocks() {
        let block = engine.force_block(frozen.time_ms, frozen.items).unwrap();
        assert_eq!(block.app_hash.to_string(), frozen.app_hash, "after block {}", block.height);
    }

    let (joiner, answer) = offer_snapshot(&frozen, 1);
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
    assert_eq!(asked, 25);

    let nodes = [&validator, &joiner, &stored_validator, stored_archive.replica()];
    let (last, next) = (validator.tip().summary, frozen.read("chain/next.item"));
    let block = frozen.engine(&nodes).force_block(last.time_ms + 1, vec![next]).unwrap();
    assert!(nodes.iter().all(|node| node.tip().app_hash == block.app_hash));
    assert!(validator.tip().summary.supply < last.supply, "no fee was burned");
}

/// A process has one back end, so each replay is a process of its own.
#[test]
fn replay_is_the_same_under_every_kind_of_arithmetic() {
    for backend in Backend::all().unwrap() {
        let mut replay = Command::new(env::current_exe().unwrap());
        let output =
            replay.arg("replay_gives_every_app_hash").env("TAMANDUA_ARITHMETIC", backend.name()).output();
        let report = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(report.contains("ok. 1 passed"), "under {backend:?}: {report}");
    }
}
