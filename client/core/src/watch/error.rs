//! The errors of a watch.

use tamandua_error::{Code, Coded, Exit};
use tamandua_ledger::Height;

use super::MAX_KEYS;

/// Why a watch cannot serve.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum WatchError {
    #[error(
        "the wallet has no proof for {0}. Run `wallet watch` on it while an archive is up, or use its \
         owner's payment request"
    )]
    Unwatched(String),
    #[error(
        "a slot that {0} needs has no proof, and validators forgot it after height {1}; run `wallet sync` \
         when an archive is back"
    )]
    Forgotten(String, Height),
    #[error(
        "the proofs are from height {synced}, and at height {head} validators no longer have the changes \
         since; it takes an archive to make new ones"
    )]
    Behind { synced: Height, head: Height },
    #[error("the payment request is from height {made}, too far from height {head}; ask for a new one")]
    OldRequest { made: Height, head: Height },
    #[error("the proof in the payment request does not verify; ask for a new one")]
    BadRequest,
    #[error(
        "a wallet watches at most {MAX_KEYS} accounts and other keys; drop some with `wallet watch --remove`"
    )]
    TooMany,
    #[error("the chain has a record that this version cannot read: upgrade Tamandua")]
    UnknownRecord,
}

impl Coded for WatchError {
    fn error_code(&self) -> Code {
        match self {
            Self::BadRequest => Code::BAD_PROOF,
            Self::UnknownRecord => Code::REFUSED,
            Self::Unwatched(..)
            | Self::Forgotten(..)
            | Self::Behind { .. }
            | Self::OldRequest { .. }
            | Self::TooMany => Exit::Refused.code("no_proof"),
        }
    }
}
