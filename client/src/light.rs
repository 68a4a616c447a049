//! A CometBFT light client with no socket and no clock.
//!
//! The caller brings the time, the newest [`LightBlock`] that a source has, and a way to ask that source for
//! older ones. It gets a [`VerifiedHeader`] or a [`LightError`], and saves the client's [`Trust`] for next time.

pub use tamandua_protocol::light::{LightBlock, LightClient, LightError, Options, Trust, VerifiedHeader};
#[doc(hidden)]
pub use tamandua_protocol::light::{MalformedBlock, Validators, time_from_ms};
