//! How a node is started and signalled, and what it does when its CometBFT has stopped working.

use std::process::{Child, Stdio};
use std::{fs, io, os::unix::fs::chown};

use rustix::process::{Pid, Resource, Rlimit, Signal, geteuid, prlimit};

use crate::harness::*;
use crate::lone::{Node, stop};

fn cometbft(node: &Child) -> u64 {
    let threads = fs::read_dir(format!("/proc/{}/task", node.id())).unwrap().flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    children.trim().parse().unwrap()
}

fn exit_code(mut child: Child) -> Option<i32> {
    wait_for("the node to end", || child.try_wait().unwrap()).code()
}

#[test]
fn node_ends_when_its_consensus_has_died_and_goes_on_at_the_next_start() {
    let node = Node::founder();
    let running = node.start();
    let height = node.advance();
    let no_files = Rlimit { current: Some(0), maximum: Some(0) };
    prlimit(Pid::from_raw(cometbft(&running) as i32), Resource::Nofile, no_files).unwrap();
    assert_eq!(exit_code(running), Some(1));
    assert!(node.log().contains("too many open files"), "{}", node.log());
    let running = node.start();
    assert!(node.advance() > height);
    stop(running);
}

#[test]
fn detached_node_outlives_a_hangup_and_its_log_and_ends_cleanly_with_its_whole_group() {
    let node = Node::founder();
    let (_, unread) = io::pipe().unwrap();
    let running = node.command().stderr(unread).spawn().unwrap();
    node.advance();
    signal(running.id().into(), Signal::HUP);
    node.advance();
    node.advance();
    [cometbft(&running), running.id().into()].into_iter().for_each(|pid| signal(pid, Signal::TERM));
    assert_eq!(exit_code(running), Some(0));
}

#[test]
fn node_sees_cometbft_die_even_if_its_parent_ignored_children() {
    let node = Node::founder();
    let mut command = node.home.command(&format!("tether {} env --ignore-signal=CHLD", std::process::id()));
    let running = command
        .args([env!("CARGO_BIN_EXE_tamandua"), "validator", "run"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    node.advance();
    signal(cometbft(&running), Signal::KILL);
    assert_eq!(exit_code(running), Some(1));
}

#[test]
fn root_is_kept_out_of_a_services_home() {
    let node = Node::init("archive");
    // Only root can give a folder away, and only root is refused.
    let (code, cause) = if geteuid().is_root() { (1, "runuser -u nobody --") } else { (2, "genesis.json") };
    if geteuid().is_root() {
        [node.path(""), node.path("node.toml")]
            .iter()
            .for_each(|path| chown(path, Some(65534), None).unwrap());
    }
    node.home.fails(code, &format!("archive backup {}", node.path("copy").display()), cause);
    assert!(!node.path("image").exists());
    node.home.fails(4, "archive status", "not running");
}
