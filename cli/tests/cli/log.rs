//! The log's page, run as it is written.

use serde_json::json;
use tamandua_primitives::rfc6962::{Tree, leaf_hash};

use crate::harness::{Testnet, text};

#[test]
fn worked_example_holds_and_mistakes_are_named() {
    let testnet =
        Testnet::up("--validators 1 --archives 1 --accounts 10 --bucket-size 16 --block-time 200ms");
    let lines =
        include_str!("../../../docs/log.md").lines().filter_map(|line| line.strip_prefix("tamandua log "));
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
