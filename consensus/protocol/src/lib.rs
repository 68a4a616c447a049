//! What wallets, archives and validators say to each other, and the check of a signed header. It does no I/O.
//!
//! An archive is sent the genesis hash and a [`Request`] in Borsh, and gives a [`Reply`]. A validator is sent a
//! [`Query`].

mod archive;
pub mod light;
pub mod modules;
mod validator;
pub mod views;

pub use self::archive::*;
pub use self::validator::{Broadcast, MAX_QUERY_BYTES, QUERY_PATH, Query, RECORD_PART_BYTES};
