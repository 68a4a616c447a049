//! Named values in each signer's own namespace: Aardvark's general transaction (§III-B).

mod action;
mod keys;

pub use action::{ASSERTION_FAILED, Action, Condition, read_output};
pub use keys::{Name, NameTooLong, PREFIX, entry_key, name_of};
