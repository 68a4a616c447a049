//! The votes so far for one proposal.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::Value;

use super::{ALREADY_VOTED, NOT_A_VALIDATOR, Proposal};
use crate::limits::MAX_VALIDATORS;
use crate::modules::read_record;
use crate::{Address, Failure, Rules, Validator};

/// A proposal and who has voted for it. It has a meaning only with the rules of its version of the set.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Ballot {
    /// What is voted on.
    pub proposal: Proposal,
    /// One bit for each place in the set.
    votes: [u8; MAX_VALIDATORS.div_ceil(8)],
}

/// How much power is behind a proposal. It is a vote's output in the receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Tally {
    /// The power of those who have voted.
    pub power: u64,
    /// The least power that is over two thirds of all.
    pub needed: u64,
}

impl Tally {
    /// Whether the proposal has passed.
    pub fn has_passed(&self) -> bool {
        self.power >= self.needed
    }
}

impl Ballot {
    pub(super) fn new(proposal: Proposal) -> Self {
        Self { proposal, votes: Default::default() }
    }

    /// The ballot that a value of this module stands for.
    pub fn of_value(value: &Value) -> Option<Self> {
        read_record(value)
    }

    /// The validators who have voted.
    pub fn voters<'a>(&self, rules: &'a Rules) -> Vec<&'a Validator> {
        let has_voted =
            |place: usize| self.votes.get(place / 8).is_some_and(|byte| byte >> (place % 8) & 1 == 1);
        let places = rules.validators.iter().enumerate();
        places.filter(|(place, _)| has_voted(*place)).map(|(_, validator)| validator).collect()
    }

    /// Where the proposal stands.
    pub fn tally(&self, rules: &Rules) -> Tally {
        let power =
            self.voters(rules).iter().fold(0u64, |sum, validator| sum.saturating_add(validator.power));
        Tally { power, needed: rules.total_power().saturating_mul(2) / 3 + 1 }
    }

    /// Counts every validator that `voter` speaks for.
    pub(super) fn cast(&mut self, rules: &Rules, voter: &Address) -> Result<(), Failure> {
        let mut result = Err(NOT_A_VALIDATOR);
        for (place, _) in rules.validators.iter().enumerate().filter(|(_, member)| member.voter == *voter) {
            let (byte, bit) = (self.votes.get_mut(place / 8).ok_or(NOT_A_VALIDATOR)?, 1 << (place % 8));
            result = if *byte & bit == 0 { Ok(()) } else { Err(ALREADY_VOTED) };
            *byte |= bit;
        }
        result
    }
}
