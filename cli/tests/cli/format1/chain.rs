//! The blocks, and the nodes' stores, snapshot and answers.

use std::collections::BTreeSet;
use std::{env, process::Command};

use tamandua_arithmetic::Backend;
use tamandua_dictionary::WitnessProof;
use tamandua_ledger::modules::{directory, kv, validators};
use tamandua_ledger::{Action, Item};

use crate::frozen::Frozen;
use crate::frozen::replay::{assert_replays, variant};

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
    for bytes in Frozen::thaw(1).blocks().into_iter().flat_map(|block| block.items) {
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

#[test]
fn replay_gives_every_app_hash_and_ends_where_the_stores_and_the_snapshot_are() {
    assert_replays(&Frozen::thaw(1), 25);
}

/// A process has one back end, so the replays of both formats get a process for each.
#[test]
fn replay_is_the_same_under_every_kind_of_arithmetic() {
    for backend in Backend::all().unwrap() {
        let mut replay = Command::new(env::current_exe().unwrap());
        let output = replay
            .arg("chain::replay_gives_every_app_hash")
            .env("TAMANDUA_ARITHMETIC", backend.name())
            .output();
        let report = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(report.contains("ok. 2 passed"), "under {backend:?}: {report}");
    }
}
