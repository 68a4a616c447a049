//! What can go wrong in a wallet.

use std::path::PathBuf;

use tamandua_ledger::modules::asset::{self, AssetId};
use tamandua_ledger::{Address, Amount, Currency, Failure, Inadmissible, InvalidTransaction, Skip};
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
    #[error(
        "batch {0} was started with other rows, another payer or another --once; give its own file, or a new --batch-id"
    )]
    BatchChanged(String),
    #[error("the amounts add up to more than {} TAM, or to more than there can be of an asset", Amount::MAX)]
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
    #[error("{payer} has {}, which is too little; nothing was sent", Currency::from(*asset).describe(*units))]
    InsufficientHolding { payer: Address, asset: AssetId, units: u64 },
    #[error("that would fail for the asset {asset}: {failure}; nothing was sent")]
    WouldFail { asset: AssetId, failure: Failure },
    #[error("an id for paying once has 1 to 128 bytes, and no space at either end")]
    BadOnceId,
    #[error("the id `{}` was used for a payment with other terms; give those, or a new id", .0.escape_debug())]
    OnceReused(String),
    #[error("{0} is not a vault")]
    NoSuchVault(Address),
    #[error("{0} is a vault, which has no key to approve with, so it cannot be a member")]
    VaultAsMember(Address),
    #[error(
        "the proposal has the sequence number {proposal}, and the vault is at {vault}: it has run, or another took its \
         place; nothing was sent"
    )]
    WrongSequence { proposal: u64, vault: u64 },
    #[error(
        "the proposal has the sequence number {proposal}, and can run once the vault has got there from {vault}; nothing was sent"
    )]
    FutureSequence { proposal: u64, vault: u64 },
    #[error(
        "this transaction did not run the proposal, but anyone who has its approvals may have, or may until it expires. \
         Submit it again or cancel it, and do not propose the same anew before that"
    )]
    ProposalOpen,
    #[error("the same rows were begun as batch {0}, with no id for paying once; finish that as it was begun")]
    BatchBegun(String),
    #[error("the proposal has expired; make a new one. Nothing was sent")]
    ProposalExpired,
    #[error("the vault needs {threshold} of its members to approve, and {approved} did; nothing was sent")]
    TooFewApprovals { approved: usize, threshold: usize },
    #[error("a proposal's file holds at most {0} approvals")]
    TooManyApprovals(usize),
    #[error("the files hold different proposals; give copies of one")]
    OtherProposal,
    #[error("an approval or a holder's signature is not for these actions on this chain; nothing was sent")]
    FalseConsent,
}

/// A script gets the word that the receipt would have had.
static FORESEEN: [Failure; 6] = [
    asset::ASSET_EXISTS,
    asset::NO_SUCH_ASSET,
    asset::NOT_THE_ISSUER,
    asset::SUPPLY_OVERFLOW,
    asset::NOT_FREEZABLE,
    asset::FROZEN,
];

impl Coded for WalletError {
    fn error_code(&self) -> Code {
        match self {
            Self::Client(error) => error.error_code(),
            Self::Watch(error) => error.error_code(),
            Self::NotConnected(..) => Exit::Usage.code("not_connected"),
            Self::InsufficientFunds { .. } | Self::InsufficientHolding { .. } => {
                Exit::Refused.code("insufficient_funds")
            }
            Self::WouldFail { failure, .. } => FORESEEN
                .iter()
                .find(|known| *known == failure)
                .map_or(Code::REFUSED, |known| Exit::Refused.code(known.code())),
            Self::OnceReused(_) => Exit::Usage.code("once_reused"),
            Self::NoSuchVault(_) => Exit::Refused.code("no_such_vault"),
            Self::ProposalOpen => Exit::Unknown.code("pending"),
            Self::WrongSequence { .. } | Self::FutureSequence { .. } => Exit::Refused.code("wrong_sequence"),
            Self::ProposalExpired => Exit::Refused.code("proposal_expired"),
            Self::TooFewApprovals { .. } => Exit::Refused.code("too_few_approvals"),
            Self::BadOnceId
            | Self::VaultAsMember(_)
            | Self::TooManyApprovals(_)
            | Self::OtherProposal
            | Self::FalseConsent => Code::BAD_INPUT,
            Self::Transaction(..) | Self::BadBatchId | Self::BatchTooLarge | Self::Unsigned => {
                Code::BAD_INPUT
            }
            Self::Inadmissible(Inadmissible::TooNew { .. }) => Exit::Refused.code("protocol_too_old"),
            Self::Inadmissible(_) => Exit::Usage.code("weak_address"),
            Self::Conflict(..) => Exit::Unproven.code("conflict"),
            Self::WrongChain { .. } => Exit::Usage.code("wrong_chain"),
            Self::BatchChanged(..) | Self::BatchBegun(..) => Exit::Usage.code("batch_changed"),
            Self::BatchInUse(..) => Exit::Refused.code("batch_in_use"),
            Self::Damaged { .. } | Self::Randomness(..) | Self::Unusable(..) | Self::File(..) => Code::FAILED,
        }
    }
}
