//! How the messages travel.
//!
//! One libp2p stream (TCP, Noise, Yamux) carries one exchange with an archive, under [`PROTOCOL`]. Each direction is a
//! little-endian `u32` length and then the message.

mod frames;
pub(crate) mod race;
mod remote;
mod swarm;
mod validator;

pub use libp2p::Multiaddr;
pub use tamandua_protocol::*;

pub use self::frames::{Frames, TooLarge};
pub use self::{remote::Remote, swarm::swarm, validator::ValidatorLink};

/// A way to reach one archive.
pub trait Transport: Send + Sync {
    /// What to call the archive in a message.
    fn name(&self) -> String;

    /// Sends an encoded request and waits for the encoded reply, or says why there is none.
    fn call(&self, request: &[u8]) -> Result<Vec<u8>, String>;
}
