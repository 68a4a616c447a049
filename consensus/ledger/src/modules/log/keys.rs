//! Each key is `prefix ‖ table ‖ log ‖ rest`. Where two hashes make up the rest, each is cut to 30 bytes.
//!
//! ```text
//! 0                  the log's tree
//! 1                  its settings
//! 2 ‖ user ‖ device  a seat, for look-ups
//! 3 ‖ ring ‖ device  the same seat, for rotations
//! 4 ‖ ring           a ring
//! 5 ‖ key id         the ring that has or had that key
//! ```

use tamandua_dictionary::Key;
use tamandua_primitives::{Hash, codec};

use super::Device;
use crate::modules::{Label, Prefix};

/// The module's byte.
pub const PREFIX: u8 = Prefix::Log as u8;
const HALF: usize = 30;

/// What stands for a public key in records. A ring is named by that of its first key.
pub fn key_id(key: &[u8]) -> Hash {
    Hash::of("tamandua/log/key", key)
}

/// Holds a [`Tree`](tamandua_primitives::rfc6962::Tree).
pub fn tree_key(log: &Label) -> Key {
    log.key(Prefix::Log, 0, &[])
}

/// The log whose [`tree_key`] this is.
pub fn log_of(key: &Key) -> Option<Label> {
    codec::decode(key.strip_prefix(&[PREFIX, 0])?, Key::MAX_LEN).ok()
}

/// Holds [`Settings`](super::Settings).
pub fn settings_key(log: &Label) -> Key {
    log.key(Prefix::Log, 1, &[])
}

/// Lists the [`Seat`](super::Seat)s of a user's devices.
pub fn user_prefix(log: &Label, user: &str) -> Key {
    log.key(Prefix::Log, 2, &Hash::of("tamandua/log/user", user).0[..HALF])
}

/// Holds a device's [`Seat`](super::Seat).
pub fn seat_key(log: &Label, device: &Device) -> Key {
    under(&user_prefix(log, device.user()), device)
}

/// Lists the [`Seat`](super::Seat)s of a ring's devices.
pub fn members_prefix(log: &Label, ring: Hash) -> Key {
    log.key(Prefix::Log, 3, &ring.0[..HALF])
}

pub(super) fn member_key(log: &Label, ring: Hash, device: &Device) -> Key {
    under(&members_prefix(log, ring), device)
}

fn under(prefix: &Key, device: &Device) -> Key {
    Key::join(&[prefix, &Hash::of("tamandua/log/device", device).0[..HALF]])
        .expect("two halves fit after a label")
}

/// Holds a [`Ring`](super::Ring).
pub fn ring_key(log: &Label, ring: Hash) -> Key {
    log.key(Prefix::Log, 4, &ring.0)
}

/// Holds the name of the ring that has or had the key with this id. It is never deleted, so a key that was
/// rotated away cannot come back.
pub fn ring_of_key(log: &Label, key: Hash) -> Key {
    log.key(Prefix::Log, 5, &key.0)
}
