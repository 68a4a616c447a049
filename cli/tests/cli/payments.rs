//! A user's first day, on the default topology.

use std::thread;

use c_kzg::{Bytes32, Bytes48};
use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn wallet_and_kv_work_on_four_validators_and_two_archives() {
    let testnet = Testnet::up("--block-time 300ms");
    let nodes = testnet.nodes();
    let names: Vec<_> = nodes.iter().map(|node| text(&node["name"])).collect();
    assert_eq!(names, ["validator0", "validator1", "validator2", "validator3", "archive0", "archive1"]);
    assert!(nodes.iter().all(|node| node["running"] == true && node["pid"].is_u64()));
    assert!(nodes[0]["state_bytes"].as_u64().unwrap() * 4 < nodes[4]["state_bytes"].as_u64().unwrap());

    pays_a_new_address_and_then_deletes_it(&testnet);
    sends_at_the_same_moment_all_land(&testnet);
    stores_lists_and_guards_values(&testnet);
    another_home_connects(&testnet);
    refuses_a_second_owner(&testnet);

    testnet.run("testnet down");
    testnet.fails(4, "wallet balance alice", "no archive answered");
    testnet.fails(2, "testnet up --validators 3", "--reset");
}

fn assert_c_kzg_accepts(proof: &Value) {
    let [commitment, opening] =
        ["commitment", "opening"].map(|name| Bytes48::from_hex(text(&proof[name])).unwrap());
    let [z, y] = ["z", "y"].map(|name| Bytes32::from_hex(text(&proof[name])).unwrap());
    assert!(c_kzg::ethereum_kzg_settings(0).verify_kzg_proof(&commitment, &z, &y, &opening).unwrap());
}

fn pays_a_new_address_and_then_deletes_it(testnet: &Testnet) {
    let with_passphrase = |passphrase, line: &str, code| {
        json_of(testnet.command(line).env("TAMANDUA_PASSPHRASE", passphrase), code)
    };
    let dave = with_passphrase("sesame", "wallet new dave", 0);
    let sent = testnet.run(&format!("wallet send --from alice --to {} --amount 1.5", text(&dave["address"])));
    assert_eq!((&sent["status"], &sent["fee"]), (&json!("committed"), &json!("0.001001")));
    assert_eq!(testnet.run(&format!("wallet tx {}", text(&sent["id"])))["height"], sent["height"]);
    assert_eq!(testnet.run(&format!("wallet tx {}", "0".repeat(64)))["status"], "unknown");

    let now = testnet.run("wallet balance dave --proof");
    assert_eq!((&now["address"], &now["balance"]), (&dave["address"], &json!("1.5")));
    assert_c_kzg_accepts(&now["proof"]);
    let before = sent["height"].as_u64().unwrap() - 1;
    let absent = testnet.run(&format!("wallet balance dave --height {before} --proof"));
    assert_eq!(
        (&absent["balance"], &absent["exists"], &absent["height"]),
        (&json!("0"), &json!(false), &json!(before))
    );
    assert_c_kzg_accepts(&absent["proof"]);
    assert_eq!(testnet.run(&format!("wallet balance alice --height {before}"))["balance"], "1000000");
    assert_eq!(testnet.balance("alice"), "999998.498999");

    testnet.fails(1, "wallet send --from alice --to bob --amount 1000000", "nothing was sent");
    let sweep = "wallet send --from dave --to carol --amount all";
    testnet.fails(2, sweep, "TAMANDUA_PASSPHRASE");
    assert_eq!(with_passphrase("wrong", sweep, 1)["error"]["code"], "wrong_passphrase");
    assert_eq!(with_passphrase("sesame", sweep, 0)["amount"], "1.499004");
    assert_eq!(testnet.run("wallet balance dave")["exists"], false);
}

fn sends_at_the_same_moment_all_land(home: &Home) {
    home.run("wallet new erin --no-passphrase");
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                assert_eq!(home.run("wallet send --from bob --to erin --amount 1")["status"], "committed")
            });
        }
    });
    assert_eq!(home.balance("erin"), "8");
    let sent = home.run("wallet send --from bob --to erin --amount 1 --no-wait");
    assert_eq!(sent["status"], "pending");
    wait_for("the receipt", || {
        (home.run(&format!("wallet tx {}", text(&sent["id"])))["status"] == "committed").then_some(())
    });
}

fn stores_lists_and_guards_values(home: &Home) {
    home.run("kv put pet/ant \u{1b}[2Jsmall --from bob");
    let guarded = json!([
        {"op": "assert", "key": "pet/bee", "present": false},
        {"op": "put", "key": "pet/bee", "value": "busy"},
        {"op": "put", "key": "plant", "value": "green"},
        {"op": "get", "key": "plant"},
    ]);
    let apply = format!("kv apply {} --from bob", home.file("guarded.json", guarded.to_string()));
    assert_eq!(home.run(&apply)["reads"], json!([{"key": "plant", "value": "green"}]));
    let again = home.exits(1, &apply);
    assert_eq!((&again["status"], &again["failure"]["code"]), (&json!("failed"), &json!("assertion_failed")));

    let pets = json!([{"key": "pet/ant", "value": "\u{1b}[2Jsmall"}, {"key": "pet/bee", "value": "busy"}]);
    assert_eq!(home.run("kv list --owner bob --prefix pet/")["entries"], pets);
    let shown = home.command("kv list --owner bob").output().unwrap().stdout;
    assert!(!shown.contains(&0x1b) && String::from_utf8(shown).unwrap().contains("small"));
    home.run("kv delete pet/ant --from bob");
    assert_eq!(
        ["pet/ant", "plant"].map(|key| home.run(&format!("kv get {key} --owner bob"))["value"].take()),
        [json!(null), json!("green")]
    );
    assert_eq!(home.run("kv list --owner alice")["entries"], json!([]));
}

fn another_home_connects(testnet: &Testnet) {
    let (other, archive) = (Home::new(), testnet.node("archive1"));
    let connect = format!(
        "wallet connect --genesis {} --archive {}",
        testnet.genesis().display(),
        text(&archive["p2p"])
    );
    other.fails(3, &format!("{connect} --trust 2:{}", "ab".repeat(32)), "not the trusted one");
    let trust = other.run(&connect)["trust"].take();
    other.run(&format!("{connect} --trust {}", text(&trust)));
    let erin = testnet.run("wallet balance erin");
    testnet.wait_until_past("archive1", erin["height"].as_u64().unwrap());
    assert_eq!(other.balance(text(&erin["address"])), "9");
}

fn refuses_a_second_owner(testnet: &Testnet) {
    testnet.fails(1, "testnet up --reset", "already running");
    testnet.fails(
        1,
        &format!("validator run --home {}", text(&testnet.node("validator0")["home"])),
        "another process",
    );
    testnet.fails(2, "testnet stop validator9", "validator3");
    let log = testnet.run("testnet logs archive0")["lines"].to_string();
    assert!(log.contains("serving wallets"), "{log}");
}
