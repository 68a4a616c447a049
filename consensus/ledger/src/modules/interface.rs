//! What a module gives the ledger, and what it gets.

use std::ops::RangeInclusive;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Height, Key, Value};
use tamandua_primitives::Hash;

use super::{Failure, View};
use crate::{Address, Amount, Chain, Protocol, Rules, Weight};

/// What a unit of weight stands for, unless a module knows better.
const NS_PER_UNIT: u64 = 100;

/// Room for a failure, or for a small output and one event.
pub(crate) const SHORT_RECEIPT_BYTES: usize = 64;

/// Implemented by each module's action. There are no block hooks: all work is some transaction's.
pub(crate) trait Handler {
    /// What `check` hands to `apply`.
    type Checked: Send + Sync;

    /// Every key that `apply` may touch. It follows from the action alone, so that a witness can be made
    /// before the state is known.
    fn keys(&self, signer: &Address) -> Vec<(Key, Access)>;

    /// A key that a later protocol has it touch too. It adds no weight, since older wallets do not know of it.
    fn added_key(&self, _signer: &Address, _protocol: &Protocol) -> Option<(Key, Access)> {
        None
    }

    /// The protocol version that it came with.
    fn since(&self) -> u32 {
        1
    }

    /// Whom it gives money or a vote.
    fn beneficiary(&self) -> Option<Address> {
        None
    }

    /// What the fee covers of `check`, `apply` and the output, beyond the action's bytes and keys.
    fn weight(&self) -> Weight {
        Weight(0)
    }

    /// The time that those take.
    fn cost_ns(&self) -> u64 {
        NS_PER_UNIT * self.weight().0
    }

    /// The most that its output and events, or its failure, add to a receipt. A block's limit relies on it.
    fn max_receipt_bytes(&self) -> usize {
        SHORT_RECEIPT_BYTES
    }

    /// How much the action takes from the signer's account. A wallet checks for the least before it sends,
    /// and a mempool does not count on the most for later fees.
    fn spends(&self) -> RangeInclusive<Amount> {
        Amount::ZERO..=Amount::ZERO
    }

    /// The blobs that an entry of this module names. An archive that joins from a snapshot fetches these.
    fn blobs_of(_key: &Key, _value: &Value) -> Vec<Hash> {
        Vec::new()
    }

    /// All that needs no state, and so all heavy cryptography. It runs on any thread, possibly long before
    /// the block, and its result is cached. A failure here fails the transaction, which pays its fee: the
    /// signer chose these bytes, and the work has been done.
    fn check(&self, chain: &Chain, signer: &Address) -> Result<Self::Checked, Failure>;

    /// Executes in block order. If it fails, the ledger undoes the whole transaction but for its fee.
    fn apply(checked: &Self::Checked, view: &mut View<'_>, context: &Context<'_>)
    -> Result<Effects, Failure>;
}

/// Where and when an action is executed.
pub(crate) struct Context<'a> {
    pub(crate) height: Height,
    /// The block's time, in milliseconds since 1970.
    pub(crate) time_ms: u64,
    /// The rules that execute the block.
    pub(crate) protocol: &'a Protocol,
    /// As the actions before this one left them.
    pub(crate) rules: &'a Rules,
}

/// What an action yields, beside its writes.
#[derive(Default)]
pub(crate) struct Effects {
    /// For the receipt.
    pub(crate) output: Vec<u8>,
    /// For the receipt.
    pub(crate) events: Vec<Event>,
    /// Data too large for a value. Archives keep it, and the module stores its [`blob_hash`].
    pub(crate) blobs: Vec<Vec<u8>>,
    /// For the module's index in archives. Unlike events these are in no receipt, so validators keep nothing of
    /// them, and the module's own records must be able to vouch for them.
    pub(crate) notes: Vec<Event>,
    /// A new validator set or price.
    pub(crate) rules: Option<Rules>,
}

/// Something that happened to a key, for those who follow that key.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Event {
    /// The key. Its prefix names the module.
    pub subject: Key,
    /// What happened, in that module's encoding.
    pub data: Vec<u8>,
}

/// The name of a blob.
pub fn blob_hash(blob: &[u8]) -> Hash {
    Hash::of("tamandua/blob", blob)
}
