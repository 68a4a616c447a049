//! A published log, read by Tessera's `fsck` and cosigned by torchwood's witness.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use super::{Helper, shell};
use crate::harness::*;
use crate::log::{append_numbers, with_log};

const ORIGIN: &str = "example.org/keys";

/// Whether Tessera finds every tile and entry to fit the signed checkpoint. Its exit code does not say.
fn is_sound(folder: &Home, size: u64) -> bool {
    let url = format!("--storage_url=file://{}/site", folder.path().display());
    let mut command = Command::new("fsck-tessera");
    let output =
        command.args([&url, "--public_key=vkey", "--ui=false", "--N=2"]).current_dir(folder.path()).output();
    let said = String::from_utf8(output.unwrap().stderr).unwrap();
    said.contains(&format!("Successfully fsck'd log with size {size} ")) && !said.contains("fsck failed")
}

#[test]
#[ignore = "needs Tessera's fsck and torchwood's litewitness"]
fn tessera_checks_a_published_log_and_a_real_witness_cosigns_it_and_refuses_a_fork() {
    let (testnet, folder, port) = (with_log(1), Home::new(), free_port());
    let publish = |log, out, more: &str| {
        format!(
            "log publish {log} --from alice --origin {ORIGIN} --out {}/{out} {more}",
            folder.path().display()
        )
    };
    let key = text(&testnet.run(&publish("keys", "site", ""))["verifier_key"]).to_owned();
    folder.file("vkey", &key);
    shell(testnet.path(), "cp -r logs unused; rm unused/*/log");

    let _agent = Helper::start(&folder, "ssh-agent -D -a agent");
    wait_for("the agent", || folder.path().join("agent").exists().then_some(()));
    shell(
        folder.path(),
        "ssh-keygen -q -t ed25519 -N '' -f key; SSH_AUTH_SOCK=agent ssh-add key; ssh-keygen -lf key >id",
    );
    let id = fs::read_to_string(folder.path().join("id")).unwrap();
    let flags = format!("-ssh-agent agent -key {} -listen 127.0.0.1:{port}", id.split(' ').nth(1).unwrap());
    let _witness = Helper::start(&folder, &format!("litewitness -name example.org/witness {flags}"));
    wait_for("the witness", || TcpStream::connect(("127.0.0.1", port)).ok());
    let log = fs::read_to_string(folder.path().join("helper.log")).unwrap();
    let witness_key = log.split("vkey=").nth(1).unwrap().lines().next().unwrap().trim_matches('"');
    let witnessed = format!("--witness http://127.0.0.1:{port} {witness_key}");

    append_numbers(&testnet, 0..1000);
    testnet.fails(1, &publish("keys", "site", &witnessed), "does not know this origin");
    shell(
        folder.path(),
        &format!("witnessctl add-log -origin {ORIGIN}; witnessctl add-key -origin {ORIGIN} -key {key}"),
    );
    testnet.run(&publish("keys", "site", &witnessed));
    assert!(is_sound(&folder, 1000));
    (0..7).for_each(|round| append_numbers(&testnet, 1000 + round * 10_000..11_000 + round * 10_000));
    // A new process learns the witness's size from a 409.
    testnet.run(&publish("keys", "site", &witnessed));
    assert!(is_sound(&folder, 71_000));
    let proof = folder.file("proof", "");
    testnet.run(&format!("log prove keys --leaf 66000 --tlog-proof --out {proof}"));
    folder.run(&format!("log verify {proof} --leaf 66000 --verifier-key {key} --witness {witness_key}"));

    // Someone who has the key, and not the memory of what it signed.
    shell(testnet.path(), "rm -r logs; mv unused logs");
    testnet.run("log create fork --from alice");
    for round in 0..8 {
        let lines = testnet.file("lines", format!("{round}\n").repeat(10_000));
        testnet.run(&format!("log append fork --from alice --lines {lines}"));
    }
    testnet.fails(3, &publish("fork", "forked", &witnessed), "has cosigned another tree");
    assert!(!folder.path().join("forked/checkpoint").exists());

    // Tessera hangs once each of its workers has found a wrong tile, so it has two.
    fs::write(folder.path().join("site/tile/0/277.p/88"), [0; 88 * 32]).unwrap();
    assert!(!is_sound(&folder, 71_000));
}
