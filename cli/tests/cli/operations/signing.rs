//! A validator's key, and whether it signs.

use std::fs;

use serde_json::json;

use super::{Helper, SMALL, home_of, joining, shell};
use crate::harness::*;
use crate::lone::{Node, edit, status_of, stop};

const KEY: &str = "cometbft/config/priv_validator_key.json";

#[test]
fn validator_never_runs_with_a_new_key_or_without_its_record() {
    let (node, other) = (Node::founder(), Node::init("validator"));
    let (key, record) =
        (fs::read(node.path(KEY)).unwrap(), node.path("cometbft/data/priv_validator_state.json"));
    fs::remove_file(node.path(KEY)).unwrap();
    node.refuses("priv_validator_key.json is missing");
    node.home.fails(1, "doctor", "signing");
    fs::copy(other.path(KEY), node.path(KEY)).unwrap();
    node.refuses("card.json names");
    node.home.file(KEY, key);

    fs::remove_file(&record).unwrap();
    node.refuses("sign-from");
    fs::write(&record, "").unwrap();
    node.refuses("sign-from");
    assert_eq!(node.home.run("validator sign-from 1")["height"], 1);
    let running = node.start();
    let height = node.advance();
    stop(running);
    assert!(
        node.home.run("validator sign-from 1")["height"].as_u64() >= Some(height),
        "the record went back"
    );
}

#[test]
fn silent_validator_is_unhealthy_until_it_is_voted_out() {
    let testnet = Testnet::up(&format!("--validators 4 {SMALL}"));
    let (silent, other) = (home_of(&testnet, "validator3"), home_of(&testnet, "validator0"));
    testnet.run("testnet stop validator3");
    testnet.run(&format!("validator sign-from 1000000 --home {}", silent.display()));
    testnet.run("testnet start validator3");
    let status = wait_for("the validator to notice", || {
        let status = status_of(&silent);
        status["error"]["message"].as_str()?.contains("has signed none of the last").then_some(status)
    });
    assert!(status["signing"]["in_set"] == true && status["signing"]["missed_blocks"].as_u64() >= Some(20));
    wait_for("the others to notice", || {
        (status_of(&other)["silent_power"] == status["signing"]["power"]).then_some(())
    });

    let keystore = tamandua_client::Wallet::keystore(&tamandua_client::Wallet::dir(testnet.path()));
    let voters = ["validator0", "validator1", "validator2"];
    voters.iter().for_each(|name| drop(keystore.add(name, &tamandua_testnet::test_key(name), None).unwrap()));
    testnet.fails(1, "validator vote remove validator1 --from validator0", "the chain would halt");
    assert_eq!(testnet.run("validator vote remove validator1 --from validator0 --force")["passed"], false);
    let listed = String::from_utf8(testnet.command("validator vote list").output().unwrap().stdout).unwrap();
    assert!(listed.contains("Voted: validator0. Not yet: "), "{listed}");
    let key = text(&status["signing"]["consensus_key"]);
    let [.., last] = voters.map(|name| testnet.run(&format!("validator vote remove {key} --from {name}")));
    assert!(last["passed"] == true && text(&last["closed"][0]).starts_with("remove "), "{last}");
    wait_for("it to leave the set", || (status_of(&silent)["signing"]["in_set"] == false).then_some(()));
    let shown = testnet.command("validator status --home").arg(&silent).output().unwrap().stdout;
    assert!(String::from_utf8(shown).unwrap().contains("is not in the set"));

    let card = Node::init("validator");
    let add = format!("validator vote add {} --power 1 --from validator0", card.path("card.json").display());
    assert!(
        String::from_utf8(testnet.command(&add).output().unwrap().stderr).unwrap().contains("has no funds")
    );
    let found = format!(
        "genesis new --chain-id one --fund-voters 1 --bucket-size 4 --out {0} --validator {0}/card.json",
        card.path("").display()
    );
    assert!(
        String::from_utf8(card.home.command(&found).output().unwrap().stderr)
            .unwrap()
            .contains("tolerates no fault")
    );
}

#[test]
fn others_report_a_key_that_two_nodes_sign_with() {
    let testnet = Testnet::up(&format!("--validators 4 {SMALL}"));
    let (first, twin) = (home_of(&testnet, "validator3"), Node::init_with("validator", &joining(&testnet)));
    fs::copy(first.join(KEY), twin.path(KEY)).unwrap();
    fs::remove_file(twin.path("card.json")).unwrap();
    let (key, running) = (status_of(&first)["signing"]["consensus_key"].take(), twin.start());
    let others = ["validator0", "validator1", "validator2", "archive0"].map(|name| home_of(&testnet, name));
    let witness =
        wait_for("a report", || others.iter().find(|home| status_of(home)["double_signers"] == json!([key])));
    let saved = fs::read_to_string(witness.join(format!("evidence/{}.log", text(&key)))).unwrap();
    assert!(saved.contains("DuplicateVoteEvidence"), "{saved}");
    stop(running);
}

#[test]
#[ignore = "it needs tmkms: make test-operations"]
fn tmkms_signs_for_a_validator_that_has_no_key() {
    let address = format!("127.0.0.1:{}", free_port());
    let (node, kms) = (Node::init_with("validator", &format!("--signer {address}")), Home::new());
    node.found("example-1", &node);
    fs::rename(node.path(KEY), kms.path().join("priv_validator_key.json")).unwrap();
    let page = include_str!("../../../../docs/guides/hardening.md");
    let settings = page.split("```toml\n# tmkms.toml\n").nth(1).unwrap().split("```").next().unwrap();
    kms.file("tmkms.toml", settings.replace("10.0.0.1:26659", &address));
    let commands = page.lines().filter(|line| line.starts_with("tmkms softsign"));
    commands.for_each(|line| shell(kms.path(), line));

    let (signer, running) = (Helper::start(&kms, "tmkms start -c tmkms.toml"), node.start());
    node.advance();
    drop(signer);
    wait_for("blocks to stop", || (status_of(node.home.path())["healthy"] == false).then_some(()));
    let _signer = Helper::start(&kms, "tmkms start -c tmkms.toml");
    node.advance();
    assert!(!node.path(KEY).exists());
    stop(running);

    let other = Node::init("validator");
    edit(node.home.path(), text(&node.made["consensus_key"]), text(&other.made["consensus_key"]));
    fs::remove_file(node.path("card.json")).unwrap();
    node.home.fails(1, "validator run", "the remote signer has the key");
}
