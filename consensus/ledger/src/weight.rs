//! What things cost. One unit of weight is a byte, or about a tenth of a microsecond of checking.

use std::{iter::Sum, ops::Add};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

use crate::Amount;

/// Checking a signature, and the transaction's share of a proof.
const TRANSACTION: u64 = 450;
/// About the memory that a decoded and checked action takes, however few its bytes.
const ACTION: u64 = 256;
/// Each slot that a transaction may need.
const NEEDED_SLOT: u64 = 240;
const PROOF: u64 = 400;
const PROVED_SLOT: u64 = 64;
/// Decompressing a slot's own proof, and checking its subgroup.
const SINGLE_PROOF: u64 = 1000;
const PROOF_BYTES_PER_UNIT: u64 = 8;

// A transaction outweighs its aggregate witness even if a neighbour makes every slot as large as a slot can be (1,232
// bytes and a 48-byte proof). So a bundle of one always covers half its weight, and nobody can price it out.
const _: () = assert!(PROVED_SLOT + (1232 + 48) / PROOF_BYTES_PER_UNIT <= NEEDED_SLOT);
const _: () = assert!(PROOF + 128 / PROOF_BYTES_PER_UNIT <= TRANSACTION);

/// The cost of something to the network. Sums saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Weight(pub u64);

impl Weight {
    /// A transaction, before what its actions add.
    pub(crate) fn of_transaction(bytes: usize, actions: usize, slots: usize) -> Self {
        Self(TRANSACTION + bytes as u64 + NEEDED_SLOT * slots as u64) + Self::of_actions(actions)
    }

    /// So many actions, before what their modules add.
    pub(crate) fn of_actions(count: usize) -> Self {
        Self(ACTION * count as u64)
    }

    /// What proofs of single slots add to a witness.
    pub(crate) fn of_single_proofs(count: usize) -> Self {
        Self(SINGLE_PROOF * count as u64)
    }

    /// A witness or a refill.
    pub(crate) fn of_proof(bytes: usize, slots: usize) -> Self {
        Self(PROOF + bytes as u64 / PROOF_BYTES_PER_UNIT + PROVED_SLOT * slots as u64)
    }
}

impl Add for Weight {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sum for Weight {
    fn sum<I: Iterator<Item = Self>>(weights: I) -> Self {
        weights.fold(Self(0), Add::add)
    }
}

/// The fee for a thousand units of weight, in base units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize, Serialize, Deserialize)]
pub struct FeePrice(pub u64);

impl FeePrice {
    /// The least fee for `weight`, rounded up.
    pub fn fee(self, weight: Weight) -> Amount {
        let units = (u128::from(self.0) * u128::from(weight.0)).div_ceil(1000);
        units.try_into().map_or(Amount::MAX, Amount)
    }
}

impl Default for FeePrice {
    /// About 0.001 TAM for a transfer.
    fn default() -> Self {
        Self(622)
    }
}
