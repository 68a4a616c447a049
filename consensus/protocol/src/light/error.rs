//! Why a header was not accepted, and whose fault that is.

use std::time::Duration;

use super::LightBlock;

/// Why [`LightClient::advance`](super::LightClient::advance) gave no header.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LightError {
    /// The source sent a block that the chain's validators did not sign.
    #[error("the header for height {height} is forged: {reason}")]
    Forged {
        /// The height that the block was offered for.
        height: u64,
        /// The check that failed.
        reason: String,
    },
    /// The source's header at the pinned height has another hash.
    #[error(
        "the source's header at height {height} is not the trusted one; if other sources agree with it, \
         check what was given to `wallet connect --trust HEIGHT:HASH`"
    )]
    NotPinned {
        /// The pinned height.
        height: u64,
    },
    /// Trusted validators signed two headers that cannot be of one chain.
    #[error(
        "the validators signed two headers that contradict each other: {}:{} and {}:{}. The chain has \
         forked or was reset; keep both, and trust neither until its operators explain",
        trusted.height(), trusted.hash(), other.height(), other.hash()
    )]
    Conflict {
        /// The block that was verified earlier.
        trusted: LightBlock,
        /// The block that contradicts it.
        other: LightBlock,
    },
    /// The source follows another chain.
    #[error("the source is on chain `{found}`, not `{expected}`; check its address and the genesis")]
    WrongChain {
        /// The trusted chain.
        expected: String,
        /// The block's chain.
        found: String,
    },
    /// The block is older than the trusted one.
    #[error("the source is behind: it is at height {height}, and height {trusted} is already trusted")]
    Behind {
        /// The block's height.
        height: u64,
        /// The trusted height.
        trusted: u64,
    },
    /// The header is genuine but over the age bound.
    #[error(
        "the source's newest header, at height {height}, is {} old; the source is behind, the chain has \
         stopped, or this computer's clock is fast",
        rounded(age)
    )]
    Stale {
        /// The header's height.
        height: u64,
        /// Its age by the local clock.
        age: Duration,
    },
    /// The source did not supply a block that links the trusted header to its own.
    #[error("the source did not supply the header at height {height}; try one that keeps more history")]
    Missing {
        /// The height that was asked for.
        height: u64,
    },
    /// The validators changed more often than one call follows. Progress is kept.
    #[error("the validators changed many times, and were followed up to height {reached}; try again")]
    TooManyFetches {
        /// The height that is trusted now.
        reached: u64,
    },
    /// The trusted validators have had time to leave, so their signatures no longer count.
    #[error(
        "what this wallet trusts (height {height}) is {} old, which is past the trusting period. If this \
         computer's clock is right, get a recent header from someone you trust and renew with \
         `wallet connect --trust HEIGHT:HASH`",
        rounded(age)
    )]
    Expired {
        /// The trusted height: 0 for a genesis.
        height: u64,
        /// Its age by the local clock.
        age: Duration,
    },
    /// The validators signed a time that the local clock has yet to reach.
    #[error(
        "the header at height {height} is {} in the future; set this computer's clock. If that is right, the \
         validators' clocks were ahead, and a chain's time never goes back: wait that long, or --reset a local chain",
        rounded(skew)
    )]
    FromFuture {
        /// The header's height.
        height: u64,
        /// How far the local clock is behind it.
        skew: Duration,
    },
    /// The genesis or pin cannot be that of any chain.
    #[error("what this wallet was told to trust is unusable: {0}; run `wallet connect` again")]
    BadTrust(String),
}

impl LightError {
    /// Whether the source sent something false, as opposed to old, foreign or incomplete.
    ///
    /// A [`Conflict`](Self::Conflict) is not a lie: it is the validators' doing, and this source may be the
    /// honest one of the two.
    pub fn is_lie(&self) -> bool {
        matches!(self, Self::Forged { .. } | Self::NotPinned { .. })
    }
}

fn rounded(duration: &Duration) -> humantime::FormattedDuration {
    humantime::format_duration(match duration.as_secs() {
        0 => *duration,
        seconds => Duration::from_secs(seconds),
    })
}
