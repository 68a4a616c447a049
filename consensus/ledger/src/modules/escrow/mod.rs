//! Key escrow: validators verify that a receiver can recover the right secret, and learn nothing of it.
//!
//! A receiver registers an encryption key under a name, for good. An owner deposits a sealed secret. The
//! dictionary keeps a record with the compressed ciphertext's hash, and archives keep the ciphertext. Every entry
//! of it is kept: a chain has no private coins with which to draw a subset.

mod action;
mod keys;
mod records;
mod terms;

pub use action::{
    ALREADY_DEPOSITED, Action, INVALID_KEY, INVALID_PROOF, NAME_TAKEN, NO_SUCH_RECEIVER, OFFLINE_ONLY,
    WRONG_BINDING, WRONG_RECEIVER_KEY, possession_context,
};
pub use keys::{
    deposit_key, deposits_by, deposits_prefix, deposits_to, of_newer_kinds, receiver_key, receivers_prefix,
};
pub use records::{Deposit, DepositId, Receiver};
pub use terms::{OfflineOnly, SCHEMES, deposit_weight};

/// The module's byte.
pub const PREFIX: u8 = super::Prefix::Escrow as u8;
