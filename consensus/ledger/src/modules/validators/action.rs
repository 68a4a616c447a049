//! Votes, and the sweeping of closed ballots.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key};
use tamandua_primitives::codec;

use super::keys::voter_key;
use super::{Ballot, BallotId, Proposal, ballot_key};
use crate::limits::MAX_TRANSACTION_KEYS;
use crate::modules::{Context, Effects, Failure, Handler, View};
use crate::{Address, Chain, Protocol, Weight};

/// The signer speaks for no validator.
pub const NOT_A_VALIDATOR: Failure = Failure::new("not_a_validator");
/// The vote is for another version of the set: most likely, a proposal has passed since it was signed.
pub const STALE_SET_VERSION: Failure = Failure::new("stale_set_version");
/// The signer has voted for this proposal under this version of the set.
pub const ALREADY_VOTED: Failure = Failure::new("already_voted");
/// The signer has opened as many ballots as a voter may under one version of the set.
const TOO_MANY_BALLOTS: Failure = Failure::new("too_many_ballots");
/// A sweep names a ballot of the present version of the set, or of a later one.
const STILL_OPEN: Failure = Failure::new("ballot_still_open");

/// The most ballots in a sweep.
pub const MAX_SWEPT: usize = MAX_TRANSACTION_KEYS - 1;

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
    /// Deletes ballots of earlier versions of the set. Anyone may, from protocol 2 on.
    Sweep(#[borsh(deserialize_with = "codec::bounded::<_, _, MAX_SWEPT>")] Vec<BallotId>),
}

pub(crate) enum Checked {
    Vote(Box<Vote>),
    Sweep(Vec<BallotId>),
}

pub(crate) struct Vote {
    voter: Address,
    key: Key,
    set_version: u64,
    proposal: Proposal,
}

impl Handler for Action {
    type Checked = Checked;

    fn keys(&self, _: &Address) -> Vec<(Key, Access)> {
        match self {
            Self::Vote { set_version, proposal } => {
                vec![(ballot_key(*set_version, proposal), Access::Delete)]
            }
            Self::Sweep(ballots) => ballots.iter().map(|ballot| (ballot.key(), Access::Delete)).collect(),
        }
    }

    fn added_key(&self, signer: &Address, protocol: &Protocol) -> Option<(Key, Access)> {
        let is_counted = matches!(self, Self::Vote { .. }) && protocol.ballots_per_voter.is_some();
        is_counted.then(|| (voter_key(signer), Access::Write))
    }

    fn since(&self) -> u32 {
        match self {
            Self::Vote { .. } => 1,
            Self::Sweep(_) => 2,
        }
    }

    fn beneficiary(&self) -> Option<Address> {
        match self {
            Self::Vote { proposal: Proposal::Add(new) | Proposal::Replace(_, new), .. } => Some(new.voter),
            _ => None,
        }
    }

    fn weight(&self) -> Weight {
        if let Self::Vote { .. } = self { VOTE } else { Weight(0) }
    }

    fn check(&self, _: &Chain, signer: &Address) -> Result<Checked, Failure> {
        match self.clone() {
            Self::Vote { set_version, proposal } => {
                proposal.check_key()?;
                let key = ballot_key(set_version, &proposal);
                Ok(Checked::Vote(Box::new(Vote { voter: *signer, key, set_version, proposal })))
            }
            Self::Sweep(ballots) => Ok(Checked::Sweep(ballots)),
        }
    }

    fn apply(checked: &Checked, view: &mut View<'_>, context: &Context<'_>) -> Result<Effects, Failure> {
        match checked {
            Checked::Vote(vote) => vote.apply(view, context),
            Checked::Sweep(ballots) => {
                for ballot in ballots {
                    (ballot.set_version < context.rules.set_version).then_some(()).ok_or(STILL_OPEN)?;
                    view.delete(&ballot.key())?;
                }
                Ok(Effects::default())
            }
        }
    }
}

impl Vote {
    fn apply(&self, view: &mut View<'_>, context: &Context<'_>) -> Result<Effects, Failure> {
        let rules = context.rules;
        if self.set_version != rules.set_version {
            return Err(STALE_SET_VERSION);
        }
        let open: Option<Ballot> = view.record(&self.key)?;
        let (is_first, mut ballot) =
            (open.is_none(), open.unwrap_or_else(|| Ballot::new(self.proposal.clone())));
        ballot.cast(rules, &self.voter)?;
        // At every vote, so that the first voter learns of a mistake, and not the last.
        let next = self.proposal.enact(rules, context.protocol.version, context.height)?;
        let tally = ballot.tally(rules);
        if tally.has_passed() {
            // With an empty tail the ballot stays, and does no harm: its version of the set is over.
            view.delete(&self.key).ok();
        } else {
            if let Some(limit) = context.protocol.ballots_per_voter.filter(|_| is_first) {
                self.count_opening(view, limit)?;
            }
            view.put_record(&self.key, &ballot)?;
        }
        let rules = tally.has_passed().then_some(next);
        Ok(Effects { output: codec::encode(&tally), rules, ..Effects::default() })
    }

    fn count_opening(&self, view: &mut View<'_>, limit: u8) -> Result<(), Failure> {
        let key = voter_key(&self.voter);
        let counted =
            view.record::<(u64, u8)>(&key)?.filter(|(set_version, _)| *set_version == self.set_version);
        let opened = counted.map_or(0, |(_, opened)| opened);
        if opened >= limit {
            return Err(TOO_MANY_BALLOTS);
        }
        view.put_record(&key, &(self.set_version, opened + 1))
    }
}
