//! Votes.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key};
use tamandua_primitives::codec;

use super::{Ballot, Proposal, ballot_key};
use crate::modules::{Context, Effects, Failure, Handler, View};
use crate::{Address, Chain, Weight};

/// The signer speaks for no validator.
pub const NOT_A_VALIDATOR: Failure = Failure::new("not_a_validator");
/// The vote is for another version of the set: most likely, a proposal has passed since it was signed.
pub const STALE_SET_VERSION: Failure = Failure::new("stale_set_version");
/// The signer has voted for this proposal under this version of the set.
pub const ALREADY_VOTED: Failure = Failure::new("already_voted");

/// Checking a consensus key, and copying and checking the largest set.
const VOTE: Weight = Weight(2000);

/// A validator's word.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Action {
    /// Votes for a proposal. The first vote opens its ballot.
    Vote {
        /// The [`set_version`](crate::Rules::set_version) that the vote is cast under.
        set_version: u64,
        /// What it is for.
        proposal: Proposal,
    },
}

pub(crate) struct Vote {
    voter: Address,
    key: Key,
    set_version: u64,
    proposal: Proposal,
}

impl Handler for Action {
    type Checked = Vote;

    fn keys(&self, _: &Address) -> Vec<(Key, Access)> {
        let Self::Vote { set_version, proposal } = self;
        vec![(ballot_key(*set_version, proposal), Access::Delete)]
    }

    fn weight(&self) -> Weight {
        VOTE
    }

    fn check(&self, _: &Chain, signer: &Address) -> Result<Vote, Failure> {
        let Self::Vote { set_version, proposal } = self.clone();
        proposal.check_key()?;
        Ok(Vote { voter: *signer, key: ballot_key(set_version, &proposal), set_version, proposal })
    }

    fn apply(vote: &Vote, view: &mut View<'_>, context: &Context<'_>) -> Result<Effects, Failure> {
        let rules = context.rules;
        if vote.set_version != rules.set_version {
            return Err(STALE_SET_VERSION);
        }
        let mut ballot = view.record(&vote.key)?.unwrap_or_else(|| Ballot::new(vote.proposal.clone()));
        ballot.cast(rules, &vote.voter)?;
        // At every vote, so that the first voter learns of a mistake, and not the last.
        let next = vote.proposal.enact(rules, context.version, context.height)?;
        let tally = ballot.tally(rules);
        if tally.has_passed() {
            // With an empty tail the ballot stays, and does no harm: its version of the set is over.
            view.delete(&vote.key).ok();
        } else {
            view.put_record(&vote.key, &ballot)?;
        }
        let rules = tally.has_passed().then_some(next);
        Ok(Effects { output: codec::encode(&tally), rules, ..Effects::default() })
    }
}
