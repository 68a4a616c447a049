//! Get, put, delete and assert. A transaction's actions are atomic, so assertions guard the writes beside them.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key, Value};
use tamandua_primitives::codec::{self, DecodeError};

use super::keys::{Name, entry_key};
use crate::modules::{Context, Effects, Failure, Handler, SHORT_RECEIPT_BYTES, View};
use crate::{Address, Chain, Weight};

/// An assertion's condition did not hold.
pub const ASSERTION_FAILED: Failure = Failure::new("assertion_failed");

/// One operation. Only an assertion reaches outside the signer's namespace.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Action {
    /// Copies a value into the receipt: see [`read_output`].
    Get(Name),
    /// Sets a value.
    Put(Name, Value),
    /// Removes a value, if there is one.
    Delete(Name),
    /// Fails the transaction unless an owner's value meets a condition.
    Assert(Address, Name, Condition),
}

/// What an assertion demands.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Condition {
    /// The value is this one.
    Equals(Value),
    /// There is no value.
    Absent,
    /// There is some value.
    Present,
}

impl Action {
    fn key(&self, signer: &Address) -> (Key, Access) {
        match self {
            Self::Get(name) => (entry_key(signer, name), Access::Read),
            Self::Put(name, _) => (entry_key(signer, name), Access::Write),
            Self::Delete(name) => (entry_key(signer, name), Access::Delete),
            Self::Assert(owner, name, _) => (entry_key(owner, name), Access::Read),
        }
    }
}

impl Handler for Action {
    type Checked = (Key, Action);

    fn keys(&self, signer: &Address) -> Vec<(Key, Access)> {
        vec![self.key(signer)]
    }

    fn weight(&self) -> Weight {
        // A get's output may be the largest value, and every node stores it.
        Weight(if matches!(self, Self::Get(_)) { Value::MAX_LEN as u64 } else { 0 })
    }

    /// A get's weight is for its room, not for its time.
    fn cost_ns(&self) -> u64 {
        0
    }

    fn max_receipt_bytes(&self) -> usize {
        SHORT_RECEIPT_BYTES + self.weight().0 as usize
    }

    fn check(&self, _: &Chain, signer: &Address) -> Result<Self::Checked, Failure> {
        Ok((self.key(signer).0, self.clone()))
    }

    fn apply(
        (key, action): &Self::Checked,
        view: &mut View<'_>,
        _: &Context<'_>,
    ) -> Result<Effects, Failure> {
        let mut effects = Effects::default();
        match action {
            Self::Get(_) => effects.output = codec::encode(&view.get(key)?),
            Self::Put(_, value) => view.put(key, value.clone())?,
            Self::Delete(_) => view.delete(key)?,
            Self::Assert(_, _, condition) => {
                let holds = match (condition, view.get(key)?) {
                    (Condition::Equals(expected), found) => found == Some(expected),
                    (Condition::Absent, found) => found.is_none(),
                    (Condition::Present, found) => found.is_some(),
                };
                holds.then_some(()).ok_or(ASSERTION_FAILED)?;
            }
        }
        Ok(effects)
    }
}

/// The value that an [`Action::Get`] saw, from its output in the receipt.
pub fn read_output(output: &[u8]) -> Result<Option<Value>, DecodeError> {
    codec::decode(output, Value::MAX_LEN + 3)
}
