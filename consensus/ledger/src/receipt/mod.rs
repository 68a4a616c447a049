//! The record of an executed transaction. A skipped transaction has none.

mod movements;
mod tree;

use borsh::{BorshDeserialize, BorshSerialize};
pub use movements::Movement;
pub use tree::{AbsenceProof, ReceiptProof, ReceiptTree};

use crate::{Address, Amount, Event, Failure, TxId};

/// What a transaction did. Its fee was paid either way.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Receipt {
    /// The transaction, or what one [carried](crate::modules::carrier).
    pub id: TxId,
    /// Who acted, and paid the fee and whatever was moved.
    pub signer: Address,
    /// What was burned.
    pub fee: Amount,
    /// How the actions fared.
    pub outcome: Outcome,
}

/// How a transaction's actions fared.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Outcome {
    /// Every action took effect.
    Applied {
        /// Each action's output, in its module's encoding.
        outputs: Vec<Vec<u8>>,
        /// What the actions announced, in order.
        events: Vec<Event>,
    },
    /// No action took effect.
    Failed {
        /// The index of the action that failed.
        action: u16,
        /// Why it did.
        failure: Failure,
    },
}
