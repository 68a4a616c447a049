//! A testnet's folder and its nodes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tamandua_client::Multiaddr;
use tamandua_client::light::Trust;
use tamandua_client::{Client, Connection};
use tamandua_ledger::{Address, Amount, Chain};
use tamandua_node::{ConfigFile, Home, HomeLock, NodeError};
use tamandua_os::files::{self, FileError};

use crate::TestnetError;

pub(crate) const FORMAT: u32 = 1;
const MAX_FILE_BYTES: usize = 16 << 20;
const MAX_TAIL_BYTES: u64 = 4 << 20;
/// The keys are on this disk anyway, so a testnet that was left for months can still be resumed.
pub(crate) const TRUSTING_PERIOD: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

pub(crate) type NodeFile = ConfigFile<tamandua_archive::Config>;

/// What a node does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It votes, without the state.
    Validator,
    /// It keeps the state, without a vote.
    Archive,
}

impl Role {
    /// The word in nodes' names and in commands.
    pub fn name(self) -> &'static str {
        match self {
            Self::Validator => "validator",
            Self::Archive => "archive",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Node {
    pub(crate) name: String,
    pub(crate) role: Role,
}

/// `testnet.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) format: u32,
    pub(crate) chain: Chain,
    pub(crate) trust: Trust,
    pub(crate) accounts: u64,
    pub(crate) funds: Vec<(Address, Amount)>,
    pub(crate) nodes: Vec<Node>,
    /// Whether its one archive makes the blocks, inside the supervisor.
    pub(crate) is_embedded: bool,
    /// The protocol version that a start votes it to. Release 1's testnets have none.
    #[serde(default)]
    pub(crate) protocol: Option<u32>,
    /// Where each service listens when it runs.
    pub(crate) services: BTreeMap<String, SocketAddr>,
}

/// A testnet on disk, running or not.
#[derive(Clone, Debug)]
pub struct Testnet {
    pub(crate) home: PathBuf,
    pub(crate) manifest: Manifest,
}

pub(crate) fn dir(home: &Path) -> PathBuf {
    home.join("testnet")
}

/// The right to create or run the testnet in `home`.
pub(crate) fn lock(home: &Path) -> Result<HomeLock, TestnetError> {
    fs::create_dir_all(dir(home)).map_err(|cause| FileError::new("create", dir(home), cause))?;
    Home::new(dir(home)).lock().map_err(|error| match error {
        NodeError::HomeInUse(_) => TestnetError::AlreadyRunning(home.to_owned()),
        other => other.into(),
    })
}

impl Testnet {
    /// The testnet in `home`.
    pub fn open(home: &Path) -> Result<Self, TestnetError> {
        let path = dir(home).join("testnet.json");
        let text = match files::read_text(&path, MAX_FILE_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(TestnetError::Missing(home.to_owned()));
            }
            text => text?,
        };
        let format =
            serde_json::from_str::<serde_json::Value>(&text).ok().and_then(|json| json["format"].as_u64());
        if let Some(format) = format.filter(|&format| format != u64::from(FORMAT)) {
            let reason = format!("it has format {format}, which needs a later Tamandua");
            return Err(TestnetError::Damaged { path, reason });
        }
        match serde_json::from_str::<Manifest>(&text) {
            Ok(manifest) if manifest.nodes.is_empty() => {
                Err(TestnetError::Damaged { path, reason: "it has no nodes".into() })
            }
            Ok(manifest) => Ok(Self { home: home.to_owned(), manifest }),
            Err(error) => Err(TestnetError::Damaged { path, reason: error.to_string() }),
        }
    }

    pub(crate) fn save(&self) -> Result<(), TestnetError> {
        let text = serde_json::to_string_pretty(&self.manifest).expect("it has a JSON form");
        Ok(files::write_atomic(self.dir().join("testnet.json"), text + "\n")?)
    }

    /// Its chain.
    pub fn chain(&self) -> &Chain {
        &self.manifest.chain
    }

