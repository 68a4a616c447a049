//! The four sets of a directory (§5).

use std::ops::{Index, IndexMut};

use borsh::{BorshDeserialize, BorshSerialize};

/// One of a directory's ordered zero-knowledge sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Set {
    /// The key of each device of each account.
    Keys,
    /// The list of each account's devices.
    Devices,
    /// The account of each username.
    Usernames,
    /// The accounts that are closed for good.
    Decommissioned,
}

impl Set {
    /// In the order of [`Sets`].
    pub const ALL: [Self; 4] = [Self::Keys, Self::Devices, Self::Usernames, Self::Decommissioned];

    /// Whether it lasts from one period to the next. The others start afresh, under a new VRF key.
    pub fn is_persistent(self) -> bool {
        matches!(self, Self::Usernames | Self::Decommissioned)
    }
}

/// A value for each [`Set`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Sets<T>([T; 4]);

impl<T> Sets<T> {
    /// What `value` gives for each.
    pub fn new(value: impl FnMut(Set) -> T) -> Self {
        Self(Set::ALL.map(value))
    }

    /// [`new`](Self::new), unless `value` fails.
    pub fn try_new<E>(value: impl FnMut(Set) -> Result<T, E>) -> Result<Self, E> {
        let [keys, devices, usernames, decommissioned] = Set::ALL.map(value);
        Ok(Self([keys?, devices?, usernames?, decommissioned?]))
    }

    /// The four values.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }
}

impl<T> Index<Set> for Sets<T> {
    type Output = T;

    fn index(&self, set: Set) -> &T {
        &self.0[set as usize]
    }
}

impl<T> IndexMut<Set> for Sets<T> {
    fn index_mut(&mut self, set: Set) -> &mut T {
        &mut self.0[set as usize]
    }
}
