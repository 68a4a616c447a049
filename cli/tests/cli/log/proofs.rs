//! Proofs that are saved in files, and checked with no network.

use std::fs;

use rustix::process::Signal;
use tamandua_client::Wallet;
use tamandua_ledger::Address;
use tamandua_testnet::test_key;

use super::with_log;
use crate::guide::{Guide, sections};
use crate::harness::{Home, signal, wait_for};

#[test]
fn guide_to_logging_a_release_works_as_written() {
    let (testnet, mut guide) = (with_log(1), Guide::new());
    fs::create_dir(guide.folder.path().join("homes")).unwrap();
    std::os::unix::fs::symlink(testnet.path(), guide.home("maintainer")).unwrap();
    fs::copy(testnet.genesis(), guide.folder.path().join("genesis.json")).unwrap();
    guide.folder.file("app-1.0.tar.gz", "the release");
    let said = sections(include_str!("../../../../docs/guides/releases.md"))
        .into_iter()
        .flat_map(|part| guide.follow(&part));
    let verdicts = said.filter(|(line, _)| line.contains("log verify")).map(|(_, said)| said);
    assert_eq!(Vec::from_iter(verdicts.map(|said| said.starts_with("Verified"))), [true; 2]);

    let key = fs::read_to_string(guide.folder.path().join("releases.vkey")).unwrap();
    guide.folder.file("forged", "0123  app-1.0.tar.gz\n");
    for flags in [
        "app-1.0.proof --genesis genesis.json --leaf-file forged".into(),
        "app-1.0.proof --genesis genesis.json --leaf-file app-1.0.sha256 --log keys".into(),
        format!("app-1.0.tlog-proof --verifier-key {key} --leaf-file forged"),
        format!("app-1.0.proof --verifier-key {key} --leaf-file app-1.0.sha256"),
    ] {
        guide.ask("user", 3, &format!("log verify {flags}"));
    }
    guide.ask("user", 0, "log verify app-1.0.tlog-proof --genesis genesis.json --leaf-file app-1.0.sha256");
}

#[test]
fn proof_leads_from_the_genesis_through_changed_validators_and_from_no_other_chain() {
    let (mut testnet, reader) = (with_log(3), Home::new());
    let leaving = Address(test_key("validator2").public_key());
    for voter in ["validator0", "validator1", "validator2"] {
        Wallet::keystore(&Wallet::dir(testnet.path()))
            .add(&format!("{voter}-vote"), &test_key(voter), None)
            .unwrap();
        testnet.run(&format!("validator vote remove {leaving} --from {voter}-vote"));
    }
    wait_for("the smaller set", || {
        testnet.run("validator vote list")["validators"][2].is_null().then_some(())
    });
    testnet.wait_until_past("archive0", testnet.height_of("archive0") + 4);
    testnet.run("log append keys --from alice --leaf one two");
    let (proof, genesis) = (reader.file("proof", ""), testnet.genesis());
    testnet.run(&format!("log prove keys --leaf two --out {proof}"));
    signal(testnet.supervisor.id().into(), Signal::INT);
    testnet.supervisor.wait().unwrap();

    let (verify, other) = (format!("log verify {proof} --leaf two --log keys"), with_log(1));
    assert_eq!(reader.run(&format!("{verify} --genesis {}", genesis.display()))["index"], 1);
    assert_eq!(testnet.run(&verify)["size"], 2);
    reader.fails(3, &format!("{verify} --genesis {}", other.genesis().display()), "genesis hash");
    reader.file("proof", fs::read_to_string(&proof).unwrap().replace("\"size\": 2", "\"size\": 3"));
    testnet.exits(3, &verify);
}
