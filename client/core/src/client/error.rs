//! What one archive did wrong, and what it means when none did right.

use std::{fmt, path::PathBuf};

use tamandua_error::{Code, Coded, Exit};
use tamandua_ledger::Height;

use super::sources::Role;
use tamandua_protocol::Refusal;
use tamandua_protocol::light::LightError;

/// Why one archive's answer was of no use.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// It could not be reached, or took too long.
    #[error("no answer: {0}")]
    Silent(String),
    /// It said why it would not answer.
    #[error(transparent)]
    Refused(Refusal),
    /// Its header is not the chain's present, but may be honest.
    #[error(transparent)]
    Header(Box<LightError>),
    /// It sent something that no honest archive would.
    #[error("it lied: {0}")]
    Lied(String),
    /// Its reply does not decode. It may be of a later version, so this is no lie.
    #[error("its reply is not understood ({0}); it may run a newer Tamandua")]
    Unreadable(String),
}

impl Fault {
    pub(super) fn lie(about: impl fmt::Display) -> Self {
        Self::Lied(about.to_string())
    }

    pub(super) fn off_topic() -> Self {
        Self::lie("it answered another question")
    }
}

impl From<LightError> for Fault {
    fn from(error: LightError) -> Self {
        if error.is_lie() { Self::lie(error) } else { Self::Header(Box::new(error)) }
    }
}

/// An archive or a validator, with its fault.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Complaint {
    /// `archive` or `validator`.
    pub role: &'static str,
    /// Its name.
    pub name: String,
    /// What it did.
    pub fault: Fault,
}

impl fmt::Display for Complaint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.role, self.name, self.fault)
    }
}

fn are_silent(complaints: &[Complaint]) -> bool {
    complaints.iter().all(|complaint| matches!(complaint.fault, Fault::Silent(_)))
}

fn lines(complaints: &[Complaint]) -> String {
    complaints.iter().map(|complaint| format!("\n  {complaint}")).collect()
}

/// Why a client has no verified answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClientError {
    /// No archive answered at all.
    #[error("no archive answered; start one, or name others with `wallet connect`{}", lines(.0))]
    Unreachable(Vec<Complaint>),
    /// No archive gave a true answer, and at least one gave a false one.
    #[error("a proof did not verify, and no other archive gave one; add one with `wallet connect`{}", lines(.0))]
    Unproven(Vec<Complaint>),
    /// Those that answered would not or could not help.
    #[error("no archive could answer{}", lines(.0))]
    Refused(Vec<Complaint>),
    /// Trust has expired, the clock is wrong or the chain has forked, so no archive can help.
    #[error(transparent)]
    Trust(Box<LightError>),
    /// The chain has not come that far.
    #[error("height {height} is in the future: the latest verified height is {head}")]
    FutureHeight {
        /// The height that was asked for.
        height: Height,
        /// The latest one.
        head: Height,
    },
    /// A feed's cursor came from another chain's feed.
    #[error("that cursor is of another chain: on a successor, start again at 0")]
    ForeignCursor,
    /// A listing has more entries than the caller allowed.
    #[error("there are over {0} entries; give a longer prefix")]
    TooManyEntries(usize),
    /// A proved value is not of the form that was expected.
    #[error("the chain has a record that this version cannot read: upgrade Tamandua")]
    UnknownRecord,
    /// No new block came while transactions were waiting.
    #[error("the chain has stood still at height {0}; its validators may be down")]
    Standstill(Height),
    /// No validator gave a usable answer.
    #[error("no validator could help; name some with `wallet connect --rpc`{}", lines(.0))]
    NoValidator(Vec<Complaint>),
    /// A history has more transactions than a statement holds.
    #[error("there are over {0} transactions in that time; give a later --since")]
    LongHistory(usize),
    /// Another user of the wallet's folder has seen the chain fork, and left the evidence in this file.
    #[error("the wallet is stopped, since the chain has forked or was reset; {} has the evidence", .0.display())]
    Stopped(PathBuf),
    /// An address has been sent more kinds of asset than a listing holds.
    #[error("the address holds over {0} different assets; name those that you want with --asset")]
    TooManyHoldings(usize),
    /// A history would end before the first block that any archive holds.
    #[error("the archives hold nothing before height {0}, and that time is over by then")]
    Dropped(Height),
}

impl Coded for ClientError {
    fn error_code(&self) -> Code {
        match self {
            Self::NoValidator(complaints) if are_silent(complaints) => Code::UNREACHABLE,
            Self::Unreachable(..) => Code::UNREACHABLE,
            Self::Unproven(..) => Code::BAD_PROOF,
            Self::Trust(..) => Exit::Unproven.code("untrusted"),
            Self::Stopped(..) => Exit::Unproven.code("conflict"),
            Self::ForeignCursor => Code::BAD_INPUT,
            Self::FutureHeight { .. } => Exit::Refused.code("future_height"),
            Self::Refused(..)
            | Self::TooManyEntries(..)
            | Self::TooManyHoldings(..)
            | Self::Dropped(..)
            | Self::UnknownRecord
            | Self::Standstill(..)
            | Self::NoValidator(..)
            | Self::LongHistory(..) => Code::REFUSED,
        }
    }
}

impl ClientError {
    /// Whether the archives are what failed, so that validators may still serve.
    pub fn is_of_archives(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Unproven(_) | Self::Refused(_))
    }

    pub(super) fn of(role: Role, complaints: Vec<Complaint>) -> Self {
        if complaints.iter().any(|complaint| matches!(complaint.fault, Fault::Lied(_))) {
            Self::Unproven(complaints)
        } else if role == Role::Validator {
            Self::NoValidator(complaints)
        } else if are_silent(&complaints) {
            Self::Unreachable(complaints)
        } else {
            Self::Refused(complaints)
        }
    }
}
