//! Nodes that must not start, and what a running one says of itself.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};

use tamandua_store::{Batch, RocksStore, Store};

use crate::harness::*;
use crate::lone::{Node, stop};

/// Every file under `folder`, with its bytes.
pub(crate) fn files_of(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        match path.is_dir() {
            true => files.extend(files_of(&path)),
            false => drop(files.insert(path.clone(), fs::read(path).unwrap())),
        }
    }
    files
}

impl Node {
    #[track_caller]
    pub(crate) fn refuses(&self, cause: &str) {
        let before = files_of(self.home.path());
        self.home.fails(1, &format!("{} run", self.role), cause);
        assert!(files_of(self.home.path()) == before, "refusing for `{cause}` altered the home");
    }

    /// Rewrites the store's row whose key is the one byte `key`.
    fn alter(&self, key: u8, change: impl FnOnce(&mut [u8])) {
        let (store, mut batch) =
            (RocksStore::open(self.home.path().join("store"), 1 << 20).unwrap(), Batch::default());
        let mut row = store.get(&[key]).unwrap().unwrap();
        change(&mut row);
        batch.put([key], row);
        store.write(batch).unwrap();
    }
}

fn check_refusals(node: &Node, founder: &Node) {
    node.found("first", founder);
    let running = node.start();
    node.home.fails(1, &format!("{} run", node.role), "another process is using the home");
    assert!(node.get("/status").is_some(), "the second process disturbed the first");
    stop(running);

    // Held here, since a running node's own writes would hide the second one's.
    let lock = tamandua_node::Home::new(node.home.path()).lock().unwrap();
    node.refuses("another process is using the home");
    drop(lock);
    let settings = ["p2p", "rpc", "http", "listen"].into_iter().take(3 + usize::from(node.role == "archive"));
    for (setting, port) in settings.zip(node.ports) {
        let _taken = TcpListener::bind(("127.0.0.1", port)).unwrap();
        node.refuses(&format!("cannot listen on 127.0.0.1:{port} (`{setting}`"));
        node.home.fails(1, "doctor", "ports");
    }
    node.found("second", founder);
    node.refuses("the store belongs to the genesis with hash");
    node.found("first", founder);

    node.alter(0, |identity| identity[0] += 1);
    node.refuses("newer than this version reads");
    node.alter(0, |identity| identity[0] -= 1);
    node.alter(1, |app_hash| app_hash[0] ^= 1);
    node.refuses("the store is damaged");
    node.alter(1, |app_hash| app_hash[0] ^= 1);
    stop(node.start());

    let tables = files_of(&node.home.path().join("store")).into_keys();
    let table = tables.into_iter().find(|path| path.extension().is_some_and(|kind| kind == "sst")).unwrap();
    fs::write(table, "cut short").unwrap();
    node.refuses("Corruption");
}

#[test]
fn validator_that_cannot_start_names_the_cause_and_alters_nothing() {
    let validator = Node::init("validator");
    check_refusals(&validator, &validator);
}

#[test]
fn archive_that_cannot_start_names_the_cause_and_alters_nothing() {
    check_refusals(&Node::init("archive"), &Node::init("validator"));
}

#[test]
fn node_that_gets_no_blocks_is_not_healthy() {
    let archive = Node::init("archive");
    archive.found("stuck", &Node::init("validator"));
    let settings = fs::read_to_string(archive.home.path().join("node.toml")).unwrap();
    archive.home.file("node.toml", settings.replace("peers = []", "peers = [\"no-id:1\"]"));
    archive.home.fails(1, "doctor", "settings");
    archive.home.file("node.toml", settings);
    archive.home.fails(4, "archive status", "not running");
    let running = archive.start();
    wait_for("CometBFT to answer", || (archive.home.exits(1, "archive status")["peers"] == 0).then_some(()));
    archive.home.fails(1, "archive status", "no peers");
    archive.home.fails(1, "doctor", "node");
    assert!(archive.get("/health").unwrap().starts_with("HTTP/1.1 503"));
    assert!(archive.get("/metrics").unwrap().contains("\ntamandua_healthy 0\n"));
    stop(running);
}

#[test]
fn status_server_has_the_alerts_metrics_and_outlasts_silent_connections() {
    let validator = Node::init("validator");
    validator.found("watched", &validator);
    let running = validator.start();
    let height = validator.home.run("validator status --wait 3m")["height"].as_u64().unwrap();

    let (metrics, alerts) = (validator.get("/metrics").unwrap(), include_str!("../../../deploy/alerts.yml"));
    let words = alerts.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let names: Vec<_> = words.filter(|word| word.starts_with("tamandua_")).collect();
    assert!(names.len() > 5);
    for name in names {
        assert!(
            metrics.lines().any(|line| line.split([' ', '{']).next() == Some(name)),
            "no metric is {name}"
        );
    }

    let answer = |mut stream: TcpStream| {
        let mut answer = String::new();
        stream.read_to_string(&mut answer).map(|_| answer).expect("the server ends every connection")
    };
    // A place is free only a moment after its connection has closed, and is given up after a moment of silence.
    wait_for("just those past the 32 places to hear \"busy\"", || {
        let silent: Vec<_> = (0..40).map(|_| validator.connect().unwrap()).collect();
        (silent.into_iter().map(answer).filter(|answer| answer.contains("busy")).count() == 8).then_some(())
    });
    wait_for("a later block", || {
        validator.home.run("validator status --wait 3m")["height"].as_u64().filter(|&later| later > height)
    });
    stop(running);
}
