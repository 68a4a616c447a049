//! A whole network on this computer: its layout on disk, the supervisor of its processes, and load for it.
//!
//! ```text
//! HOME/testnet/testnet.json      what it was made with; written last, so it marks a finished testnet
//!              genesis.json, accounts.bin
//!              supervisor.json   how to reach the supervisor while it runs
//!              validator0/ …     each node's home, with its node.log
//!              issuer.log …      each service's log
//! HOME/wallet/                   connected to it, with the test keys
//! ```

mod add;
mod control;
mod create;
mod keys;
pub mod load;
mod ports;
mod services;
mod status;
mod supervisor;
mod topology;

use std::path::PathBuf;

use tamandua_archive::ArchiveError;
use tamandua_client::files::FileError;
use tamandua_client::keystore::KeystoreError;
use tamandua_client::{ClientError, WalletError};
use tamandua_ledger::GenesisError;
use tamandua_replica::cometbft::CometError;
use tamandua_replica::node::NodeError;
use tamandua_replica::process::ProcessError;

pub use self::add::Added;
pub use self::create::Options;
pub use self::keys::{TEST_KEYS, account_key, test_key};
pub use self::status::{NodeStatus, ServiceStatus, Status};
pub use self::supervisor::Supervisor;
pub use self::topology::{Role, Testnet};

/// Why a testnet did not do as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum TestnetError {
    #[error("there is no testnet in {}: start one with `tamandua testnet up`", .0.display())]
    Missing(PathBuf),
    #[error("the testnet in {} is already running: see `testnet status`, or stop it with `testnet down`", .0.display())]
    AlreadyRunning(PathBuf),
    #[error("the testnet is not running: start it with `tamandua testnet up`")]
    NotRunning,
    #[error("{0}")]
    Options(String),
    #[error("there is no node named `{name}`; the nodes are {}", known.join(", "))]
    NoSuchNode { name: String, known: Vec<String> },
    #[error("{0}")]
    Ports(String),
    #[error("{} cannot be read: {reason}; `testnet up --reset` starts afresh", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("{name} ended. The end of {}:\n{tail}", log.display())]
    NodeEnded { name: String, log: PathBuf, tail: String },
    #[error("gave up waiting for {0}; see `testnet logs`")]
    Timeout(String),
    #[error("{0} is running, but the testnet's keys do not hold enough power to vote it in")]
    Outvoted(String),
    #[error("cannot set up the demo {module}: {reason}; `--no-services` starts without it")]
    Service { module: &'static str, reason: String },
    #[error("it was interrupted")]
    Interrupted,
    #[error("the supervisor failed: {0}")]
    Supervisor(String),
    #[error(transparent)]
    Genesis(#[from] GenesisError),
    #[error(transparent)]
    Node(#[from] NodeError),
    #[error(transparent)]
    Archive(#[from] ArchiveError),
    #[error(transparent)]
    Comet(#[from] CometError),
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error(transparent)]
    Wallet(#[from] WalletError),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    Keystore(#[from] KeystoreError),
    #[error(transparent)]
    File(#[from] FileError),
}

fn random_u64() -> u64 {
    getrandom::u64().expect("the system has randomness")
}
