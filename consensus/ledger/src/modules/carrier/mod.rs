//! Actions that one account takes and another pays for: a vault's proposal, or a holder's sponsored body.
//!
//! Such an action is its transaction's only one, so whoever sends it can choose the moment and nothing else. What it
//! carries gets a **receipt of its own**, with the acting account as signer and no fee. So a receipt's signer is
//! always whoever paid. The sender's receipt has the fee, the same failure if there was one, and else the other's id
//! as its output.
//!
//! This module has no keys.

mod action;
mod sponsored;

pub use action::Action;
pub(crate) use action::{Cargo, read_carried, read_own};
pub use sponsored::Sponsored;

/// The module's byte.
pub const PREFIX: u8 = super::Prefix::Carrier as u8;
