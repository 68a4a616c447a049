//! What can go wrong with a proof or a backup.

use tamandua_error::{Code, Coded, Exit};
use tamandua_primitives::codec::DecodeError;

use crate::{Kind, Scheme};

/// Why a secret could not be sealed, verified or recovered. No message holds a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The proof is false, or was made for another claim.
    #[error("the proof does not verify")]
    InvalidProof,
    /// A key or a statement breaks a rule of its kind.
    #[error("{0}")]
    InvalidKey(&'static str),
    /// The kind cannot do what was asked of it.
    #[error("{kind} cannot {action}")]
    Unable {
        /// The kind.
        kind: Kind,
        /// What it cannot do.
        action: &'static str,
    },
    /// The scheme proves another relation.
    #[error("the scheme {0} does not apply to {1}")]
    WrongScheme(Scheme, Kind),
    /// No listed scheme has the name.
    #[error("there is no such scheme; the schemes are {}", Scheme::names())]
    UnknownScheme,
    /// The label breaks the rules.
    #[error("a label has at most {} bytes, and no control characters", crate::Binding::MAX_LABEL_LEN)]
    BadLabel,
    /// The backup was made for another key.
    #[error("the backup was sealed to another receiver's key")]
    WrongReceiver,
    /// No entry gave a secret that fits the statement.
    #[error("no entry of the backup holds the secret: it is damaged, or its proof was never verified")]
    Unrecoverable,
    /// The proof of an RSA key says nothing of how its modulus was built.
    #[error(
        "the backup holds an exponent that fits its proof, but the modulus is not a product of two primes"
    )]
    NotTwoPrimes,
    /// Some bytes are not the encoding of a backup.
    #[error(transparent)]
    Malformed(#[from] DecodeError),
    /// A partial decryption's proof fails.
    #[error("the partial decryption of share {0} is false, or is for another backup")]
    FalseShare(u8),
    /// Too few holders have taken part.
    #[error("it takes true partial decryptions of {needed} different shares, and there are {given}")]
    TooFewShares {
        /// How many have.
        given: usize,
        /// The threshold.
        needed: usize,
    },
}

impl Coded for Error {
    fn error_code(&self) -> Code {
        match self {
            Self::InvalidProof => Code::BAD_PROOF,
            Self::FalseShare(_) => Exit::Unproven.code("false_share"),
            Self::TooFewShares { .. } => Exit::Refused.code("too_few_shares"),
            Self::WrongReceiver => Exit::Refused.code("wrong_receiver"),
            Self::Unrecoverable | Self::NotTwoPrimes => Exit::Refused.code("unrecoverable"),
            Self::InvalidKey(..)
            | Self::Unable { .. }
            | Self::WrongScheme(..)
            | Self::UnknownScheme
            | Self::BadLabel
            | Self::Malformed(..) => Code::BAD_INPUT,
        }
    }
}
