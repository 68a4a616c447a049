//! What the dictionary holds for a log, beside its tree.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::Hash;

use super::Device;
use crate::Address;

/// Who may write.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Settings {
    /// Appends, binds, rotates and changes these settings.
    pub owner: Address,
    /// Those who may only append.
    pub writers: Vec<Address>,
}

impl Settings {
    /// What a change names them by.
    pub fn hash(&self) -> Hash {
        Hash::of("tamandua/log/settings", self)
    }
}

/// The devices that share a key.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Ring {
    /// The [`key_id`](super::key_id) of its present key.
    pub key: Hash,
    pub(super) size: u16,
    /// A chain of hashes over its devices, in the order of their binding.
    pub(super) devices: Hash,
    pub(super) rotations: u64,
    /// The first leaf of the latest rotation, and how many devices that had.
    pub(super) latest: (u64, u16),
}

/// A device's place in its ring.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Seat {
    /// The device.
    pub device: Device,
    /// The ring's name.
    pub ring: Hash,
    /// How many devices were bound to the ring before it.
    pub position: u16,
    /// The index of its first leaf.
    pub first_leaf: u64,
    /// The ring's rotations before it came.
    pub(super) missed: u64,
}

pub(super) fn chain(before: Hash, device: &Device) -> Hash {
    Hash::of("tamandua/log/devices", &(before, device))
}

impl Ring {
    pub(super) fn new(key: Hash) -> Self {
        Self { key, size: 0, devices: Hash::default(), rotations: 0, latest: (0, 0) }
    }

    /// The leaf that the latest rotation gave the device at `position`, if it was there for it.
    pub(super) fn rotated(&self, position: u16) -> Option<u64> {
        let (first, count) = self.latest;
        (position < count).then(|| first.saturating_add(position.into()))
    }

    /// The index of the leaf with `seat`'s present key, and how many keys it has had.
    pub fn current(&self, seat: &Seat) -> (u64, u64) {
        let version = self.rotations.saturating_sub(seat.missed).saturating_add(1);
        (self.rotated(seat.position).unwrap_or(seat.first_leaf), version)
    }
}
