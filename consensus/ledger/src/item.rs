//! What a block is a list of, and what CometBFT calls a transaction.
//!
//! ```text
//! item = 0x01 ‖ 0x00 ‖ u32 count ‖ transaction… ‖ witness    the witness leaves out the transactions' keys
//!      | 0x01 ‖ 0x01 ‖ refill
//! ```

use borsh::BorshDeserialize;
use tamandua_dictionary::{Height, KeySet, Refill, Witness, WitnessProof};
use tamandua_primitives::codec::{self, DecodeError};

use crate::limits::{MAX_BUNDLE_TRANSACTIONS, MAX_ITEM_BYTES, MAX_ITEM_WEIGHT, MAX_SINGLE_PROOFS};
use crate::{Protocol, Transaction, Weight};

const FORMAT: u8 = 1;
const BUNDLE: u8 = 0;
const REFILL: u8 = 1;

/// Transactions with one witness. Nobody signs a bundle, so anyone can replace a stale witness.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bundle {
    /// In the order of execution.
    pub transactions: Vec<Transaction>,
    /// The slots of their keys.
    pub witness: Witness,
}

impl Bundle {
    /// The keys that `transactions` name, which their witness leaves out. It offers [`Protocol::bundle_keys`].
    pub fn keys(transactions: &[Transaction]) -> KeySet {
        transactions.iter().flat_map(|transaction| transaction.keys().entries()).cloned().collect()
    }
}

/// One entry of a block.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Item {
    /// Transactions.
    Bundle(Bundle),
    /// Slots for the tail. It pays no fee.
    Refill(Refill),
}

impl Item {
    /// The height that its proof is from.
    pub fn height(&self) -> Height {
        match self {
            Self::Bundle(bundle) => bundle.witness.height(),
            Self::Refill(refill) => refill.height,
        }
    }

    /// Its transactions. A refill has none.
    pub fn transactions(&self) -> &[Transaction] {
        match self {
            Self::Bundle(bundle) => &bundle.transactions,
            Self::Refill(_) => &[],
        }
    }

    /// The bytes that go into a block.
    pub fn encode(&self) -> Vec<u8> {
        match self {
            Self::Bundle(Bundle { transactions, witness }) => {
                let mut bytes = codec::encode(&(FORMAT, BUNDLE, transactions));
                bytes.extend(witness.encode(&Bundle::keys(transactions)));
                bytes
            }
            Self::Refill(refill) => codec::encode(&(FORMAT, REFILL, refill)),
        }
    }

    /// Reads and weighs an item of a block of any version. [`Protocol::decode`] tells whether one may hold it.
    pub fn decode(bytes: &[u8]) -> Result<(Self, Weight), DecodeError> {
        Self::decode_under(Protocol::latest(), bytes)
    }

    pub(crate) fn decode_under(protocol: &Protocol, bytes: &[u8]) -> Result<(Self, Weight), DecodeError> {
        if bytes.len() > MAX_ITEM_BYTES {
            return Err(DecodeError::TooLarge { size: bytes.len(), limit: MAX_ITEM_BYTES });
        }
        match bytes {
            [FORMAT, BUNDLE, rest @ ..] => decode_bundle(protocol, rest),
            [FORMAT, REFILL, rest @ ..] => {
                let refill: Refill = codec::decode(rest, MAX_ITEM_BYTES)?;
                let weight = Weight::of_proof(rest.len(), refill.slots.len());
                Ok((Self::Refill(refill), weight))
            }
            _ => Err(codec::invalid("this is neither a bundle nor a refill of format 1").into()),
        }
    }
}

fn decode_bundle(protocol: &Protocol, mut bytes: &[u8]) -> Result<(Item, Weight), DecodeError> {
    let count = u32::deserialize(&mut bytes)? as usize;
    if !(1..=MAX_BUNDLE_TRANSACTIONS).contains(&count) {
        let reason = format!("a bundle has from 1 to {MAX_BUNDLE_TRANSACTIONS} transactions, not {count}");
        return Err(codec::invalid(reason).into());
    }
    let (mut transactions, mut weight) = (Vec::new(), Weight(0));
    // Weighed as they come, since an action of three bytes takes hundreds in memory.
    for _ in 0..count {
        let transaction = Transaction::deserialize(&mut bytes)?;
        weight = within_limit(weight + transaction.weight())?;
        transactions.push(transaction);
    }
    let keys = Bundle::keys(&transactions);
    let added = |one| protocol.keys(one).max_slots() - Transaction::keys(one).max_slots();
    let witness =
        Witness::decode(bytes, &keys, keys.max_slots() + transactions.iter().map(added).sum::<usize>())?;
    let singles = if let WitnessProof::Single(points) = witness.proof() { points.len() } else { 0 };
    if singles > MAX_SINGLE_PROOFS {
        return Err(codec::invalid(format!("the witness has over {MAX_SINGLE_PROOFS} single proofs")).into());
    }
    let proof = Weight::of_proof(bytes.len(), witness.slots().len()) + Weight::of_single_proofs(singles);
    Ok((Item::Bundle(Bundle { transactions, witness }), within_limit(weight + proof)?))
}

fn within_limit(weight: Weight) -> Result<Weight, DecodeError> {
    if weight > MAX_ITEM_WEIGHT {
        return Err(codec::invalid(format!("the bundle weighs over {}", MAX_ITEM_WEIGHT.0)).into());
    }
    Ok(weight)
}
