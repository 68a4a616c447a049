//! A block as a validator receives it, and all that the validator does with it.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tamandua_dictionary::{Access, Changes, Key, KeySet, Mirror, Prover, Refill, Verifier, Witness};
use tamandua_primitives::{codec, vector::Kzg};

use crate::error::{Error, ensure};

const MAX_REFILL_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub(crate) struct Operation {
    pub(super) key: [u8; 32],
    /// The value to put, or `None` to delete the key.
    pub(super) value: Option<u64>,
}

impl Operation {
    pub(super) fn key(&self) -> Key {
        Key::new(&self.key).expect("32 bytes fit a key")
    }
}

pub(crate) fn key_set(operations: &[Operation]) -> KeySet {
    let access = |operation: &Operation| operation.value.map_or(Access::Delete, |_| Access::Write);
    operations.iter().map(|operation| (operation.key(), access(operation))).collect()
}

#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Bundle {
    pub(super) operations: Vec<Operation>,
    pub(super) witness: Vec<u8>,
}

impl Bundle {
    /// All that an archive does for a bundle.
    pub(crate) fn prove(
        prover: &Prover<Kzg>,
        mirror: &Mirror<Kzg>,
        operations: Vec<Operation>,
    ) -> Result<Self, Error> {
        let keys = key_set(&operations);
        Ok(Self { witness: prover.witness(mirror, &keys)?.encode(&keys), operations })
    }

    pub(crate) fn decode(&self) -> Result<Witness, Error> {
        let keys = key_set(&self.operations);
        Ok(Witness::decode(&self.witness, &keys, keys.max_slots())?)
    }
}

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub(crate) struct Block {
    /// Highest bucket first.
    pub(super) refills: Vec<Vec<u8>>,
    pub(super) bundles: Vec<Bundle>,
}

impl Block {
    pub(super) fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.bundles.iter().flat_map(|bundle| &bundle.operations)
    }

    /// Decodes, checks and applies the block in the ledger's order, with nothing cached.
    pub(super) fn apply(&self, verifier: &mut Verifier<Kzg>) -> Result<Arc<Changes>, Error> {
        let (witnesses, refills): (Result<Vec<Witness>, _>, Result<Vec<Refill>, _>) = rayon::join(
            || self.bundles.par_iter().map(Bundle::decode).collect(),
            || self.refills.par_iter().map(|bytes| codec::decode(bytes, MAX_REFILL_BYTES)).collect(),
        );
        let witnesses = verifier.verify_witnesses(&witnesses?.iter().collect::<Vec<_>>())?;
        let refills = verifier.verify_refills(&refills?.iter().collect::<Vec<_>>())?;
        let (result, changes) = verifier.apply_block(|block| {
            for refill in &refills {
                ensure(block.refill(refill)?, "a refill did not apply")?;
            }
            for (bundle, witness) in self.bundles.iter().zip(&witnesses) {
                for operation in &bundle.operations {
                    match operation.value {
                        Some(value) => block.put(&operation.key(), value.into(), witness)?,
                        None => block.delete(&operation.key(), witness)?,
                    }
                }
            }
            Ok(())
        });
        result.map(|()| changes)
    }
}
