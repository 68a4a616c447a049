//! A node that a test sets up and runs by itself, as an operator would.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{fs, time::Duration};

use rustix::process::Signal;
use serde_json::Value;

use crate::harness::*;

pub(crate) struct Node {
    pub(crate) home: Home,
    pub(crate) role: &'static str,
    /// p2p, rpc, http and listen.
    pub(crate) ports: [u16; 4],
    /// What `init` printed.
    pub(crate) made: Value,
}

impl Node {
    pub(crate) fn init(role: &'static str) -> Self {
        Self::init_with(role, "")
    }

    pub(crate) fn init_with(role: &'static str, flags: &str) -> Self {
        let (home, ports) = (Home::new(), [(); 4].map(|()| free_port()));
        let [p2p, rpc, http, listen] = ports.map(|port| format!("127.0.0.1:{port}"));
        let own = if role == "archive" { format!("--listen {listen}") } else { "--no-passphrase".into() };
        let made = home.run(&format!("{role} init --p2p {p2p} --rpc {rpc} --http {http} {own} {flags}"));
        Self { home, role, ports, made }
    }

    /// The one validator of a chain of its own.
    pub(crate) fn founder() -> Self {
        let founder = Self::init("validator");
        founder.found("alone", &founder);
        founder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub(crate) fn rpc(&self) -> String {
        format!("http://127.0.0.1:{}", self.ports[1])
    }

    /// Gives it the genesis of a chain whose one validator is `founder`.
    pub(crate) fn found(&self, chain_id: &str, founder: &Node) {
        fs::remove_file(self.path("genesis.json")).ok();
        self.home.run(&format!(
            "genesis new --chain-id {chain_id} --validator {} --fund-voters 5 --out {} \
             --time 2020-01-01T00:00:00Z --block-time 200ms --bucket-size 4",
            founder.path("card.json").display(),
            self.home.path().display()
        ));
    }

    /// Its `run`, which logs to a file.
    pub(crate) fn command(&self) -> Command {
        let mut command = tethered(&self.home, &format!("{} run", self.role));
        command.stdout(Stdio::null()).stderr(fs::File::create(self.path("log")).unwrap());
        command
    }

    pub(crate) fn start(&self) -> Child {
        let mut child = self.command().spawn().unwrap();
        wait_for("the status server", || {
            assert!(child.try_wait().unwrap().is_none(), "it ended: {}", self.log());
            self.get("/status").filter(|answer| answer.contains("200 OK"))
        });
        child
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    /// Its height, once it is healthy at a later one than it is now.
    pub(crate) fn advance(&self) -> u64 {
        let height = || self.home.run(&format!("{} status --wait 3m", self.role))["height"].as_u64();
        let now = height();
        wait_for("a later block", || height().filter(|&later| Some(later) > now))
    }

    pub(crate) fn connect(&self) -> Option<TcpStream> {
        let stream = TcpStream::connect(("127.0.0.1", self.ports[2])).ok()?;
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Some(stream)
    }

    pub(crate) fn get(&self, path: &str) -> Option<String> {
        let (mut stream, mut answer) = (self.connect()?, String::new());
        stream.write_all(format!("GET {path} HTTP/1.1\r\nhost: node\r\n\r\n").as_bytes()).ok()?;
        stream.read_to_string(&mut answer).ok().map(|_| answer)
    }
}

pub(crate) fn stop(mut child: Child) {
    signal(child.id().into(), Signal::TERM);
    assert!(child.wait().unwrap().success());
}

/// The status of the node in `home`, healthy or not.
pub(crate) fn status_of(home: &Path) -> Value {
    let output = Home::new().command("validator status --json --home").arg(home).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

/// Replaces words in the `node.toml` of `home`.
pub(crate) fn edit(home: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(home.join("node.toml")).unwrap();
    assert!(text.contains(old), "no `{old}` in {text}");
    fs::write(home.join("node.toml"), text.replacen(old, new, 1)).unwrap();
}
