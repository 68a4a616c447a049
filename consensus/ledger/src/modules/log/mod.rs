//! Public RFC 6962 logs, with the atomic appends and virtual leaves of the paper on multi-leaf updates.
//!
//! The dictionary has a log's compact range, so validators append without its leaves, and appends never conflict.
//! A transaction is all or nothing, so its leaves are adjacent, and in one checkpoint or in none.
//!
//! The devices that share a public key form a [`Ring`]. Each device's [`Seat`] names its ring and never changes,
//! so a rotation writes the same few slots however many devices it covers.

mod action;
mod apply;
mod failures;
mod keys;
mod leaf;
mod records;

pub use self::action::{Action, Step};
pub use self::apply::Appended;
pub use self::failures::*;
pub use self::keys::{
    PREFIX, key_id, members_prefix, ring_key, ring_of_key, seat_key, settings_key, tree_key, user_prefix,
};
pub use self::leaf::{Binding, Device, InvalidDevice};
pub use self::records::{Ring, Seat, Settings};
#[doc(hidden)]
pub use self::{apply::Note, keys::log_of};

/// The most leaves in a log. The compact range of one more might not fit in a value.
pub const MAX_SIZE: u64 = (1 << 32) - 2;
/// The longest leaf of any protocol version.
pub const MAX_LEAF_BYTES: usize = 1 << 16;
/// The longest leaf from protocol 2 on. C2SP's bundles of entries give a length 16 bits.
pub const MAX_ENTRY_BYTES: usize = MAX_LEAF_BYTES - 1;
/// The most leaves that one action appends.
pub const MAX_LEAVES: usize = 10_000;
/// The most writers beside the owner.
pub const MAX_WRITERS: usize = 30;
/// The longest public key, with room for post-quantum ones.
pub const MAX_KEY_BYTES: usize = 4096;
/// The most devices under one key. One transaction can bind them all, and rotate them all.
pub const MAX_DEVICES: usize = 128;
