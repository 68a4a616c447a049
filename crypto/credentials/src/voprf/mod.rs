//! RFC 9497's verifiable mode with the suite ristretto255-SHA512, so any of that standard's clients works.

mod client;
mod output;
mod proof;
mod server;

use curve25519_dalek::RistrettoPoint;

pub use self::client::Blinded;
pub use self::output::Output;
pub use self::proof::Proof;
pub use self::server::SecretKey;
use crate::Error;
use crate::group::Expander;

/// The most elements under one proof: the standard numbers them in two bytes.
pub const MAX_BATCH: usize = u16::MAX as usize;

/// One of the standard's domain tags, which all end in the mode and the suite.
macro_rules! domain {
    ($purpose:literal) => {
        concat!($purpose, "OPRFV1-\x01-ristretto255-SHA512").as_bytes()
    };
}
use domain;

fn check_input(input: &[u8]) -> Result<(), Error> {
    u16::try_from(input.len()).map(drop).map_err(|_| Error::InputTooLong(input.len()))
}

fn check_batch(len: usize) -> Result<(), Error> {
    (1..=MAX_BATCH).contains(&len).then_some(()).ok_or(Error::BatchSize(len))
}

fn hash_to_group(input: &[u8]) -> Result<RistrettoPoint, Error> {
    check_input(input)?;
    Ok(Expander::new().bytes(input).point(domain!("HashToGroup-")))
}
