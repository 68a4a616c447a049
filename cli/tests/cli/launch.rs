//! `docs/guides/launch.md`, run as it is written.

use std::collections::BTreeSet;
use std::fs;
use std::time::SystemTime;

use serde_json::{Value, json};
use tamandua_ledger::Address;
use tamandua_primitives::SigningKey;

use crate::guide::{Guide, sections};
use crate::harness::{text, wait_for};
use crate::starts::files_of;

/// Room for three votes on a busy computer.
const BLOCKS_TO_UPGRADE: u64 = 80;

fn card(guide: &Guide, party: &str) -> Value {
    serde_json::from_slice(&fs::read(guide.home(party).join("card.json")).unwrap()).unwrap()
}

fn votes(guide: &Guide) -> Value {
    guide.ask("org-a", 0, "validator vote list")
}

fn holder() -> Address {
    Address(SigningKey::from_seed(&[1; 32]).public_key())
}

fn pay(guide: &Guide) -> Value {
    guide.ask("org-a", 0, &format!("wallet send --from voter --to {} --amount 1", holder()))
}

fn check_genesis(printed: &[(String, String)]) {
    let outputs = printed.iter().filter(|(line, _)| line.contains("genesis new"));
    let hashes: Vec<_> =
        outputs.map(|(_, out)| out.lines().find(|line| line.starts_with("hash")).unwrap()).collect();
    assert!(hashes.len() > 1 && hashes.iter().all(|hash| *hash == hashes[0]), "{hashes:?}");
}

fn check_start(guide: &Guide) {
    assert_eq!(guide.ask("org-b", 0, &format!("wallet balance {}", holder()))["balance"], "1234.5");
    assert_eq!(pay(guide)["status"], "committed");
    wait_for("the archive to count its peers", || {
        guide.ask("archive", 0, "archive status --wait 3m")["peers"].as_u64().filter(|&peers| peers > 0)
    });
}

fn check_protocol(guide: &Guide) {
    wait_for("protocol 2", || (votes(guide)["protocol_version"] == 2).then_some(()));
}

fn check_replacement(guide: &Guide) {
    let keys =
        |list: &[Value]| BTreeSet::from_iter(list.iter().map(|one| text(&one["consensus_key"]).to_owned()));
    let cards = ["org-a", "org-b", "org-c", "org-d2"].map(|party| card(guide, party));
    assert_eq!(keys(votes(guide)["validators"].as_array().unwrap()), keys(&cards));
    let refusal = guide.ask("org-d", 1, "validator vote fee 5 --from voter");
    assert_eq!(refusal["error"]["code"], "not_a_validator");
    assert_eq!(guide.ask("org-d", 4, "validator status")["running"], false);
    check_open_proposals(guide);
}

fn check_fee(guide: &Guide) {
    assert_eq!((&votes(guide)["fee_price"], &votes(guide)["proposals"]), (&json!(1244), &json!([])));
    assert!((0.0019..0.0021).contains(&text(&pay(guide)["fee"]).parse::<f64>().unwrap()));
    assert_eq!(guide.ask("org-a", 0, "validator vote sweep --from voter")["swept"], 0);
    let refusal = guide.ask("org-a", 1, "validator vote fee 1000000000000 --from voter");
    assert_eq!(refusal["error"]["code"], "price_too_high");
}

fn check_restored(guide: &Guide) {
    assert_eq!(pay(guide)["status"], "committed");
    let balance =
        |at: &str| guide.ask("org-b", 0, &format!("wallet balance {} {at}", holder()))["balance"].take();
    assert_eq!([balance("--height 0"), balance("")], ["1234.5", "1237.5"]);
}

/// The votes that the page only mentions. One voter alone passes none of them.
fn check_open_proposals(guide: &Guide) {
    let vote = |code, words: &str| guide.ask("org-a", code, &format!("validator vote {words} --from voter"));
    let by_key = format!("power {} 5", text(&card(guide, "org-c")["consensus_key"]));
    for words in ["add org-d.json --power 3", "remove voter", &by_key] {
        let sent = vote(0, words);
        assert_eq!(
            [&sent["passed"], &sent["power"], &sent["needed"]],
            [&json!(false), &json!(10), &json!(27)]
        );
    }
    for (words, code) in [
        ("remove org-a.json", "already_voted"),
        ("remove org-d.json", "unknown_validator"),
        ("add org-b.json", "invalid_proposal"),
        ("add org-d.json --power 20", "no_quorum"),
        ("upgrade --cancel", "invalid_proposal"),
    ] {
        assert_eq!(vote(1, words)["error"]["code"], code, "{words}");
    }
    let listed = guide.ask("org-a", 0, "validator vote list --card org-b.json")["validators"].to_string();
    assert_eq!(["org-a", "org-b", "org-c"].map(|name| listed.contains(name)), [true, true, false]);
    let open = votes(guide)["proposals"].as_array().unwrap().clone();
    let kinds = BTreeSet::from_iter(open.iter().map(|open| text(&open["proposal"]["kind"])));
    assert_eq!(kinds, ["add", "power", "remove"].into());
}

/// Every node stops by itself, and a restart says the same and alters nothing.
fn check_upgrade(guide: &mut Guide) {
    let cause = format!("protocol version 3 from height {} on", guide.variables["HEIGHT"]);
    assert_eq!(guide.running().len(), 5);
    for party in guide.running() {
        let (status, log) = guide.ended(&party);
        assert!(status.code() == Some(6) && log.contains(&cause), "{party} ended with {status}:\n{log}");
        let (before, role) =
            (files_of(&guide.home(&party)), if party == "archive" { "archive" } else { "validator" });
        let error = &guide.ask(&party, 6, &format!("{role} run"))["error"];
        assert!(log.contains(text(&error["message"])) && error["code"] == "upgrade_needed", "{error}");
        assert!(files_of(&guide.home(&party)) == before, "the restart altered {party}'s home");
    }
}

#[test]
fn launch_guide_works_as_written() {
    let mut guide = Guide::new();
    guide.folder.file("accounts.csv", format!("address,amount\n{},1234.5\n", holder()));
    guide.variables.insert("START", humantime::format_rfc3339_seconds(SystemTime::now()).to_string());
    guide.rewrites = vec![
        ("--block-time 1s", "--block-time 200ms --bucket-size 4"),
        ("validator init", "validator init --no-passphrase"),
    ];
    let mut checked = 0;
    for section in sections(include_str!("../../../docs/guides/launch.md")) {
        if ["Move to protocol 2", "Upgrade"].contains(&&*section.title) {
            let height = votes(&guide)["height"].as_u64().unwrap() + BLOCKS_TO_UPGRADE;
            guide.variables.insert("HEIGHT", height.to_string());
        }
        let printed = guide.follow(&section);
        match section.title.as_str() {
            "Make the genesis" => check_genesis(&printed),
            "Start the chain" => check_start(&guide),
            "Move to protocol 2" => check_protocol(&guide),
            "Replace a validator's key" => check_replacement(&guide),
            "Change the fee" => check_fee(&guide),
            "Back up the archive" => check_restored(&guide),
            "Upgrade" => check_upgrade(&mut guide),
            _ => continue,
        }
        checked += 1;
    }
    assert_eq!(checked, 7, "a section has been renamed");
}
