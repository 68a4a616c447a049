//! Proof of authority. A [`Proposal`] applies once holders of over two thirds of the power have voted for it.
//!
//! A vote names the version of the set that it is cast under, and every proposal that passes raises that
//! version. So no vote outlives the set that it was counted in, and a late vote cannot reopen what has passed.

mod action;
mod ballot;
mod keys;
mod proposal;

use tamandua_primitives::codec;

pub use self::action::{ALREADY_VOTED, Action, MAX_SWEPT, NOT_A_VALIDATOR, STALE_SET_VERSION};
pub use self::ballot::{Ballot, Tally};
pub use self::keys::{BallotId, PREFIX, ballot_key, ballots_prefix};
pub use self::proposal::{InvalidProposal, Proposal};
use crate::{Outcome, Receipt};

/// Where its proposal stood after a transaction's first action, if that was a vote and it counted.
pub fn tally(receipt: &Receipt) -> Option<Tally> {
    let Outcome::Applied { outputs, .. } = &receipt.outcome else { return None };
    codec::decode(outputs.first()?, size_of::<Tally>()).ok()
}
