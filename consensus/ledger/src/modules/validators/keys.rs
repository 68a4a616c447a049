//! `prefix ‖ set version (big-endian) ‖ hash of the proposal` holds a [`Ballot`](super::Ballot).

use tamandua_dictionary::Key;
use tamandua_primitives::Hash;

use super::Proposal;
use crate::modules::Prefix;

/// The module's byte, which also names it in a query to an archive.
pub const PREFIX: u8 = Prefix::Validators as u8;

/// The start of the keys of all ballots under one version of the set.
pub fn ballots_prefix(set_version: u64) -> Key {
    Key::join(&[&[PREFIX], &set_version.to_be_bytes()]).expect("9 bytes fit in a key")
}

/// The key of one proposal's ballot.
pub fn ballot_key(set_version: u64, proposal: &Proposal) -> Key {
    let hash = Hash::of("tamandua/validators/proposal", proposal);
    Key::join(&[&ballots_prefix(set_version), &hash.0]).expect("41 bytes fit in a key")
}
