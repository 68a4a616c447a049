//! ```text
//! prefix ‖ 0 ‖ name                                    Tenant
//! prefix ‖ 1 ‖ name ‖ epoch (big-endian)               Epoch
//! prefix ‖ 2 ‖ name ‖ epoch (big-endian) ‖ tally ‖ tag  Counter
//! ```

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::Key;
use tamandua_primitives::codec;

use super::Tag;
use crate::modules::{Label, Prefix};

pub(super) const TENANTS: u8 = 0;
const EPOCHS: u8 = 1;
const COUNTERS: u8 = 2;

/// What a counter counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Tally {
    /// The tokens that one client got.
    Issued,
    /// The reports that one token carried.
    Used,
}

/// The key of a [`Tenant`](super::Tenant).
pub fn tenant_key(name: &Label) -> Key {
    name.key(Prefix::Telemetry, TENANTS, &[])
}

/// The start of the keys of all of a tenant's epochs.
pub fn epochs_prefix(name: &Label) -> Key {
    name.key(Prefix::Telemetry, EPOCHS, &[])
}

/// The key of an [`Epoch`](super::Epoch).
pub fn epoch_key(name: &Label, epoch: u32) -> Key {
    name.key(Prefix::Telemetry, EPOCHS, &epoch.to_be_bytes())
}

/// The epoch in a key that [`epoch_key`] made.
pub fn epoch_of(key: &Key) -> Option<u32> {
    key.last_chunk().copied().map(u32::from_be_bytes)
}

/// The start of the keys of all of an epoch's counters.
pub fn counters_prefix(name: &Label, epoch: u32) -> Key {
    name.key(Prefix::Telemetry, COUNTERS, &epoch.to_be_bytes())
}

/// The key of a [`Counter`](super::Counter).
pub fn counter_key(name: &Label, epoch: u32, tally: Tally, tag: &Tag) -> Key {
    name.key(Prefix::Telemetry, COUNTERS, &codec::encode(&(epoch.to_be_bytes(), tally, tag)))
}

/// The tally and the tag in a key that [`counter_key`] made.
pub fn counter_of(key: &Key) -> Option<(Tally, Tag)> {
    codec::decode(key.last_chunk::<{ 1 + size_of::<Tag>() }>()?, Key::MAX_LEN).ok()
}
