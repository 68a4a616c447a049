//! `testnet load`.

use serde_json::Value;

use crate::harness::*;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it reads /proc")]
fn transfers_and_reads_are_counted_with_what_they_cost_each_node() {
    let testnet =
        Testnet::up("--validators 1 --archives 1 --accounts 2000 --bucket-size 16 --block-time 200ms");
    let has_costs = |report: &Value| {
        let nodes = report["nodes"].as_array().unwrap();
        nodes.iter().map(|node| text(&node["name"])).eq(["validator0", "archive0"])
            && nodes.iter().all(|node| node["cpu_us"].is_f64() && node["cometbft_cpu_us"].is_f64())
            && nodes[1]["cpu_us"].as_f64() > Some(0.0)
    };
    let sent = testnet.run("testnet load --duration 2s --rate 100");
    assert!(sent["committed"].as_u64() > Some(0) && sent["lost"] == 0 && has_costs(&sent), "{sent}");
    let read = testnet.run("testnet load --duration 2s --reads --readers 8");
    assert!(read["done"].as_u64() > Some(0) && read["failed"] == 0 && has_costs(&read), "{read}");
    testnet.fails(2, "testnet load --readers 8", "--reads");

    let private = Home::new();
    private.run(&format!("{} --private-reads", testnet.connect_line()));
    assert!(tamandua_client::Connection::load(&private.path().join("wallet")).unwrap().0.private_reads);
    assert_eq!(private.balance(text(&testnet.run("wallet balance carol")["address"])), "1000000");
}
