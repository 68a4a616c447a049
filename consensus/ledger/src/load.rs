//! What an item takes of a block.
//!
//! Weight sets the fee, and wallets work it out by themselves, so it never changes. *Cost* is a better estimate of the
//! time, in nanoseconds of one core, and only limits blocks and mempools. `benches/run blocks` checks it.

use std::ops::Add;

use tamandua_dictionary::{Access, Key, KeySet, Slot, Value, WitnessProof, Write};
use tamandua_primitives::codec;

use crate::limits::MAX_BLOCK_COST_NS;
use crate::modules::{asset, bank};
use crate::{Action, Item, Transaction, Weight};

pub(crate) const SIGNATURE_NS: u64 = 30_000;
const ACTION_NS: u64 = 2_000;
/// Proving a slot, writing it, and its share of a commitment's update.
const NEEDED_SLOT_NS: u64 = 15_000;
/// Passing a byte on, hashing it and storing it.
const BYTE_NS: u64 = 100;
/// A proof that is checked alone, as it is in a mempool and in a decided block that has a false one.
const PROOF_NS: u64 = 2_500_000;
const SINGLE_PROOF_NS: u64 = 100_000;
const REFILLED_SLOT_NS: u64 = 10_000;
/// It leaves room for the dearest witness, so every valid transaction fits in a block.
const MAX_TRANSACTION_NS: u64 = MAX_BLOCK_COST_NS / 5 * 4;

/// A receipt's id, signer, fee, tag and two lengths.
pub(crate) const RECEIPT_BYTES: usize = 32 + 32 + 8 + 1 + 4 + 4;
/// All of a transaction but its actions.
const ENVELOPE_BYTES: usize = 1 + 32 + 24 + 16 + 4 + 64;
const MAX_SLOT_BYTES: usize = 2 * (1 + Key::MAX_LEN) + 2 + Value::MAX_LEN;
/// A deletion writes three indexes, and leaves slots in two.
const MAX_BYTES_PER_KEY: usize = 3 * Write::OVERHEAD_BYTES + 2 * MAX_SLOT_BYTES;

/// The three things that a block has only so much of. Sums saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    /// What fees pay for.
    pub weight: Weight,
    /// The time to check and execute.
    pub cost_ns: u64,
    /// The writes and receipts, which every node keeps for τ blocks.
    pub record_bytes: u64,
}

impl Load {
    /// Whether no part of it is over that of `room`.
    pub fn fits_in(self, room: Self) -> bool {
        self.weight <= room.weight && self.cost_ns <= room.cost_ns && self.record_bytes <= room.record_bytes
    }

    /// So many hundredths of it.
    pub fn percent(self, percent: u64) -> Self {
        let part = |whole: u64| (whole / 100).saturating_mul(percent);
        Self {
            weight: Weight(part(self.weight.0)),
            cost_ns: part(self.cost_ns),
            record_bytes: part(self.record_bytes),
        }
    }
}

impl Add for Load {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            weight: self.weight + other.weight,
            cost_ns: self.cost_ns.saturating_add(other.cost_ns),
            record_bytes: self.record_bytes.saturating_add(other.record_bytes),
        }
    }
}

impl Item {
    /// The cost of an item of `len` bytes.
    pub(crate) fn cost_ns(&self, len: usize) -> u64 {
        match self {
            Self::Refill(refill) => {
                PROOF_NS + BYTE_NS * len as u64 + REFILLED_SLOT_NS * refill.slots.len() as u64
            }
            Self::Bundle(bundle) => {
                let singles =
                    if let WitnessProof::Single(points) = bundle.witness.proof() { points.len() } else { 0 };
                let witness_bytes =
                    len - bundle.transactions.iter().map(Transaction::encoded_len).sum::<usize>();
                let witness = PROOF_NS + BYTE_NS * witness_bytes as u64 + SINGLE_PROOF_NS * singles as u64;
                witness + bundle.transactions.iter().map(Transaction::cost_ns).sum::<u64>()
            }
        }
    }
}

impl Transaction {
    fn cost_ns(&self) -> u64 {
        let actions = cost_of_actions_ns(&self.body().actions);
        let (bytes, slots) = (self.encoded_len() as u64, self.keys().max_slots() as u64);
        (SIGNATURE_NS + BYTE_NS * bytes + NEEDED_SLOT_NS * slots + actions).min(MAX_TRANSACTION_NS)
    }

    pub(crate) fn max_receipt_bytes(&self) -> usize {
        RECEIPT_BYTES + self.body().actions.iter().map(Action::max_receipt_bytes).sum::<usize>()
    }

    /// The most that it can add to a record, in any state. `keys` are its own.
    pub(crate) fn max_record_bytes(&self, keys: &KeySet) -> u64 {
        (self.max_receipt_bytes() + MAX_BYTES_PER_KEY * written(keys).count()) as u64
    }

    /// About what it will add, given the slot that covers each key now. Only mempools go by this.
    pub(crate) fn likely_record_bytes<'a>(
        &self,
        keys: &KeySet,
        covering: impl Fn(&Key) -> Option<&'a Slot>,
    ) -> u64 {
        let (payer, mut last) = (bank::account_key(&self.body().signer), None);
        let slots = written(keys).map(|(key, access)| {
            let slot = covering(key);
            // Keys ascend, so those after one slot come together, and it is written once for them all.
            let first = slot.filter(|slot| last.replace(&slot.key) != Some(&slot.key));
            let rewritten = first.map_or(0, |slot| Write::OVERHEAD_BYTES + codec::encoded_len(slot));
            match slot.and_then(|slot| slot.value_of(key)) {
                None => rewritten + Write::OVERHEAD_BYTES + 2 * (1 + key.len()),
                // A payer's account or holding may be emptied, but seldom is.
                Some(_) if *access == Access::Delete && *key != payer && asset::holding_of(key).is_none() => {
                    3 * rewritten
                }
                Some(_) => rewritten,
            }
        });
        let values = (self.encoded_len() - ENVELOPE_BYTES).min(Value::MAX_LEN * written(keys).count());
        (self.max_receipt_bytes() + values + slots.sum::<usize>()) as u64
    }
}

pub(crate) fn cost_of_actions_ns(actions: &[Action]) -> u64 {
    actions.iter().map(|action| ACTION_NS + action.cost_ns()).sum()
}

fn written(keys: &KeySet) -> impl Iterator<Item = &(Key, Access)> {
    keys.entries().iter().filter(|(_, access)| *access > Access::Read)
}
