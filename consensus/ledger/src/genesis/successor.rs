//! A chain that starts with the state of another, which could not go on.
//!
//! It keeps the slots as they lay, so its commitments are those in the old chain's summary, and whoever knows the old
//! app hash can check the genesis without the state. Its own hash is new, so no old signature holds on it.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::Slot;
use tamandua_primitives::{Hash, vector::Point};

use super::{Genesis, GenesisError, GenesisSpec, check_founders, malformed};
use crate::{Height, Rules, Summary, SummaryProof};

/// The last state of the chain that another succeeds.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Predecessor {
    /// The height of its last block that counts.
    pub height: Height,
    /// The app hash after that block.
    pub app_hash: Hash,
    proof: SummaryProof,
    rules: Rules,
}

impl Predecessor {
    #[doc(hidden)]
    pub fn new(height: Height, app_hash: Hash, proof: SummaryProof, rules: Rules) -> Self {
        Self { height, app_hash, proof, rules }
    }

    /// The summary of that block, and the rules after it, if the app hash vouches for them.
    pub fn verify(&self) -> Result<(&Summary, &Rules), GenesisError> {
        let summary = Some(self)
            .filter(|old| old.height.0 < u64::MAX)
            .and_then(|old| old.proof.verify(old.app_hash, old.height));
        let summary =
            summary.filter(|summary| (summary.height(), summary.rules) == (self.height, self.rules.hash()));
        summary
            .map(|summary| (summary, &self.rules))
            .ok_or_else(|| malformed("its predecessor does not match its app hash"))
    }

    /// Sees that `first` has this one's state, and gives it this one's protocol version.
    pub(super) fn bequeath(&self, first: &mut Summary) -> Result<(), GenesisError> {
        let (last, _) = self.verify()?;
        let state = |summary: &Summary| {
            (summary.supply, summary.fee_price, summary.dictionary.size, summary.dictionary.commitments)
        };
        if state(first) != state(last) {
            return Err(malformed("its state is not that of its predecessor"));
        }
        if first.time_ms <= last.time_ms {
            return Err(GenesisError::Params(
                "a successor must start after its predecessor's last block".into(),
            ));
        }
        (first.version, first.chain) =
            (last.version, Hash::of("tamandua/successor", &(first.chain, self.app_hash)));
        Ok(())
    }

    /// One that no ballot of the old chain counts under.
    pub(super) fn next_set_version(&self) -> u64 {
        self.rules.set_version.saturating_add(1)
    }
}

impl Genesis {
    /// The chain that starts with the `commitments` and the `tail` of `predecessor`.
    #[doc(hidden)]
    pub fn successor(
        spec: GenesisSpec,
        predecessor: Predecessor,
        commitments: Vec<Point>,
        tail: Vec<Arc<Slot>>,
    ) -> Result<Self, GenesisError> {
        check_founders(&spec.rules)?;
        let supply = predecessor.verify()?.0.supply;
        Self::assemble(spec, supply, (commitments, tail), Some(predecessor))
    }

    /// The chain whose state this one started with, if there is one.
    pub fn predecessor(&self) -> Option<&Predecessor> {
        self.predecessor.as_ref()
    }
}
