//! Nodes that come late: from a snapshot, from the first block, and from a backup.

use std::{fs, time::Duration};

use rustix::process::Signal;
use serde_json::Value;
use tamandua_cometbft::rpc::Rpc;

use crate::harness::*;

const RETAINED: u64 = 20;

fn rpc(node: &Value) -> Rpc {
    Rpc::new(text(&node["rpc"]), Duration::from_secs(10)).unwrap()
}

fn height(testnet: &Testnet) -> u64 {
    wait_for("a verified height", || testnet.run("testnet status")["height"].as_u64())
}

fn earliest_block(testnet: &Testnet, name: &str) -> u64 {
    // A node that has just taken a snapshot has a height, and no block yet.
    let earliest = || rpc(&testnet.node(name)).status().unwrap().earliest_height;
    wait_for("a stored block", || Some(earliest()).filter(|&height| height > 0))
}

#[test]
fn validator_and_archive_join_from_snapshots_and_a_validator_that_was_away_rejoins() {
    let testnet = Testnet::up(&format!(
        "--validators 3 --archives 1 --accounts 3000 --bucket-size 16 --block-time 200ms --retain-blocks {RETAINED}"
    ));
    testnet.run("wallet new payee --no-passphrase");
    let first = testnet.run("wallet send --from alice --to payee --amount 1")["height"].as_u64().unwrap();
    assert_eq!(testnet.run("testnet add validator")["name"], "validator3");
    assert!(earliest_block(&testnet, "validator3") > first, "it replayed nothing before its snapshot");
    assert_eq!(testnet.run("testnet add archive")["name"], "archive1");

    // From here on only the new archive answers, and only with the new validator is there a quorum. The wallet must
    // have seen that one come, since the two others that sign are not over two thirds of the old set.
    assert_eq!(testnet.balance("payee"), "1");
    testnet.run("testnet stop archive0");
    let stored = height(&testnet);
    let away = testnet.node("validator2");
    testnet.run("testnet stop validator2");
    testnet.run("wallet send --from bob --to payee --amount 2");
    assert_eq!(testnet.balance("payee"), "3");
    testnet.fails(1, &format!("wallet balance payee --height {first}"), "it holds heights");

    testnet.wait_until_past("validator0", stored + 2 * RETAINED);
    assert!(
        (2..=stored).contains(&earliest_block(&testnet, "validator0")),
        "pruning waits for the archive that is down"
    );
    testnet.run("testnet start archive0");
    wait_for("pruning to go on", || {
        (earliest_block(&testnet, "validator0") > stored + RETAINED).then_some(())
    });

    let home = text(&away["home"]);
    let signing_state =
        || fs::read_to_string(format!("{home}/cometbft/data/priv_validator_state.json")).unwrap();
    let (before, peer) = (signing_state(), rpc(&testnet.node("archive1")));
    let header = peer.light_block(None).unwrap();
    let rejoin =
        format!("validator rejoin --home {home} --join-rpc {} --trust {}:", peer.url(), header.height());
    testnet.fails(1, &format!("{rejoin}{}", "ab".repeat(32)), "trusted header");
    let config = format!("{home}/node.toml");
    fs::write(&config, format!("# The operator's note.\n{}", fs::read_to_string(&config).unwrap())).unwrap();
    (0..2).for_each(|_| drop(testnet.run(&format!("{rejoin}{}", header.hash()))));
    assert!(fs::read_to_string(&config).unwrap().starts_with("# The operator's note."));
    assert_eq!(signing_state(), before);
    testnet.run("testnet start validator2");
    testnet.wait_until_past("validator2", header.height() + 5);
    assert!(earliest_block(&testnet, "validator2") > stored + RETAINED, "it replayed what it had missed");
    testnet.run("testnet stop validator1");
    testnet.run("wallet send --from carol --to payee --amount 4");
}

