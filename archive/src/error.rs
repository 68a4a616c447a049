//! What can go wrong in an archive.

use tamandua_error::{Code, Coded};
use tamandua_ledger::Height;
use tamandua_node::NodeError;
use tamandua_os::files::FileError;
use tamandua_replica::ReplicaError;
use tamandua_store::StoreError;

/// Why an archive cannot start, or cannot read its history.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum ArchiveError {
    #[error("the accounts are not those of this genesis: get the file that was made with it")]
    WrongAccounts,
    #[error("{} is not the state that the genesis starts with: {reason}", path.display())]
    WrongState { path: std::path::PathBuf, reason: String },
    #[error("the archive's history is damaged: {0}")]
    Damaged(String),
    #[error("the archive holds heights {earliest} to {latest}")]
    NoSuchHeight { earliest: Height, latest: Height },
    #[error("too many keys near that one have come or gone since that height; ask for a later one")]
    TooFar,
    #[error(
        "`history` is {blocks} blocks, and wallets need at least {least}, twice τ, to settle their payments"
    )]
    ShortHistory { blocks: u64, least: u64 },
    #[error("the archive has a history already, so it cannot join from a snapshot: remove [node.join]")]
    HasHistory,
    #[error("the archive has no whole state yet: run it first")]
    NoState,
    #[error("no honest archive is left to fetch the state from: name some as `sources` in node.toml")]
    NoSources,
    #[error("fetching the state was interrupted, and goes on at the next start: {0}")]
    Interrupted(String),
    #[error("{0}")]
    Backup(String),
    #[error("cannot serve wallets: {0}")]
    Server(String),
    #[error(transparent)]
    Dictionary(#[from] tamandua_dictionary::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Replica(#[from] ReplicaError),
    #[error(transparent)]
    Http(#[from] tamandua_http::HttpError),
    #[error(transparent)]
    Genesis(#[from] tamandua_ledger::GenesisError),
    #[error(transparent)]
    Sequencer(#[from] tamandua_replica::engine::SequencerError),
    #[error(transparent)]
    Node(#[from] NodeError),
    #[error(transparent)]
    Objects(#[from] tamandua_objects::Error),
    #[error(transparent)]
    File(#[from] FileError),
}

impl Coded for ArchiveError {
    fn error_code(&self) -> Code {
        match self {
            Self::Node(error) => error.error_code(),
            Self::Objects(error) => error.error_code(),
            Self::Genesis(..) | Self::ShortHistory { .. } => Code::BAD_INPUT,
            Self::WrongAccounts
            | Self::WrongState { .. }
            | Self::Damaged(..)
            | Self::NoSuchHeight { .. }
            | Self::TooFar
            | Self::HasHistory
            | Self::NoState
            | Self::NoSources
            | Self::Interrupted(..)
            | Self::Backup(..)
            | Self::Server(..)
            | Self::Dictionary(..)
            | Self::Store(..)
            | Self::Replica(..)
            | Self::Http(..)
            | Self::Sequencer(..)
            | Self::File(..) => Code::FAILED,
        }
    }
}

impl From<ArchiveError> for ReplicaError {
    fn from(error: ArchiveError) -> Self {
        Self::Extension(error.to_string())
    }
}
