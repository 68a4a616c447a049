//! Accounts and payments. A payee needs no registration, and an account at zero is deleted.

mod action;
mod keys;

pub use action::{Action, BALANCE_OVERFLOW, INSUFFICIENT_FUNDS, ZERO_AMOUNT, payments};
pub(crate) use action::{close_if_empty, memo_in, payment_in, withdraw};
#[doc(hidden)]
pub use keys::account_entry;
pub use keys::{PREFIX, account_key, balance};
