//! What someone signs who leaves the fee to another.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::{Hash, SigningKey};

use super::read_carried;
use crate::{Action, Address, Chain, Height, InvalidTransaction, TxId};

/// A transaction's body with no fee. It takes effect at most once, whoever carries it and however often: validators
/// remember its receipt's id as they do any other, and skip a transaction that carries it again.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Sponsored {
    /// Who acts.
    pub holder: Address,
    /// The first block that may execute it. The sponsor's transaction has the same range.
    pub first: Height,
    /// The last block that may.
    pub last: Height,
    /// Tells apart bodies that are otherwise the same.
    pub salt: [u8; 16],
    /// Any module's, but none that carries others. They apply in order, and all or none.
    #[borsh(deserialize_with = "read_carried")]
    pub actions: Vec<Action>,
}

impl Sponsored {
    /// The id of its receipt.
    pub fn id(&self) -> TxId {
        TxId(Hash::of("tamandua/sponsored", self))
    }

    /// Signs it for one chain, and gives the action that a sponsor sends.
    pub fn sign(self, chain: &Chain, key: &SigningKey) -> Result<Action, InvalidTransaction> {
        if key.public_key() != self.holder.0 {
            return Err(InvalidTransaction::Signer);
        }
        let signature = key.sign(&self.digest(chain).0);
        Ok(super::Action::Sponsored(self.into(), signature).into())
    }

    pub(crate) fn digest(&self, chain: &Chain) -> Hash {
        Hash::of("tamandua/sponsored/signature", &(chain.hash, self.id()))
    }
}
