//! Going on after half of the power is lost.

use std::{fs, process::Stdio};

use serde_json::Value;
use tamandua_client::Wallet;
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount};
use tamandua_testnet::test_key;

use super::{SMALL, home_of, shell};
use crate::harness::*;
use crate::lone::{Node, status_of, stop};

/// Gives every module something to carry over. Returns questions whose answers must stay, each with its field.
fn populate(old: &Testnet) -> Vec<(String, &'static str)> {
    shell(old.path(), "openssl rand -hex 16 > aes");
    let run = |line: &str| json_of(old.command(line).current_dir(old.path()), 0);
    let vault = run("vault create --member alice bob --threshold 2 --from alice")["address"].take();
    let euro = run("asset create EUR --decimals 2 --from alice")["asset"].take();
    for line in [
        &format!("asset mint {} --to carol --amount 12.5 --from alice", text(&euro)),
        "kv put greeting hello --from alice",
        "log create keys --from alice",
        "log append keys --from alice --leaf one two three",
        "directory set demo alice --device phone=aa11",
        "escrow keygen safe --no-passphrase",
        "escrow register safe --from alice",
        "escrow deposit --from bob --yes --receiver safe --key aes",
    ] {
        run(line);
    }
    vec![
        ("wallet balance bob".into(), "balance"),
        (format!("wallet balance carol --asset {}", text(&euro)), "balance"),
        (format!("vault show {}", text(&vault)), "members"),
        ("kv get greeting --owner alice".into(), "value"),
        ("log leaves keys".into(), "leaves"),
        ("directory status demo".into(), "epoch"),
        ("telemetry show demo".into(), "settings"),
        ("escrow list".into(), "deposits"),
    ]
}

#[test]
fn successor_has_the_old_state_takes_no_old_signature_and_needs_consent() {
    let old = Testnet::up_with_services(&format!("--validators 2 {SMALL}"));
    let questions = populate(&old);
    let answers = || Vec::from_iter(questions.iter().map(|(line, field)| old.run(line)[field].take()));
    let (before, file) = (answers(), |name: &str| old.path().join(name).display().to_string());
    assert!(!before.contains(&Value::Null), "{before:?}");
    let payment = bank::Action::Transfer { to: Address(test_key("bob").public_key()), amount: Amount(1) };
    let mut body = Wallet::open(&Wallet::dir(old.path()))
        .unwrap()
        .sign(&test_key("alice"), vec![payment.into()])
        .unwrap()
        .body()
        .clone();
    (body.first.0, body.last.0) = (1, 120);
    let stale =
        body.sign(tamandua_node::read_genesis(&old.genesis()).unwrap().chain(), &test_key("alice")).unwrap();
    let cursor = old.run("wallet payments bob")["cursor"].take();
    old.run(&format!("directory backup demo {}", file("demo")));

    old.run("testnet stop validator1");
    let survivor = home_of(&old, "validator0");
    let last = wait_for("the chain to halt", || {
        Some(status_of(&survivor)).filter(|status| status["healthy"] == false)
    });
    let exported = old.run(&format!(
        "archive export {} --home {}",
        file("state.bin"),
        home_of(&old, "archive0").display()
    ));
    assert_eq!((&exported["height"], &exported["app_hash"]), (&last["height"], &last["app_hash"]));
    let old_name = text(&exported["chain_id"]).to_owned();
    old.run("testnet down");

    let founder = Node::init("validator");
    let found = |name: &str| {
        let (card, out) = (founder.path("card.json"), founder.path(""));
        format!(
            "genesis successor --state {} --chain-id {name} --validator {} --out {}",
            file("state.bin"),
            card.display(),
            out.display()
        )
    };
    old.fails(2, &found(&old_name), "other than");
    old.run(&found("second"));
    let genesis = founder.path("genesis.json").display().to_string();
    assert_eq!(old.run(&format!("genesis show {genesis}"))["predecessor"]["app_hash"], last["app_hash"]);
    let mut richer: Value = serde_json::from_slice(&fs::read(&genesis).unwrap()).unwrap();
    richer["commitments"][0] = richer["commitments"][1].clone();
    old.fails(
        2,
        &format!("genesis show {}", old.file("forged.json", richer.to_string())),
        "not that of its predecessor",
    );

    let archive =
        Node::init_with("archive", &format!("--genesis {genesis} --accounts {}", file("state.bin")));
    let whole = fs::read(file("state.bin")).unwrap();
    let leaf = whole.windows(5).rposition(|bytes| bytes == b"three").unwrap();
    for wrong in [[&whole[..leaf], b"seven", &whole[leaf + 5..]].concat(), whole[..whole.len() - 1].to_vec()]
    {
        fs::write(file("state.bin"), wrong).unwrap();
        archive.home.fails(1, "archive run", "is not the state that the genesis starts with");
    }
    fs::write(file("state.bin"), whole).unwrap();
    let running = [founder.start(), archive.start()];
    archive.advance();
    assert_eq!(status_of(archive.home.path())["protocol_version"], 2);

    let connect = format!("wallet connect --genesis {genesis} --archive {}", text(&archive.made["p2p"]));
    old.fails(1, &connect, "--successor-of");
    old.fails(1, &format!("{connect} --successor-of {}", "ab".repeat(32)), "does not go on from");
    old.run(&format!("{connect} --successor-of {}", text(&last["app_hash"])));
    assert_eq!(answers(), before);
    old.fails(2, &format!("wallet payments bob --after {}", text(&cursor)), "another chain");
    let verdicts = Wallet::open(&Wallet::dir(old.path())).unwrap().client().submit(&[stale]);
    assert!(format!("{verdicts:?}").contains("signature"), "{verdicts:?}");

    old.run("wallet send --from alice --to bob --amount 1");
    assert_eq!(old.run("log append keys --from alice --leaf four")["size"], 4);
    let deposit = text(&before[7][0]["id"]);
    old.run(&format!("escrow recover {deposit} --receiver safe --out {}", file("recovered")));
    assert_eq!(fs::read(file("recovered")).unwrap(), fs::read(file("aes")).unwrap());
    old.run(&format!("directory restore {} --successor", file("demo")));
    let operator =
        tethered(&old, "directory serve demo").stderr(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
    wait_for("the operator", || {
        old.command("directory lookup demo alice").output().unwrap().status.success().then_some(())
    });
    old.run("directory set demo bob --device phone=bb22");
    let audit = old.run("directory audit demo");
    assert_eq!((&audit["since"], &audit["epochs"]), (&before[5], &1.into()));
    archive.home.run("archive verify");
    running.into_iter().chain([operator]).for_each(stop);
}
