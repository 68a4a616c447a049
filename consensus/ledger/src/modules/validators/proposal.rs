//! What validators can decide.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::PublicKey;

use crate::rules::check_consensus_key;
use crate::{Failure, FeePrice, Height, InvalidRules, Protocol, Rules, Upgrade, Validator};

/// One change to the [`Rules`]. A validator is named by its consensus key.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Proposal {
    /// Adds a validator.
    Add(Validator),
    /// Removes a validator.
    Remove(PublicKey),
    /// Gives a validator another power.
    Reweigh(PublicKey, u64),
    /// Removes a validator and adds another in one step. They may share the key or the voter.
    Replace(PublicKey, Validator),
    /// Sets the price of weight, from the next block on.
    FeePrice(FeePrice),
    /// Sets the pending upgrade, in place of any other. `None` calls it off.
    Upgrade(Option<Upgrade>),
}

/// Why a proposal cannot apply to some rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidProposal {
    /// It names a validator that is not in the set.
    #[error("no validator has the consensus key {0}")]
    UnknownValidator(PublicKey),
    /// The upgrade is not to a later version.
    #[error("the chain is at protocol version {0}, and an upgrade must be to a later one")]
    OldVersion(u32),
    /// The upgrade's height has come.
    #[error("an upgrade's height must be past {0}")]
    PastHeight(Height),
    /// The rules are so already.
    #[error("it would change nothing")]
    NoChange,
    /// The chain could not run under the result.
    #[error(transparent)]
    Rules(#[from] InvalidRules),
    /// The price would rise so far that voters might be unable to pay for the vote that undoes it.
    #[error("one vote can raise the fee price to {} at most", .0.0)]
    PriceTooHigh(FeePrice),
}

impl From<InvalidProposal> for Failure {
    fn from(error: InvalidProposal) -> Self {
        Self::new(match error {
            InvalidProposal::UnknownValidator(_) => "unknown_validator",
            InvalidProposal::OldVersion(_) => "version_not_later",
            InvalidProposal::PastHeight(_) => "height_has_passed",
            InvalidProposal::NoChange => "no_change",
            InvalidProposal::PriceTooHigh(_) => "price_too_high",
            InvalidProposal::Rules(InvalidRules::Count) => "too_few_or_too_many_validators",
            InvalidProposal::Rules(InvalidRules::Repeated(_)) => "repeated_consensus_key",
            InvalidProposal::Rules(InvalidRules::Key(_)) => "unusable_consensus_key",
            InvalidProposal::Rules(InvalidRules::Power) => "power_out_of_range",
            InvalidProposal::Rules(InvalidRules::Price) => "zero_fee_price",
        })
    }
}

impl Proposal {
    /// The rules that would follow if this passed at `height`, on a chain at protocol `version`.
    pub fn outcome(&self, rules: &Rules, version: u32, height: Height) -> Result<Rules, InvalidProposal> {
        self.check_key()?;
        self.enact(rules, version, height)
    }

    pub(super) fn check_key(&self) -> Result<(), InvalidProposal> {
        match self {
            Self::Add(new) | Self::Replace(_, new) => Ok(check_consensus_key(new.consensus_key)?),
            _ => Ok(()),
        }
    }

    /// [`outcome`](Self::outcome), once the key has been checked.
    pub(super) fn enact(
        &self,
        rules: &Rules,
        version: u32,
        height: Height,
    ) -> Result<Rules, InvalidProposal> {
        let place = |key: &PublicKey| {
            let place = rules.validators.iter().position(|validator| validator.consensus_key == *key);
            place.ok_or(InvalidProposal::UnknownValidator(*key))
        };
        let (mut next, highest) = (rules.clone(), Protocol::of(version).highest_price_after(rules.fee_price));
        match self {
            Self::Add(new) => next.validators.push(new.clone()),
            Self::Remove(key) => drop(next.validators.remove(place(key)?)),
            Self::Reweigh(key, power) => next.validators[place(key)?].power = *power,
            Self::Replace(key, new) => next.validators[place(key)?] = new.clone(),
            Self::FeePrice(price) if price.0 > highest.0 => {
                return Err(InvalidProposal::PriceTooHigh(highest));
            }
            Self::FeePrice(price) => next.fee_price = *price,
            Self::Upgrade(Some(upgrade)) if upgrade.version <= version => {
                return Err(InvalidProposal::OldVersion(version));
            }
            // The next block must still be made: its header is what proves this vote to wallets.
            Self::Upgrade(Some(upgrade)) if upgrade.height <= height.next() => {
                return Err(InvalidProposal::PastHeight(height.next()));
            }
            Self::Upgrade(upgrade) => next.upgrade = *upgrade,
        }
        match next.checked()? {
            next if next == *rules => Err(InvalidProposal::NoChange),
            next => Ok(Rules { set_version: rules.set_version.saturating_add(1), ..next }),
        }
    }
}

/// What it would do, to follow "to".
impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named =
            |new: &Validator| format!("{} (voter {}, power {})", new.consensus_key, new.voter, new.power);
        match self {
            Self::Add(new) => write!(f, "add {}", named(new)),
            Self::Remove(key) => write!(f, "remove {key}"),
            Self::Reweigh(key, power) => write!(f, "give {key} a power of {power}"),
            Self::Replace(key, new) => write!(f, "replace {key} with {}", named(new)),
            Self::FeePrice(price) => write!(f, "set the fee price to {}", price.0),
            Self::Upgrade(Some(Upgrade { version, height })) => {
                write!(f, "move to protocol version {version} at height {height}")
            }
            Self::Upgrade(None) => f.write_str("call off the upgrade"),
        }
    }
}
