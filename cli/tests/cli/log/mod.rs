//! The log's page, run as it is written.

mod proofs;
mod publishing;

use std::fs::File;

use serde_json::{Value, json};
use tamandua_primitives::rfc6962::{Tree, leaf_hash};

use crate::harness::{Testnet, json_of, text};

const SMALL: &str = "--archives 1 --accounts 10 --bucket-size 16 --block-time 200ms";

/// A testnet on which alice has the empty log `keys`.
pub(crate) fn with_log(validators: usize) -> Testnet {
    let testnet = Testnet::up(&format!("--validators {validators} {SMALL}"));
    testnet.run("log create keys --from alice");
    testnet
}

/// Appends a leaf for each number, which is its text.
pub(crate) fn append_numbers(testnet: &Testnet, numbers: std::ops::Range<u64>) {
    let lines = testnet.file("lines", String::from_iter(numbers.map(|number| format!("{number}\n"))));
    testnet.run(&format!("log append keys --from alice --lines {lines}"));
}

#[test]
fn worked_example_holds_and_mistakes_are_named() {
    let testnet = Testnet::up(&format!("--validators 1 {SMALL}"));
    let lines = include_str!("../../../../docs/reference/log.md")
        .lines()
        .filter_map(|line| line.strip_prefix("tamandua log "));
    let said: Vec<_> =
        lines.map(|line| testnet.run(&format!("log {}", line.split('#').next().unwrap()))).collect();
    let [_, append, checkpoint, _, rotate, lookup, prove, consistency] = &said[..] else {
        panic!("{said:?}")
    };

    let mut expected = Tree::default();
    ["one", "two", "three"].iter().for_each(|leaf| expected.push(leaf_hash(leaf.as_bytes()), |_, _| ()));
    assert_eq!(
        [&append["first_index"], &append["size"], &rotate["first_index"], &rotate["size"]],
        [0, 3, 5, 7]
    );
    assert_eq!([&checkpoint["root"], &consistency["old_root"]], [&json!(expected.checkpoint().root); 2]);
    assert_eq!((text(&prove["text"]), &prove["path"][0]), ("two", &json!(leaf_hash(b"one"))));
    for device in [&lookup["devices"][0], &lookup["devices"][1]] {
        assert_eq!([&device["key"], &device["history"][0]["key"]], ["bb22", "aa11"]);
    }
    assert_eq!(testnet.run("log prove keys --index 1 --size 3")["root"], checkpoint["root"]);
    assert_eq!(testnet.run("log leaves keys --count 1")["leaves"][0]["binding"]["device"], "laptop");
    assert_eq!(testnet.run("log lookup keys nobody")["found"], false);

    testnet.run("log permit keys --from alice --add carol --remove bob");
    testnet.fails(1, "log append keys --from bob --leaf four", "not a writer");
    testnet.fails(1, "log rotate keys --from carol --key bb22 --to cc33", "not the owner");
    testnet.fails(1, "log rotate keys --from alice --key aa11 --to cc33", "rotated away");
    testnet.fails(1, "log checkpoint other", "no log named");
    testnet.fails(2, "log prove keys --index 7", "7 leaves");
    testnet.fails(2, "log create Keys --from alice", "lower-case");
    testnet.fails(
        3,
        &format!("log consistency keys --old 2 --old-root {}", text(&checkpoint["root"])),
        "--old-root",
    );
}

#[test]
fn leaves_come_from_files_and_stdin_and_are_found_and_followed() {
    let testnet = with_log(1);
    let piped = |code, flags: &str, content: &[u8]| {
        let mut command = testnet.command(&format!("log append keys --from alice {flags}"));
        json_of(command.stdin(File::open(testnet.file("piped", content)).unwrap()), code)
    };
    let follow = |code| {
        let line = format!("log follow keys --once --json --state {}/seen", testnet.path().display());
        let output = testnet.command(&line).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{output:?}");
        let objects = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
        json!(Vec::from_iter(objects.map(|leaf| leaf.unwrap()["text"].take())))
    };
    assert!(text(&piped(2, "--leaf -", b"hello\n")["error"]["message"]).contains("--file -"));
    assert_eq!(piped(0, "--file -", b"hello\n")["size"], 1);
    assert_eq!(follow(0), json!(["hello\n"]));
    assert_eq!(piped(0, "--lines -", b"\xef\xbb\xbfone\r\n\r\ntwo")["size"], 3);
    assert_eq!([follow(0), follow(0)], [json!(["one", "two"]), json!([])]);
    assert!(text(&piped(2, "--file -", &[7; 65_536])["error"]["message"]).contains("65535"));

    assert_eq!(testnet.run(&format!("log prove keys --leaf-hash {}", leaf_hash(b"two")))["index"], 2);
    testnet.fails(1, "log prove keys --leaf two --size 2", "not proved");

    let root = leaf_hash(b"another");
    testnet.fails(3, &format!("log consistency keys --old 10 --old-root {root}"), "10");
    for size in [2, 10] {
        testnet.file("seen", json!({ "format": 1, "log": "keys", "size": size, "root": root }).to_string());
        follow(3);
    }
}