    /// Its folder.
    pub fn dir(&self) -> PathBuf {
        dir(&self.home)
    }

    pub(crate) fn node(&self, name: &str) -> Result<&Node, TestnetError> {
        let nodes = &self.manifest.nodes;
        let known =
            || nodes.iter().map(|node| &node.name).chain(self.manifest.services.keys()).cloned().collect();
        nodes
            .iter()
            .find(|node| node.name == name)
            .ok_or_else(|| TestnetError::NoSuchNode { name: name.into(), known: known() })
    }

    /// `name`, if it is that of a node or a service.
    pub(crate) fn process(&self, name: &str) -> Result<String, TestnetError> {
        if !self.manifest.services.contains_key(name) {
            self.node(name)?;
        }
        Ok(name.to_owned())
    }

    pub(crate) fn home_of(&self, node: &Node) -> Home {
        Home::new(self.dir().join(&node.name))
    }

    pub(crate) fn config_of(&self, node: &Node) -> Result<NodeFile, TestnetError> {
        Ok(NodeFile::read(&self.home_of(node))?)
    }

    /// Where an archive serves wallets.
    pub(crate) fn p2p_of(&self, node: &Node) -> Result<Option<Multiaddr>, TestnetError> {
        let archive = self.config_of(node)?.archive;
        Ok(archive.map(|config| tamandua_archive::p2p_address(&self.home_of(node), &config)).transpose()?)
    }

    /// The connection of a wallet that uses every node.
    pub(crate) fn connection(&self) -> Result<Connection, TestnetError> {
        let mut connection = Connection::new(self.chain().clone(), Vec::new());
        connection.trusting_period = TRUSTING_PERIOD;
        for node in &self.manifest.nodes {
            connection.archives.extend(self.p2p_of(node)?);
            if node.role == Role::Validator {
                connection.rpc.push(format!("http://{}", self.config_of(node)?.node.rpc));
            }
        }
        Ok(connection)
    }

    /// One client for each archive, which tries that archive first.
    pub fn clients(&self) -> Result<Vec<Client>, TestnetError> {
        let mut connection = self.connection()?;
        let client = |_| {
            let client = connection.client(self.manifest.trust.clone());
            connection.archives.rotate_left(1);
            client
        };
        Ok((0..self.count(Role::Archive)).map(client).collect())
    }

    pub(crate) fn count(&self, role: Role) -> usize {
        self.manifest.nodes.iter().filter(|node| node.role == role).count()
    }

    /// The file that a service, or a node and its CometBFT, log to.
    pub fn log_path(&self, name: &str) -> Result<PathBuf, TestnetError> {
        if self.manifest.services.contains_key(name) {
            return Ok(self.dir().join(format!("{name}.log")));
        }
        let node = self.node(name)?;
        Ok(if self.manifest.is_embedded {
            self.supervisor_log()
        } else {
            self.home_of(node).path().join("node.log")
        })
    }

    /// The file that a detached supervisor logs to.
    pub fn supervisor_log(&self) -> PathBuf {
        self.dir().join("supervisor.log")
    }

    /// The last `lines` of a node's log, and the length of the file that they end at.
    pub fn log_tail(&self, name: &str, lines: usize) -> Result<(Vec<String>, u64), TestnetError> {
        let path = self.log_path(name)?;
        let read = || {
            let (mut file, mut bytes) = (File::open(&path)?, Vec::new());
            let start = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MAX_TAIL_BYTES)))?;
            file.take(MAX_TAIL_BYTES).read_to_end(&mut bytes)?;
            io::Result::Ok((start + bytes.len() as u64, bytes))
        };
        let (end, bytes) = match read() {
            Err(error) if error.kind() == ErrorKind::NotFound => (0, Vec::new()),
            other => other.map_err(|cause| FileError::new("read", &path, cause))?,
        };
        let mut all: Vec<_> = String::from_utf8_lossy(&bytes).lines().map(str::to_owned).collect();
        Ok((all.split_off(all.len().saturating_sub(lines)), end))
    }
}
