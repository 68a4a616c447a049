//! What can go wrong in a wallet.

use std::path::PathBuf;

use tamandua_ledger::{Address, Amount, Inadmissible, InvalidTransaction, Skip};
use tamandua_primitives::Hash;

use crate::{ClientError, WatchError};
use tamandua_error::{Code, Coded, Exit, FileError};

/// Why a wallet did not do as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum WalletError {
    #[error("the wallet in {} has no chain: run `testnet up` for a local one, or `wallet connect`", .0.display())]
    NotConnected(PathBuf),
    #[error("{} cannot be read: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("{payer} has {balance} TAM, and this needs {needed} with the fee; nothing was sent")]
    InsufficientFunds { payer: Address, balance: Amount, needed: Amount },
    #[error("the system has no randomness to give: {0}")]
    Randomness(std::io::Error),
    #[error(
        "the validators signed two headers that contradict each other, so the chain has forked or was reset. Both are saved \
         in {}. The wallet is stopped until you move that file away; ask the chain's operators first",
        .0.display()
    )]
    Conflict(PathBuf),
    #[error("the file is for the chain with genesis hash {found}, and this wallet follows {expected}")]
    WrongChain { expected: Hash, found: Hash },
    #[error("a batch id has 1 to 64 letters, digits, '-', '_' or '.', and starts with a letter or a digit")]
    BadBatchId,
    #[error("another process is running batch {0}; wait for it, then run this again")]
    BatchInUse(String),
    #[error("batch {0} was started with other rows or another payer; give its own file, or a new --batch-id")]
    BatchChanged(String),
    #[error("the amounts add up to more than {} TAM", Amount::MAX)]
    BatchTooLarge,
    #[error("the file is not signed, or its signature is not its payer's; run `wallet sign` on it")]
    Unsigned,
    #[error("the chain would not execute the transaction: {0}; nothing was sent")]
    Unusable(Skip),
    #[error(transparent)]
    Watch(#[from] WatchError),
    #[error(transparent)]
    Transaction(#[from] InvalidTransaction),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("the chain would not take the transaction: {0}; nothing was sent")]
    Inadmissible(#[from] Inadmissible),
}

impl Coded for WalletError {
    fn error_code(&self) -> Code {
        match self {
            Self::Client(error) => error.error_code(),
            Self::Watch(error) => error.error_code(),
            Self::NotConnected(..) => Exit::Usage.code("not_connected"),
            Self::InsufficientFunds { .. } => Exit::Refused.code("insufficient_funds"),
            Self::Transaction(..) | Self::BadBatchId | Self::BatchTooLarge | Self::Unsigned => {
                Code::BAD_INPUT
            }
            Self::Inadmissible(Inadmissible::TooNew { .. }) => Exit::Refused.code("protocol_too_old"),
            Self::Inadmissible(_) => Exit::Usage.code("weak_address"),
            Self::Conflict(..) => Exit::Unproven.code("conflict"),
            Self::WrongChain { .. } => Exit::Usage.code("wrong_chain"),
            Self::BatchChanged(..) => Exit::Usage.code("batch_changed"),
            Self::BatchInUse(..) => Exit::Refused.code("batch_in_use"),
            Self::Damaged { .. } | Self::Randomness(..) | Self::Unusable(..) | Self::File(..) => Code::FAILED,
        }
    }
}
