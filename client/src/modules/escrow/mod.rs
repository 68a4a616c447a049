//! Key escrow: a receiver's own keys, the two actions, and verified reads of receivers, deposits and backups.

mod actions;
mod error;
mod reads;
mod store;

pub use self::actions::{deposit, entropy, register};
pub use self::{error::EscrowError, reads::Escrow, store::ReceiverKeys};
