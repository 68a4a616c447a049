//! What stops a node.

use std::io::ErrorKind::{FileTooLarge, InvalidData, IsADirectory, NotFound};
use std::{io, net::SocketAddr, path::PathBuf, process::ExitStatus};

use tamandua_cometbft::rpc::RpcError;
use tamandua_error::{Code, Coded, Exit};
use tamandua_ledger::GenesisError;
use tamandua_os::files::FileError;

use tamandua_cometbft::CometError;
use tamandua_os::process::ProcessError;
use tamandua_primitives::PublicKey;
use tamandua_replica::ReplicaError;
use tamandua_store::StoreError;

/// Why a node did not start, or stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum NodeError {
    #[error("{} is not a valid configuration: {reason}", path.display())]
    Config { path: PathBuf, reason: String },
    #[error("{}: {error}", path.display())]
    Genesis { path: PathBuf, error: GenesisError },
    #[error("another process is using the home {}: stop it, or give another --home", .0.display())]
    HomeInUse(PathBuf),
    #[error("cannot listen on {address} (`{setting}` in node.toml): {cause}")]
    Listen { setting: &'static str, address: SocketAddr, cause: io::Error },
    #[error("CometBFT ended ({0}): its last words are in the log above")]
    CometEnded(ExitStatus),
    #[error("CometBFT cannot go on, after {0}. See that the disk has room and that the clock is right")]
    CometFailed(String),
    #[error("the remote signer has the key {found}, and `[node.signer]` in node.toml names {expected}")]
    WrongSigner { expected: PublicKey, found: PublicKey },
    #[error("the trusted header of height {height} is {days} days old, and a join needs one of the last 14")]
    TrustExpired { height: u64, days: u64 },
    #[error("the node stopped itself: {0}")]
    Halted(String),
    #[error("cannot find the trusted header of height {height}: {reason}")]
    Join { height: u64, reason: String },
    #[error("cannot take an image of the running node: {0}")]
    Image(String),
    #[error("the restore into {} was cut short: run it again", .0.display())]
    HalfRestored(PathBuf),
    #[error("cannot start a server: {0}")]
    Server(io::Error),
    #[error(transparent)]
    Http(#[from] tamandua_http::HttpError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Replica(#[from] ReplicaError),
    #[error(transparent)]
    Comet(#[from] CometError),
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error(transparent)]
    Rpc(#[from] RpcError),
}

impl Coded for NodeError {
    fn error_code(&self) -> Code {
        match self {
            Self::File(error)
                if matches!(error.kind(), NotFound | IsADirectory | FileTooLarge | InvalidData) =>
            {
                Code::BAD_INPUT
            }
            Self::Replica(ReplicaError::Upgrade(_)) => Exit::Upgrade.code("upgrade_needed"),
            Self::Config { .. } | Self::Genesis { .. } | Self::TrustExpired { .. } => Code::BAD_INPUT,
            Self::HomeInUse(..) => Code::HOME_IN_USE,
            Self::Listen { .. } => Code::PORT_TAKEN,
            Self::CometEnded(..)
            | Self::CometFailed(..)
            | Self::WrongSigner { .. }
            | Self::HalfRestored(..)
            | Self::Halted(..)
            | Self::Join { .. }
            | Self::Image(..)
            | Self::Server(..)
            | Self::Http(..)
            | Self::File(..)
            | Self::Store(..)
            | Self::Replica(..)
            | Self::Comet(..)
            | Self::Process(..)
            | Self::Rpc(..) => Code::FAILED,
        }
    }
}