#[test]
fn joining_archive_whose_source_is_down_stops_when_asked_and_resumes_later() {
    let testnet =
        Testnet::up("--validators 1 --archives 1 --accounts 300 --bucket-size 16 --block-time 200ms");
    let (validator, source, home) = (testnet.node("validator0"), testnet.node("archive0"), Home::new());
    testnet.run("testnet stop archive0");
    let (header, config) =
        (rpc(&validator).light_block(None).unwrap(), format!("{}/node.toml", text(&source["home"])));
    let peer =
        fs::read_to_string(config).unwrap().split('"').find(|word| word.contains('@')).unwrap().to_owned();
    let ports = ["--p2p", "--rpc", "--http", "--listen"]
        .map(|flag| format!("{flag} 127.0.0.1:{}", free_port()))
        .join(" ");
    let join = format!(
        "--join-rpc {} --trust {}:{} --source {}",
        text(&validator["rpc"]),
        header.height(),
        header.hash(),
        text(&source["p2p"])
    );
    home.run(&format!(
        "archive init --name late --genesis {} --peer {peer} {ports} {join}",
        testnet.genesis().display()
    ));

    let log = home.path().join("log");
    let run = || tethered(&home, "archive run").stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
    let wait_for_log =
        |words: &str| wait_for(words, || fs::read_to_string(&log).unwrap().contains(words).then_some(()));
    for words in ["gave nothing", "the state is whole"] {
        let mut archive = run();
        wait_for_log(words);
        if words == "gave nothing" {
            let is_up = || home.command("archive status").output().unwrap().status.code() != Some(4);
            wait_for("the archive's status", || is_up().then_some(()));
            home.fails(1, "archive status", "still fetching its state");
        }
        signal(archive.id().into(), Signal::TERM);
        wait_for("the archive to stop", || archive.try_wait().unwrap());
        assert!(archive.wait().unwrap().success());
        testnet.run("testnet start archive0");
    }
    assert!(home.run("archive verify")["earliest"].as_u64() > Some(0));
}

#[test]
fn archive_comes_back_from_a_backup_and_from_nothing() {
    let testnet =
        Testnet::up("--validators 1 --archives 1 --accounts 3000 --bucket-size 16 --block-time 200ms");
    let (home, backup) = (text(&testnet.node("archive0")["home"]).to_owned(), testnet.path().join("backup"));
    let archive = |command: &str| format!("archive {command} --home {home}");
    let (back_up, restore) =
        (archive(&format!("backup {}", backup.display())), archive(&format!("restore {}", backup.display())));
    testnet.run("wallet new payee --no-passphrase");
    let pay = || testnet.run("wallet send --from alice --to payee --amount 1")["height"].as_u64().unwrap();

    let first = pay();
    let copied = testnet.run(&back_up);
    let next_header = wait_for("the next header", || {
        rpc(&testnet.node("validator0")).light_block(Some(copied["height"].as_u64()? + 1)).ok()
    });
    assert_eq!(text(&copied["app_hash"]), next_header.app_hash().to_string());
    let second = pay();
    assert!(testnet.run(&archive("verify"))["height"].as_u64().unwrap() >= second);
    testnet.fails(1, &back_up, "not empty");
    testnet.fails(1, &restore, "another process");

    testnet.run("testnet stop archive0 --kill");
    testnet.fails(1, &restore, "has a store");
    fs::remove_dir_all(&home).unwrap();
    let (key, whole) = (backup.join("archive.key"), fs::read(backup.join("archive.key")).unwrap());
    fs::write(&key, [0; 32]).unwrap();
    testnet.fails(1, &restore, "archive.key is damaged");
    fs::write(&key, whole).unwrap();
    assert_eq!(testnet.run(&restore), copied);
    assert_eq!(testnet.run(&archive("verify")), copied);

    for round in 2..4 {
        testnet.run("testnet start archive0");
        testnet.wait_until_past("archive0", height(&testnet));
        assert_eq!(testnet.balance("payee"), round.to_string());
        assert_eq!(testnet.run(&format!("wallet balance payee --height {first}"))["balance"], "1");
        pay();
        // The second round replays every block over the genesis accounts.
        testnet.run("testnet stop archive0");
        ["store", "cometbft/data"]
            .iter()
            .for_each(|data| fs::remove_dir_all(format!("{home}/{data}")).unwrap());
    }
}
