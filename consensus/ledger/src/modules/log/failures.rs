//! Why a log's action fails.

use crate::Failure;

/// The name is taken.
pub const LOG_EXISTS: Failure = Failure::new("log_exists");
/// No log has that name.
pub const NO_SUCH_LOG: Failure = Failure::new("no_such_log");
/// Only the owner may do that.
pub const NOT_THE_OWNER: Failure = Failure::new("not_the_owner");
/// The signer is neither the owner nor a writer.
pub const NOT_A_WRITER: Failure = Failure::new("not_a_writer");
/// The log would pass [`MAX_SIZE`](super::MAX_SIZE).
pub const LOG_FULL: Failure = Failure::new("log_full");
/// The action has no leaves, no devices or an empty key.
pub const NOTHING_TO_APPEND: Failure = Failure::new("nothing_to_append");
/// A leaf is over [`MAX_ENTRY_BYTES`](super::MAX_ENTRY_BYTES), or under protocol 1 over [`MAX_LEAF_BYTES`](super::MAX_LEAF_BYTES).
pub const LEAF_TOO_LONG: Failure = Failure::new("leaf_too_long");
/// A plain leaf starts as a [`Binding`](super::Binding) does.
pub const RESERVED_LEAF: Failure = Failure::new("reserved_leaf");
/// The device has a key, which only a rotation changes.
pub const ALREADY_BOUND: Failure = Failure::new("device_already_bound");
/// The key would have over [`MAX_DEVICES`](super::MAX_DEVICES).
pub const TOO_MANY_DEVICES: Failure = Failure::new("too_many_devices");
/// The key is not that ring's present one.
pub const KEY_NOT_CURRENT: Failure = Failure::new("key_not_current");
/// The new key has been bound in this log before.
pub const KEY_ALREADY_USED: Failure = Failure::new("key_already_used");
/// A rotation does not list exactly the key's devices, in the order of their binding.
pub const WRONG_DEVICES: Failure = Failure::new("wrong_devices");
/// The settings are no longer those that the change was made from.
pub const SETTINGS_CHANGED: Failure = Failure::new("settings_changed");
