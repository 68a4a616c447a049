//! The module's four tables. A deposit's record is in three of them, so that a listing needs no second read.
//!
//! ```text
//! prefix ‖ 0 ‖ name        a receiver
//! prefix ‖ 1 ‖ id          a deposit
//! prefix ‖ 2 ‖ owner ‖ id  the same, by owner
//! prefix ‖ 3 ‖ name ‖ id   the same, by receiver
//! ```

use tamandua_dictionary::Key;

use super::DepositId;
use crate::Address;
use crate::modules::{Label, Prefix};

pub(super) const RECEIVERS: u8 = 0;
pub(super) const DEPOSITS: u8 = 1;
const BY_OWNER: u8 = 2;
const BY_RECEIVER: u8 = 3;

fn key(table: u8, rest: &[u8]) -> Key {
    Key::join(&[&[Prefix::Escrow as u8, table], rest]).expect("two hashes fit in a key")
}

/// The start of every receiver's key.
pub fn receivers_prefix() -> Key {
    key(RECEIVERS, &[])
}

/// The key of a [`Receiver`](super::Receiver).
pub fn receiver_key(name: &Label) -> Key {
    name.key(Prefix::Escrow, RECEIVERS, &[])
}

/// The start of every [`deposit_key`].
pub fn deposits_prefix() -> Key {
    key(DEPOSITS, &[])
}

/// The key of a [`Deposit`](super::Deposit).
pub fn deposit_key(id: DepositId) -> Key {
    key(DEPOSITS, &id.0.0)
}

/// The start of the keys of an owner's deposits.
pub fn deposits_by(owner: &Address) -> Key {
    key(BY_OWNER, &owner.0.0)
}

/// The start of the keys of a receiver's deposits.
pub fn deposits_to(receiver: &Label) -> Key {
    receiver.key(Prefix::Escrow, BY_RECEIVER, &[])
}

pub(super) fn all_of(id: DepositId, owner: &Address, receiver: &Label) -> [Key; 3] {
    let by_owner = key(BY_OWNER, [owner.0.0, id.0.0].as_flattened());
    [deposit_key(id), by_owner, receiver.key(Prefix::Escrow, BY_RECEIVER, &id.0.0)]
}
