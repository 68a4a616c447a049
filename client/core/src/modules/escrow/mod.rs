//! Key escrow: the two actions, and verified reads of receivers, deposits and backups.

mod actions;
mod error;
mod reads;

pub use self::actions::{deposit, entropy, register};
pub use self::{error::EscrowError, reads::Escrow};
