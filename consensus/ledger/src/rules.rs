//! What validators hold outside the dictionary, and may change by a module's action.

use std::collections::BTreeMap;

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};
use tamandua_primitives::{Hash, PublicKey, Signature, codec};

use crate::limits::{MAX_TOTAL_POWER, MAX_VALIDATORS};
use crate::{Address, FeePrice, Upgrade, blob_hash};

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

/// The validator set, the price of weight and the next upgrade.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Rules {
    /// The validators, in order of consensus key.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_VALIDATORS>")]
    pub validators: Vec<Validator>,
    /// The price that the next block's fees must meet.
    pub fee_price: FeePrice,
    /// The version of the set: how many proposals have passed. A vote counts under one version only.
    pub set_version: u64,
    /// The upgrade that has been voted for, until its height comes.
    pub upgrade: Option<Upgrade>,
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
    /// Nobody could sign with a consensus key, or anybody could.
    #[error("the consensus key {0} is not a usable Ed25519 key")]
    Key(PublicKey),
    /// A power is zero, or their sum is too large.
    #[error("each validator needs some power, and at most {MAX_TOTAL_POWER} in all")]
    Power,
    /// Blocks would be free to fill.
    #[error("the fee price must be above zero")]
    Price,
}

impl Rules {
    /// Checks and gathers rules.
    pub fn new(validators: Vec<Validator>, fee_price: FeePrice) -> Result<Self, InvalidRules> {
        let rules = Self { validators, fee_price, set_version: 0, upgrade: None }.checked()?;
        rules.validators.iter().try_for_each(|validator| check_consensus_key(validator.consensus_key))?;
        Ok(rules)
    }

    /// Orders the validators, and makes every check that needs no cryptography.
    pub(crate) fn checked(mut self) -> Result<Self, InvalidRules> {
        let validators = &mut self.validators;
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
        if self.fee_price.0 == 0 {
            return Err(InvalidRules::Price);
        }
        Ok(self)
    }

    /// The power of all validators.
    pub(crate) fn total_power(&self) -> u64 {
        self.validators.iter().fold(0, |sum, validator| sum.saturating_add(validator.power))
    }

    /// Each consensus key with its power.
    pub fn powers(&self) -> Vec<(PublicKey, u64)> {
        self.validators.iter().map(|validator| (validator.consensus_key, validator.power)).collect()
    }

    /// The one net update from `before` to these rules: each key at most once, zero for a removal. Anything
    /// else, such as removing a key that was added in the same block, would halt CometBFT for good.
    #[doc(hidden)]
    pub fn updates_since(&self, before: &Self) -> Vec<(PublicKey, u64)> {
        let old: BTreeMap<_, _> = before.powers().into_iter().collect();
        let mut updates: BTreeMap<_, _> = old.keys().map(|key| (*key, 0)).collect();
        updates.extend(self.powers());
        updates.into_iter().filter(|(key, power)| old.get(key) != Some(power)).collect()
    }

    /// Their name in a [`Summary`](crate::Summary). It is a blob's, since archives keep past rules as blobs.
    pub fn hash(&self) -> Hash {
        blob_hash(&codec::encode(self))
    }
}

/// CometBFT takes any 32 bytes, and would then wait for votes that cannot come, or count forged ones.
pub(crate) fn check_consensus_key(key: PublicKey) -> Result<(), InvalidRules> {
    // Under ZIP-215 the identity and a zero scalar are a signature of exactly the keys of small order.
    let trivial = Signature(std::array::from_fn(|place| u8::from(place == 0)));
    let is_point = ed25519_zebra::VerificationKey::try_from(key.0).is_ok();
    if is_point && !key.verify(&[], &trivial) { Ok(()) } else { Err(InvalidRules::Key(key)) }
}
