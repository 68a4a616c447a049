//! A copy of one format's frozen data, and the processes that run on it.

pub(crate) mod host;
pub(crate) mod replay;

use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::{fs, net::TcpStream};

use serde_json::Value;
use tamandua_archive::{Archive, Embedded, accounts};
use tamandua_ledger::Genesis;
use tamandua_replica::Replica;
use tamandua_replica::engine::Sequencer;
use tamandua_store::{RocksStore, Store};

use crate::harness::{Home, json_of, tethered, wait_for};

pub(crate) const PASSPHRASE: &str = "--passphrase-file files/passphrase";
pub(crate) const ARCHIVE: &str = "testnet/archive0";
const CACHE_BYTES: usize = 4 << 20;

/// A Tamandua home that also has the other folders of `data/`. Commands run in it.
pub(crate) struct Frozen(pub(crate) Home);

/// A line of `chain/blocks.txt`.
pub(crate) struct Block {
    pub(crate) time_ms: u64,
    pub(crate) app_hash: String,
    pub(crate) items: Vec<Vec<u8>>,
}

/// A process that is killed when it is dropped.
pub(crate) struct Process(pub(crate) Child);

pub(crate) fn data(format: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/format{format}/data"))
}

/// One field of each entry of a list.
pub(crate) fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

/// Copies every file but locks and RocksDB's own diary, which nothing reads.
pub(crate) fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(name));
        } else if !name.starts_with("LOG") && !matches!(name.rsplit('.').next(), Some("lock" | "LOCK")) {
            fs::write(to.join(name), fs::read(entry.path()).unwrap()).unwrap();
        }
    }
}

impl Frozen {
    pub(crate) fn thaw(format: u32) -> Self {
        let home = Home::new();
        copy(&data(format), home.path());
        Self(home)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The first entry of `folder` whose name starts with `start`. The rest of such names is a hash.
    pub(crate) fn find(&self, folder: &str, start: &str) -> String {
        let names = fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().file_name());
        let names = names.map(|name| name.into_string().unwrap()).filter(|name| name.starts_with(start));
        format!("{folder}/{}", names.min().unwrap())
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    #[track_caller]
    pub(crate) fn exits(&self, code: i32, line: &str) -> Value {
        json_of(self.0.command(line).current_dir(self.0.path()), code)
    }

    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Value {
        self.exits(0, line)
    }

    /// Runs `command` with each of `lines` as its arguments.
    pub(crate) fn run_all(&self, command: &str, lines: &str) {
        for line in lines.lines().filter(|line| !line.trim().is_empty()) {
            self.run(&format!("{command} {line}"));
        }
    }

    /// Goes on with the chain, under `tamandua dev`.
    pub(crate) fn resume(&self) -> Process {
        Process(crate::dev::dev(&self.0))
    }

    pub(crate) fn spawn(&self, line: &str) -> Process {
        Process(tethered(&self.0, line).current_dir(self.0.path()).stdout(Stdio::piped()).spawn().unwrap())
    }

    /// Starts a service, and waits until it listens on this loopback port.
    pub(crate) fn serve(&self, line: &str, port: u16) -> Process {
        let mut service = self.spawn(&format!("{line} --listen 127.0.0.1:{port}"));
        wait_for(line, || {
            assert!(service.0.try_wait().unwrap().is_none(), "`{line}` ended");
            TcpStream::connect(("127.0.0.1", port)).ok()
        });
        service
    }

    pub(crate) fn genesis(&self) -> Genesis {
        tamandua_node::read_genesis(&self.path("testnet/genesis.json")).unwrap()
    }

    pub(crate) fn blocks(&self) -> Vec<Block> {
        let block = |(line, height): (&str, u64)| {
            let words: Vec<_> = line.split(' ').collect();
            assert_eq!(words[0], height.to_string());
            let items = words[3..].iter().map(|item| hex::decode(item).unwrap()).collect();
            Block { time_ms: words[1].parse().unwrap(), app_hash: words[2].into(), items }
        };
        self.text("chain/blocks.txt").lines().zip(1..).map(block).collect()
    }

    /// The RocksDB store of a node or a service.
    pub(crate) fn store(&self, folder: &str) -> Arc<dyn Store> {
        Arc::new(RocksStore::open(self.path(folder), CACHE_BYTES).unwrap())
    }

    pub(crate) fn validator(&self, store: Arc<dyn Store>) -> Replica {
        Replica::open(store, &self.genesis(), None).unwrap()
    }

    pub(crate) fn archive(&self, store: Arc<dyn Store>) -> Archive {
        let accounts = || accounts::read(&self.path("testnet/accounts.bin"));
        Archive::open(store, &self.genesis(), tamandua_archive::Options::in_memory(CACHE_BYTES), accounts)
            .unwrap()
    }

    /// An engine for `nodes`, which are at the genesis or at the last block. It fails if they ever disagree.
    pub(crate) fn engine(&self, nodes: &[&Replica]) -> Sequencer {
        let (genesis, nodes) = (self.genesis(), nodes.iter().copied().cloned());
        let validators = vec![(Embedded::validator_key(), genesis.snapshot().rules.validators[0].power)];
        Sequencer::new(&genesis.chain().id, genesis.summary().time_ms, validators, nodes).unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}
