//! Public RFC 6962 logs, with the atomic appends and virtual leaves of the paper on multi-leaf updates.
//!
//! The dictionary has a log's compact range, so validators append without its leaves, and appends never conflict.
//! A transaction is all or nothing, so its leaves are adjacent, and in one checkpoint or in none.
//!
//! The devices that share a public key form a [`Ring`]. Each device's [`Seat`] names its ring and never changes,
//! so a rotation writes the same few slots however many devices it covers.

mod action;
mod apply;
mod keys;
mod leaf;
mod records;

pub use self::action::{Action, Step};
pub use self::apply::{Appended, Note};
pub use self::keys::{
    PREFIX, key_id, log_of, members_prefix, ring_key, ring_of_key, seat_key, settings_key, tree_key,
    user_prefix,
};
pub use self::leaf::{Binding, Device, InvalidDevice};
pub use self::records::{Ring, Seat, Settings};
use super::Failure;

/// The most leaves in a log. The compact range of one more might not fit in a value.
pub const MAX_SIZE: u64 = (1 << 32) - 2;
/// The longest leaf.
pub const MAX_LEAF_BYTES: usize = 1 << 16;
/// The most leaves that one action appends.
pub const MAX_LEAVES: usize = 10_000;
/// The most writers beside the owner.
pub const MAX_WRITERS: usize = 30;
/// The longest public key, with room for post-quantum ones.
pub const MAX_KEY_BYTES: usize = 4096;
/// The most devices under one key. One transaction can bind them all, and rotate them all.
pub const MAX_DEVICES: usize = 128;

/// The name is taken.
pub const LOG_EXISTS: Failure = Failure::new("log_exists");
/// No log has that name.
pub const NO_SUCH_LOG: Failure = Failure::new("no_such_log");
/// Only the owner may do that.
pub const NOT_THE_OWNER: Failure = Failure::new("not_the_owner");
/// The signer is neither the owner nor a writer.
pub const NOT_A_WRITER: Failure = Failure::new("not_a_writer");
/// The log would pass [`MAX_SIZE`].
pub const LOG_FULL: Failure = Failure::new("log_full");
/// The action has no leaves, no devices or an empty key.
pub const NOTHING_TO_APPEND: Failure = Failure::new("nothing_to_append");
/// A leaf is over [`MAX_LEAF_BYTES`].
pub const LEAF_TOO_LONG: Failure = Failure::new("leaf_too_long");
/// A plain leaf starts as a [`Binding`] does.
pub const RESERVED_LEAF: Failure = Failure::new("reserved_leaf");
/// The device has a key, which only a rotation changes.
pub const ALREADY_BOUND: Failure = Failure::new("device_already_bound");
/// The key would have over [`MAX_DEVICES`].
pub const TOO_MANY_DEVICES: Failure = Failure::new("too_many_devices");
/// The key is not that ring's present one.
pub const KEY_NOT_CURRENT: Failure = Failure::new("key_not_current");
/// The new key has been bound in this log before.
pub const KEY_ALREADY_USED: Failure = Failure::new("key_already_used");
/// A rotation does not list exactly the key's devices, in the order of their binding.
pub const WRONG_DEVICES: Failure = Failure::new("wrong_devices");
