//! What validators hold outside the dictionary, and may change by a module's action.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use tamandua_primitives::{Hash, PublicKey, codec};

use crate::limits::{MAX_TOTAL_POWER, MAX_VALIDATORS};
use crate::{Address, FeePrice};

/// A member of the validator set.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Validator {
    /// The key that signs its votes in consensus.
    pub consensus_key: PublicKey,
    /// The account that speaks for it on chain.
    pub voter: Address,
    /// Its voting power.
    pub power: u64,
}

/// The validator set and the price of weight.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Rules {
    /// The validators, in order of consensus key.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_VALIDATORS>")]
    pub validators: Vec<Validator>,
    /// The price that the next block's fees must meet.
    pub fee_price: FeePrice,
}

/// Why a chain could not run under some rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidRules {
    /// There are no validators, or too many.
    #[error("there must be from 1 to {MAX_VALIDATORS} validators")]
    Count,
    /// A consensus key is there twice.
    #[error("the consensus key {0} is listed twice")]
    Repeated(PublicKey),
    /// A power is zero, or their sum is too large.
    #[error("each validator needs some power, and at most {MAX_TOTAL_POWER} in all")]
    Power,
    /// Blocks would be free to fill.
    #[error("the fee price must be above zero")]
    Price,
}

impl Rules {
    /// Checks and gathers rules.
    pub fn new(mut validators: Vec<Validator>, fee_price: FeePrice) -> Result<Self, InvalidRules> {
        validators.sort_by_key(|validator| validator.consensus_key);
        if !(1..=MAX_VALIDATORS).contains(&validators.len()) {
            return Err(InvalidRules::Count);
        }
        if let Some(pair) = validators.windows(2).find(|pair| pair[0].consensus_key == pair[1].consensus_key)
        {
            return Err(InvalidRules::Repeated(pair[0].consensus_key));
        }
        let total: u128 = validators.iter().map(|validator| u128::from(validator.power)).sum();
        if total > MAX_TOTAL_POWER.into() || validators.iter().any(|validator| validator.power == 0) {
            return Err(InvalidRules::Power);
        }
        if fee_price.0 == 0 {
            return Err(InvalidRules::Price);
        }
        Ok(Self { validators, fee_price })
    }

    /// Each consensus key with its power.
    pub fn powers(&self) -> Vec<(PublicKey, u64)> {
        self.validators.iter().map(|validator| (validator.consensus_key, validator.power)).collect()
    }

    /// The one net update from `before` to these rules: each key at most once, zero for a removal. Anything
    /// else, such as removing a key that was added in the same block, would halt CometBFT for good.
    pub fn updates_since(&self, before: &Self) -> Vec<(PublicKey, u64)> {
        let old: BTreeMap<_, _> = before.powers().into_iter().collect();
        let mut updates: BTreeMap<_, _> = old.keys().map(|key| (*key, 0)).collect();
        updates.extend(self.powers());
        updates.into_iter().filter(|(key, power)| old.get(key) != Some(power)).collect()
    }

    pub(crate) fn hash(&self) -> Hash {
        Hash::of("tamandua/rules", self)
    }
}
