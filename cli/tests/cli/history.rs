//! What an archive keeps on disk: its last blocks, and the file that it derives.

use std::{fs, time::Duration};

use tamandua_cometbft::rpc::Rpc;

use crate::harness::*;

#[test]
fn archive_drops_old_blocks_with_its_cometbft_and_rebuilds_a_lost_file() {
    let testnet = Testnet::up(
        "--validators 1 --archives 2 --accounts 500 --bucket-size 16 --block-time 200ms --tau 40",
    );
    testnet.run("wallet new payee --no-passphrase");
    let paid = testnet.run("wallet send --from alice --to payee --amount 1");
    let (archive, height) = (testnet.node("archive0"), paid["height"].as_u64().unwrap());
    let home = text(&archive["home"]);

    testnet.run("testnet stop archive0 --kill");
    let config = format!("{home}/node.toml");
    let keep = |blocks: u64| {
        let text = fs::read_to_string(&config).unwrap();
        let line = text.lines().find(|line| line.starts_with("history")).unwrap();
        fs::write(&config, text.replace(line, &format!("history = {blocks}"))).unwrap();
    };
    keep(79);
    testnet.fails(2, &format!("archive run --home {home}"), "at least 80");
    keep(80);
    fs::remove_file(format!("{home}/scalars.bin")).unwrap();
    testnet.run("testnet start archive0");
    let rpc = Rpc::new(text(&archive["rpc"]), Duration::from_secs(10)).unwrap();
    wait_for("CometBFT to drop the payment's block", || {
        rpc.status().ok().filter(|own| own.earliest_height > height + 1)
    });
    let log = fs::read_to_string(format!("{home}/node.log")).unwrap();
    assert!(log.contains("mended the file of scalars") && log.contains("Validators that prune"), "{log}");

    let then = format!("wallet balance payee --height {height}");
    assert_eq!(testnet.run(&then)["balance"], "1");
    assert_eq!(testnet.run(&format!("wallet tx {}", text(&paid["id"])))["status"], "committed");
    testnet.run("testnet stop archive1");
    testnet.wait_until_past("archive0", testnet.height_of("validator0"));
    testnet.fails(1, &then, "it holds heights");
    testnet.run("wallet send --from alice --to payee --amount 2");
    let history = testnet.run("wallet history payee");
    assert_eq!(history["entries"].as_array().unwrap().len(), 1, "{history}");
    assert!(testnet.run(&format!("archive verify --home {home}"))["earliest"].as_u64() > Some(height));

    let (other, init) =
        (Home::new(), format!("archive init --genesis {} --history", testnet.genesis().display()));
    other.fails(2, &format!("{init} 79"), "at least 80");
    other.fails(2, &format!("{init} some"), "whole number of blocks");
    let made = other.command(&format!("{init} 1000")).output().unwrap();
    assert!(
        made.status.success() && String::from_utf8_lossy(&made.stderr).contains("only the last 1000 blocks")
    );
    assert!(fs::read_to_string(other.path().join("node.toml")).unwrap().contains("\nhistory = 1000\n"));
}
