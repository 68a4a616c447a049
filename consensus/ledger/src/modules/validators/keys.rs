//! ```text
//! prefix ‖ set version (big-endian) ‖ hash of the proposal    a `Ballot`
//! prefix ‖ eight times 0xff ‖ voter                           the last set version that it opened ballots under,
//!                                                             and how many
//! ```

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::Key;
use tamandua_primitives::Hash;

use super::Proposal;
use crate::Address;
use crate::modules::Prefix;

/// The module's byte, which also names it in a query to an archive.
pub const PREFIX: u8 = Prefix::Validators as u8;

/// No set gets to this version.
const VOTERS: u64 = u64::MAX;

/// Names a ballot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct BallotId {
    /// The version of the set that it was opened under.
    pub set_version: u64,
    /// The hash of its proposal.
    pub proposal: Hash,
}

impl BallotId {
    /// The ballot that `key` holds, if it is a ballot's.
    pub fn of_key(key: &Key) -> Option<Self> {
        let (set_version, proposal) = key.strip_prefix(&[PREFIX])?.split_first_chunk()?;
        let id =
            Self { set_version: u64::from_be_bytes(*set_version), proposal: Hash(proposal.try_into().ok()?) };
        (id.set_version != VOTERS).then_some(id)
    }

    /// Its key.
    pub fn key(&self) -> Key {
        key(self.set_version, &self.proposal.0)
    }
}

/// The start of the keys of all ballots under one version of the set.
pub fn ballots_prefix(set_version: u64) -> Key {
    Key::join(&[&[PREFIX], &set_version.to_be_bytes()]).expect("9 bytes fit in a key")
}

/// The key of one proposal's ballot.
pub fn ballot_key(set_version: u64, proposal: &Proposal) -> Key {
    key(set_version, &Hash::of("tamandua/validators/proposal", proposal).0)
}

pub(super) fn voter_key(voter: &Address) -> Key {
    key(VOTERS, &voter.0.0)
}

fn key(set_version: u64, name: &[u8; 32]) -> Key {
    Key::join(&[&ballots_prefix(set_version), name]).expect("41 bytes fit in a key")
}
