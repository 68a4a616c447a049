//! The check of a signed header, by way of one that is trusted already.

mod block;
mod client;
mod error;
mod fork;
pub mod offline;
mod trust;
mod validators;
mod verify;

pub use self::block::LightBlock;
pub use self::client::{LightClient, Options, VerifiedHeader, advance};
pub use self::error::LightError;
pub use self::fork::{compare, is_signed};
pub use self::trust::Trust;
pub use self::{block::MalformedBlock, validators::Validators};

/// CometBFT's form of a time in milliseconds since 1970, unless it lies beyond the year 9999.
pub fn time_from_ms(time_ms: u64) -> Option<tendermint::Time> {
    tendermint::Time::from_unix_timestamp((time_ms / 1000) as i64, (time_ms % 1000) as u32 * 1_000_000).ok()
}

/// Whole milliseconds since 1970, unless `time` lies before that.
pub fn time_to_ms(time: tendermint::Time) -> Option<u64> {
    time.unix_timestamp_nanos().div_euclid(1_000_000).try_into().ok()
}
