//! The one source of chance.

use std::ops::RangeInclusive;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tamandua_primitives::Hash;

pub(crate) struct Dice(ChaCha8Rng);

impl Dice {
    /// Each `purpose` has a sequence of its own.
    pub(crate) fn new(seed: u64, purpose: &str) -> Self {
        Self(ChaCha8Rng::from_seed(Hash::of("tamandua/simulation/dice", &(seed, purpose)).0))
    }

    pub(crate) fn within(&mut self, range: RangeInclusive<u64>) -> u64 {
        self.0.random_range(range)
    }

    /// A place in a list of `len` things, which is not empty.
    pub(crate) fn place(&mut self, len: usize) -> usize {
        self.within(0..=len as u64 - 1) as usize
    }

    pub(crate) fn chance(&mut self, percent: u64) -> bool {
        self.within(1..=100) <= percent
    }

    pub(crate) fn one_of<T: Clone, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.place(N)].clone()
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        (!choices.is_empty()).then(|| choices[self.place(choices.len())].clone())
    }

    pub(crate) fn shuffle<T>(&mut self, things: &mut [T]) {
        things.shuffle(&mut self.0);
    }

    pub(crate) fn salt(&mut self) -> [u8; 16] {
        self.0.random()
    }
}
