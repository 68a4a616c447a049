//! Checking one item for a mempool. The dear part needs no ledger, so no block waits for it.

use tamandua_dictionary::{Detached, VerifiedWitness};
use tamandua_primitives::vector::Kzg;

use super::check::{Verified, check_actions};
use super::{CheckedItem, Ledger, Rejection};
use crate::{Chain, Decoded, Item, Transaction};

/// An item, with all that its check needs of the ledger.
pub struct Check {
    chain: Chain,
    decoded: Decoded,
    /// There are none for a bundle whose signatures and proof are taken on trust.
    commitments: Option<Detached<Kzg>>,
}

impl Ledger {
    /// Begins to check an item for the next block. `is_own` says that this node made it: a bundle's signatures were
    /// then checked as they came, and its proof is the node's own.
    pub fn begin_check(&self, decoded: Decoded, is_own: bool) -> Result<Check, Rejection> {
        let commitments = match &decoded.item {
            Item::Bundle(bundle) if is_own => {
                self.dictionary.check_age(bundle.witness.height()).map(|()| None)
            }
            Item::Bundle(bundle) => self.dictionary.detach_witness(&bundle.witness).map(Some),
            Item::Refill(refill) => self.dictionary.detach_refill(refill).map(Some),
        };
        Ok(Check { chain: self.chain.clone(), commitments: commitments.map_err(Rejection::Age)?, decoded })
    }
}

impl Check {
    /// Makes the check. The proof comes first: anyone can sign, but only a true proof shows that the signers can pay.
    pub fn finish(self) -> Result<CheckedItem, Rejection> {
        let verified = match (&self.decoded.item, &self.commitments) {
            (Item::Refill(refill), commitments) => {
                let commitments = commitments.as_ref().expect("no refill is taken on trust");
                Verified::Refill(commitments.verify_refill(refill).map_err(Rejection::Proof)?)
            }
            (Item::Bundle(bundle), commitments) => {
                let witness = match commitments {
                    None => VerifiedWitness::own(bundle.witness.clone()),
                    Some(commitments) => {
                        commitments.verify_witness(&bundle.witness).map_err(Rejection::Proof)?
                    }
                };
                if commitments.is_some() && !Transaction::are_signed(&self.chain, &bundle.transactions) {
                    return Err(Rejection::Signature);
                }
                Verified::Bundle(witness, check_actions(&self.chain, &Vec::from_iter(&bundle.transactions)))
            }
        };
        Ok(CheckedItem::new(self.decoded, verified))
    }
}
