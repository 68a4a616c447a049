//! What can go wrong with a testnet.

use std::path::PathBuf;

use tamandua_archive::ArchiveError;
use tamandua_client::keystore::KeystoreError;
use tamandua_client::{ClientError, WalletError};
use tamandua_cometbft::CometError;
use tamandua_error::{Code, Coded, Exit};
use tamandua_ledger::GenesisError;
use tamandua_node::NodeError;
use tamandua_os::files::FileError;
use tamandua_os::process::ProcessError;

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

impl Coded for TestnetError {
    fn error_code(&self) -> Code {
        match self {
            Self::Archive(ArchiveError::Genesis(_)) => Code::BAD_INPUT,
            Self::Client(error) => error.error_code(),
            Self::Options(..) | Self::NoSuchNode { .. } | Self::Genesis(..) => Code::BAD_INPUT,
            Self::Missing(..) => Exit::Refused.code("no_testnet"),
            Self::AlreadyRunning(..) => Code::HOME_IN_USE,
            Self::NotRunning => Exit::Unreachable.code("not_running"),
            Self::Ports(..) => Code::PORT_TAKEN,
            Self::Damaged { .. }
            | Self::NodeEnded { .. }
            | Self::Timeout(..)
            | Self::Outvoted(..)
            | Self::Service { .. }
            | Self::Interrupted
            | Self::Supervisor(..)
            | Self::Node(..)
            | Self::Archive(..)
            | Self::Comet(..)
            | Self::Process(..)
            | Self::Wallet(..)
            | Self::Keystore(..)
            | Self::File(..) => Code::FAILED,
        }
    }
}
