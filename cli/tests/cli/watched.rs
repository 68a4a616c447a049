//! Named values and a log, with no archive.

use crate::harness::Testnet;

#[test]
fn watched_values_and_logs_are_written_and_read_with_the_archive_down() {
    let testnet =
        Testnet::up("--validators 1 --archives 1 --accounts 10 --bucket-size 16 --block-time 200ms");
    for line in ["kv put old 1 --from alice", "log create notes --from alice", "wallet watch alice"] {
        testnet.run(line);
    }
    ["pa", "pb"].iter().for_each(|key| _ = testnet.run(&format!("kv put {key} 1 --from alice")));
    testnet.run("wallet watch alice --kv old new");
    assert_eq!(testnet.run("wallet watch --log notes")["keys"].as_array().unwrap().len(), 4);
    testnet.run("testnet stop archive0");
    testnet.run("log append notes --leaf first --from alice --no-archive");
    testnet.run("kv put old 2 --from alice");
    testnet.run("kv put new 3 --from alice --no-archive");
    let value = |key: &str| testnet.run(&format!("kv get {key} --owner alice --no-archive"))["value"].clone();
    assert_eq!([value("old"), value("new")], ["2", "3"]);
    testnet.run("kv delete old --from alice --no-archive");
    assert!(value("old").is_null());
    testnet.fails(1, "kv get pa --owner alice --no-archive", "no proof for the value \"pa\"");
    assert_eq!(testnet.run("wallet watch --log notes --remove")["removed"], true);
    testnet.fails(
        1,
        "log append notes --leaf second --from alice --no-archive",
        "no proof for the log `notes`",
    );
    testnet.run("testnet start archive0");
    assert_eq!(testnet.run("log checkpoint notes")["size"], 1);
}
