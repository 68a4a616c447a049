//! The cryptography under Tamandua: hashes, Merkle trees, signatures and vector commitments.
//!
//! Nothing here does I/O, reads a clock or draws randomness, so every validator computes the same results.

pub mod codec;
mod hash;
#[doc(hidden)]
pub mod history;
pub mod merkle;
pub mod rfc6962;
mod shared_tree;
mod signature;
pub mod vector;

pub use hash::Hash;
pub use signature::{PublicKey, Signature, SigningKey};
#[doc(hidden)]
pub use {hash::Hasher, shared_tree::SharedTree, signature::verify_signatures};
