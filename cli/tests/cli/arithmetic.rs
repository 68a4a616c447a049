//! `TAMANDUA_ARITHMETIC`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::process::Child;

use rustix::process::Signal;
use serde_json::Value;
use tamandua_arithmetic::Backend;
use tamandua_ledger::Address;
use tamandua_node::Status;
use tamandua_primitives::{Hash, SigningKey};

use crate::harness::*;

const VARIABLE: &str = "TAMANDUA_ARITHMETIC";

fn names() -> Vec<&'static str> {
    Backend::all().unwrap().into_iter().map(Backend::name).collect()
}

#[test]
fn doctor_names_the_back_end_and_a_wrong_name_stops_every_command() {
    let home = Home::new();
    let check = |setting: &str| {
        let output = home.command("doctor --json").env(VARIABLE, setting).output().unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let check =
            report["checks"].as_array().unwrap().iter().find(|check| check["name"] == "arithmetic").unwrap();
        format!("{} {}", text(&check["status"]), text(&check["detail"]))
    };
    assert!(check("").starts_with(&format!("ok {},", names()[0])));
    names().into_iter().for_each(|name| assert!(check(name).starts_with(&format!("ok {name},"))));
    assert!(check("sse").starts_with("failed TAMANDUA_ARITHMETIC is \"sse\""));

    let refusal =
        |setting| json_of(home.command("wallet list").env(VARIABLE, setting), 2)["error"]["message"].take();
    assert!(text(&refusal("sse")).contains("must be one of ifma, avx2, portable"));
    if !names().contains(&"ifma") {
        assert!(text(&refusal("ifma")).contains("lacks those instructions"));
    }
}

/// A node of a stopped testnet, started by hand.
struct Node(Child);

impl Drop for Node {
    fn drop(&mut self) {
        signal(self.0.id().into(), Signal::INT);
        self.0.wait().ok();
    }
}

#[test]
fn a_testnet_of_mixed_back_ends_keeps_one_app_hash() {
    let mut testnet =
        Testnet::up("--validators 4 --archives 1 --accounts 4000 --bucket-size 64 --block-time 500ms");
    let nodes = testnet.nodes();
    signal(testnet.supervisor.id().into(), Signal::INT);
    testnet.supervisor.wait().unwrap();

    // The archive, which is last, proves on the fastest. The validators share all the kinds that there are.
    let settings: Vec<_> = names().into_iter().rev().cycle().take(4).chain([names()[0]]).collect();
    let line = |node: &Value, verb: &str| {
        let name = text(&node["name"]);
        let role = name.trim_end_matches(char::is_numeric);
        format!("--home {} {role} {verb}", testnet.path().join("testnet").join(name).display())
    };
    let log = |node: &Value| testnet.path().join(format!("{}.log", text(&node["name"])));
    let start = |(node, setting): (&Value, &&str)| {
        let mut command = tethered(&testnet, &line(node, "run"));
        Node(command.env(VARIABLE, setting).stderr(File::create(log(node)).unwrap()).spawn().unwrap())
    };
    let _running: Vec<_> = nodes.iter().zip(&settings).map(start).collect();
    let status = |node: &Value| -> Value {
        serde_json::from_slice(&testnet.command(&line(node, "status --json")).output().unwrap().stdout)
            .unwrap()
    };
    wait_for("every node to be healthy", || {
        nodes.iter().all(|node| status(node)["healthy"] == true).then_some(())
    });
    for (node, setting) in nodes.iter().zip(&settings) {
        assert!(fs::read_to_string(log(node)).unwrap().contains(&format!("arithmetic={setting}")));
    }

    // One bundle that touches most buckets, and makes enough accounts to begin new ones.
    let row = |seed| format!("{},1\n", Address(SigningKey::from_seed(&[seed; 32]).public_key()));
    let rows = testnet.file("rows.csv", format!("address,amount\n{}", String::from_iter((0..200).map(row))));
    testnet.run(&format!("wallet send --from alice --batch {rows}"));
    // Asked directly: on a busy computer, five commands do not fit between two blocks.
    let fetch = |node: &Value| {
        let address = text(&node["metrics"]).trim_start_matches("http://").trim_end_matches("/metrics");
        Status::fetch(address.parse().unwrap()).ok()
    };
    let paid = wait_for("the archive's height", || fetch(&nodes[4])).height;

    let mut seen: BTreeMap<u64, BTreeMap<usize, Hash>> = BTreeMap::new();
    let hashes = wait_for("all nodes at one later height", || {
        for (place, node) in nodes.iter().enumerate() {
            let own = fetch(node)?;
            seen.entry(own.height).or_default().insert(place, own.app_hash);
        }
        seen.range(paid + 1..).map(|(_, hashes)| hashes.clone()).find(|hashes| hashes.len() == nodes.len())
    });
    assert!(hashes.values().all(|hash| *hash == hashes[&0]), "{hashes:?}");
}
