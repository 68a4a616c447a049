//! The chain in one process.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::harness::*;

/// With nothing on PATH or in the cache, so with neither CometBFT nor Go.
pub(crate) fn dev(home: &Home) -> Child {
    let mut command = tethered(home, "dev");
    let mut child = command
        .env("PATH", home.path())
        .env("XDG_CACHE_HOME", home.path())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    assert!(BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap().contains("ready"));
    child
}

#[test]
fn dev_is_one_process_that_keeps_its_payments_through_a_kill() {
    let home = Home::new();
    let mut first = dev(&home);
    let status = home.run("testnet status");
    assert!(status["nodes"][0]["pid"] == first.id() && status["height"].is_u64(), "{status}");
    assert_eq!(
        (&status["nodes"][0]["protocol_version"], home.balance("alice")),
        (&2.into(), "1000000".into())
    );
    assert_eq!(home.run("validator vote fee 600 --from alice")["passed"], true);
    home.run("wallet new payee --no-passphrase");
    let sent = home.run("wallet send --from alice --to payee --amount 1");
    home.fails(2, "testnet add validator", "testnet up");
    first.kill().and_then(|()| first.wait()).unwrap();

    home.fails(2, "testnet up", "tamandua dev");
    let mut second = dev(&home);
    assert_eq!(home.run(&format!("wallet tx {}", text(&sent["id"])))["status"], "committed");
    home.run("wallet send --from bob --to payee --amount 2");
    assert_eq!(home.balance("payee"), "3");
    home.run("testnet down");
    assert!(second.wait().unwrap().success());
}
