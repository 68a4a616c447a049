//! `kill -9`, of one node and of all.

use std::collections::BTreeSet;
use std::fs;

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::*;

/// The processes that are still running, not merely waiting to be reaped.
fn alive(pids: &[u64]) -> Vec<u64> {
    let is_alive =
        |pid: &u64| fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
    pids.iter().copied().filter(is_alive).collect()
}

/// A node's process and its CometBFT's.
fn processes(node: &Value) -> Vec<u64> {
    let log = fs::read_to_string(format!("{}/node.log", text(&node["home"]))).unwrap();
    let cometbft = log.rsplit("cometbft=").next().unwrap().split_whitespace().next().unwrap();
    let pids = vec![node["pid"].as_u64().unwrap(), cometbft.parse().unwrap()];
    assert_eq!(alive(&pids), pids);
    pids
}

fn wait_until_gone(pids: &[u64]) {
    wait_for("every child to end", || alive(pids).is_empty().then_some(()));
}

#[derive(Default)]
struct Payments(Vec<Value>);

impl Payments {
    fn pay(&mut self, home: &Home) {
        self.0.push(home.run("wallet send --from alice --to payee --amount 1"));
    }

    /// Every node is at one height with one app hash, and every acknowledged payment is there, once.
    fn assert_intact(&self, testnet: &Testnet) {
        let nodes = wait_for("the nodes to be at one height", || {
            let nodes = testnet.nodes();
            nodes
                .iter()
                .all(|node| node["height"].is_u64() && node["height"] == nodes[0]["height"])
                .then_some(nodes)
        });
        assert_eq!(nodes.iter().map(|node| text(&node["app_hash"])).collect::<BTreeSet<_>>().len(), 1);
        for sent in &self.0 {
            let found = testnet.run(&format!("wallet tx {}", text(&sent["id"])));
            assert_eq!((text(&found["status"]), &found["height"]), ("committed", &sent["height"]));
        }
        assert_eq!(testnet.balance("payee"), self.0.len().to_string());
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it reads /proc")]
fn payments_survive_the_death_of_any_node_and_of_all() {
    let mut testnet = Testnet::up("--block-time 300ms --accounts 2000 --bucket-size 16");
    let mut payments = Payments::default();
    testnet.run("wallet new payee --no-passphrase");

    for node in testnet.nodes() {
        let (name, pids) = (text(&node["name"]), processes(&node));
        testnet.run(&format!("testnet stop {name} --kill"));
        wait_until_gone(&pids);
        assert_eq!(testnet.node(name)["running"], false);
        payments.pay(&testnet);
        testnet.run(&format!("testnet start {name}"));
        payments.assert_intact(&testnet);
    }

    // A node does not go on without its CometBFT.
    let pids = processes(&testnet.node("validator1"));
    signal(pids[1], Signal::KILL);
    wait_for("the node to end", || (testnet.node("validator1")["running"] == false).then_some(()));
    testnet.run("testnet start validator1");

    let pids: Vec<_> = testnet.nodes().iter().flat_map(processes).collect();
    payments.pay(&testnet);
    signal(testnet.supervisor.id().into(), Signal::KILL);
    wait_until_gone(&pids);
    testnet.resume();
    payments.pay(&testnet);
    payments.assert_intact(&testnet);

    let pids: Vec<_> = testnet.nodes().iter().flat_map(processes).collect();
    signal(testnet.supervisor.id().into(), Signal::INT);
    assert!(testnet.supervisor.wait().unwrap().success());
    assert_eq!(alive(&pids), [0; 0]);
}

#[test]
fn detached_testnet_outlives_its_command_and_resets_to_a_new_chain() {
    struct Down<'a>(&'a Home);
    impl Drop for Down<'_> {
        fn drop(&mut self) {
            self.0.command("testnet down").output().ok();
        }
    }
    let home = Home::new();
    let _down = Down(&home);
    let funded = home.run("wallet new funded --no-passphrase")["address"].take();
    let up = "testnet up --detach --validators 1 --archives 1 --accounts 10 --bucket-size 4 --block-time 200ms --no-services";
    let first = home.run(&format!("{up} --fund {}=2.5", text(&funded)));
    assert_eq!(home.balance("funded"), "2.5");
    let load = home.run("testnet load --duration 1s --rate 50");
    assert!(
        load["sent"].as_u64() > Some(0) && load["committed"] == load["sent"] && load["lost"] == 0,
        "{load}"
    );

    home.run("testnet down");
    assert_eq!(home.run("testnet status")["nodes"][0]["running"], false);
    assert_ne!(home.run(&format!("{up} --reset"))["chain_id"], first["chain_id"]);
    assert_eq!(home.balance("funded"), "0");
}
