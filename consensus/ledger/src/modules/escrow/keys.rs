//! The module's tables. A deposit's record is in three of them, so that a listing needs no second read.
//!
//! ```text
//! prefix ‖ 0 ‖ name        a receiver
//! prefix ‖ 1 ‖ id          a deposit
//! prefix ‖ 2 ‖ owner ‖ id  the same, by owner
//! prefix ‖ 3 ‖ name ‖ id   the same, by receiver
//! ```
//!
//! Release 1 cannot read a listing with a kind of key that it does not know. So such deposits have tables 4 to 6 instead.

use tamandua_dictionary::Key;
use tamandua_verenc::Kind;

use super::DepositId;
use crate::Address;
use crate::modules::{Label, Prefix};

pub(super) const RECEIVERS: u8 = 0;
pub(super) const DEPOSITS: u8 = 1;
const BY_OWNER: u8 = 2;
const BY_RECEIVER: u8 = 3;
pub(super) const NEWER_DEPOSITS: u8 = 4;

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

/// The same key or start of keys as `older`, for the deposits of P-384, X25519 and AES-256 keys.
pub fn of_newer_kinds(older: &Key) -> Key {
    let Some((&[_, table], rest)) = older.split_first_chunk() else { return older.clone() };
    key(table.saturating_add(NEWER_DEPOSITS - DEPOSITS), rest)
}

pub(super) fn is_newer(kind: Kind) -> bool {
    matches!(kind, Kind::P384 | Kind::X25519 | Kind::Aes256)
}

/// The first is the one by its id.
pub(super) fn all_of(id: DepositId, kind: Kind, owner: &Address, receiver: &Label) -> [Key; 3] {
    let by_owner = key(BY_OWNER, [owner.0.0, id.0.0].as_flattened());
    let keys = [deposit_key(id), by_owner, receiver.key(Prefix::Escrow, BY_RECEIVER, &id.0.0)];
    keys.map(|key| if is_newer(kind) { of_newer_kinds(&key) } else { key })
}
