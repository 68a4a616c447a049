//! A CometBFT light client with no socket and no clock.
//!
//! The caller brings the time, the newest [`LightBlock`] that a source has, and a way to ask that source for
//! older ones. It gets a [`VerifiedHeader`] or a [`LightError`], and saves the client's [`Trust`] for next time.

mod block;
mod client;
mod error;
mod trust;
mod validators;
mod verify;

pub use self::block::LightBlock;
pub use self::client::{LightClient, Options, VerifiedHeader};
pub use self::error::LightError;
pub use self::trust::Trust;
#[doc(hidden)]
pub use self::{block::MalformedBlock, validators::Validators};

/// CometBFT's form of a time in milliseconds since 1970, unless it lies beyond the year 9999.
#[doc(hidden)]
pub fn time_from_ms(time_ms: u64) -> Option<tendermint::Time> {
    tendermint::Time::from_unix_timestamp((time_ms / 1000) as i64, (time_ms % 1000) as u32 * 1_000_000).ok()
}

/// Whole milliseconds since 1970, unless `time` lies before that.
pub(crate) fn time_to_ms(time: tendermint::Time) -> Option<u64> {
    time.unix_timestamp_nanos().div_euclid(1_000_000).try_into().ok()
}
