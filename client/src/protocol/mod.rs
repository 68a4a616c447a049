//! What wallets and archives say to each other, and how it travels.
//!
//! One libp2p stream (TCP, Noise, Yamux) carries one exchange under [`PROTOCOL`]. Each direction is a
//! little-endian `u32` length and then Borsh: the genesis hash and a [`Request`] one way, a [`Reply`] the other.

mod frames;
mod messages;
mod remote;
mod validator;

pub use frames::{Frames, TooLarge, swarm};
pub use libp2p::Multiaddr;
pub use messages::*;
pub use remote::Remote;
pub use validator::{MAX_QUERY_BYTES, QUERY_PATH, Query, RECORD_PART_BYTES, ValidatorLink};

/// The libp2p protocol's name, with its version.
pub const PROTOCOL: &str = "/tamandua/archive/1";

/// A way to reach one archive.
pub trait Transport: Send + Sync {
    /// What to call the archive in a message.
    fn name(&self) -> String;

    /// Sends an encoded request and waits for the encoded reply, or says why there is none.
    fn call(&self, request: &[u8]) -> Result<Vec<u8>, String>;
}
