//! A log as C2SP's static files.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use serde_json::json;
use tamandua_client::modules::log::Note;
use tamandua_os::files;
use tamandua_primitives::rfc6962::{Tree, leaf_hash};

use super::{append_numbers, with_log};
use crate::harness::{Home, tethered, wait_for};
use crate::operations::shell;

const ORIGIN: &str = "--origin example.org/keys";

/// The size of the folder's checkpoint, which must have all its entries there.
fn whole_size(out: &Path) -> u64 {
    let tree = fs::read_to_string(out.join("checkpoint")).unwrap().parse::<Note>().unwrap().tree();
    let mut expected = Tree::default();
    for index in 0..tree.size.div_ceil(256) {
        let full = out.join(format!("tile/entries/{index:03}"));
        let bundle = fs::read(&full)
            .or_else(|_| fs::read(full.with_extension("p").join((tree.size % 256).to_string())));
        let mut rest = &bundle.unwrap()[..];
        while let Some((length, after)) = rest.split_first_chunk().filter(|_| expected.size() < tree.size) {
            let leaf;
            (leaf, rest) = after.split_at(u16::from_be_bytes(*length).into());
            expected.push(leaf_hash(leaf), |_, _| ());
        }
    }
    assert_eq!(expected.checkpoint(), tree);
    tree.size
}

#[test]
fn publisher_that_is_killed_leaves_a_whole_log_and_goes_on() {
    let testnet = with_log(1);
    let out = testnet.path().join("site");
    let publish = format!("log publish keys {ORIGIN} --out {}", out.display());
    testnet.fails(2, &publish, "--from");
    assert_eq!(testnet.run(&format!("{publish} --from alice"))["size"], 0);
    for round in 0..4 {
        append_numbers(&testnet, round * 5000..(round + 1) * 5000);
        let mut publisher =
            tethered(&testnet, &format!("{publish} --follow")).stdout(Stdio::null()).spawn().unwrap();
        // The first of the twenty tiles that this round fills.
        let begun = out.join(format!("tile/entries/{:03}", round * 5000 / 256));
        while !begun.exists() && publisher.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        publisher.kill().and_then(|()| publisher.wait()).unwrap();
        assert!(begun.exists() && whole_size(&out).is_multiple_of(5000));
    }
    let mut follower =
        tethered(&testnet, &format!("{publish} --follow")).stdout(Stdio::null()).spawn().unwrap();
    append_numbers(&testnet, 0..1);
    wait_for("the last leaf", || (whole_size(&out) == 20_001).then_some(()));
    assert!(!testnet.command(&publish).output().unwrap().status.success(), "two processes sign");
    follower.kill().and_then(|()| follower.wait()).unwrap();

    let fresh = testnet.path().join("fresh");
    testnet.run(&format!("log publish keys {ORIGIN} --out {}", fresh.display()));
    for (name, _) in files::tree(&fresh, Path::new("")).unwrap() {
        assert!(fs::read(fresh.join(&name)).ok() == fs::read(out.join(&name)).ok(), "{name:?} differs");
    }
}

#[test]
fn key_signs_no_tree_that_does_not_extend_its_last() {
    let (testnet, folder) = (with_log(1), Home::new());
    let publish =
        |log| format!("log publish {log} --from alice {ORIGIN} --out {}/{log}", folder.path().display());
    append_numbers(&testnet, 0..3);
    let published = testnet.run(&publish("keys"));
    assert_eq!(testnet.run("kv get log/keys --owner alice")["value"], published["verifier_key"]);

    testnet.run("log create fork --from alice");
    testnet.fails(2, &publish("fork"), "each log needs its own");
    // As if the chain had been reset, and the log made again.
    let bind =
        |log| shell(testnet.path(), &format!("printf {log} >logs/$(ls logs | grep -v checkpoint)/log"));
    bind("fork");
    for leaves in ["0 1", "other", "3"] {
        testnet.run(&format!("log append fork --from alice --leaf {leaves}"));
        assert_eq!(testnet.exits(3, &publish("fork"))["error"]["code"], json!("inconsistent"));
    }
    assert!(!folder.path().join("fork/checkpoint").exists());
    bind("keys");
    assert_eq!(testnet.run(&publish("keys")), published);
}
