//! `prefix ‖ address` holds a vault's [`Record`]. Its money lies where any account's does.

use std::io::{self, Read};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::Key;
use tamandua_primitives::{Hash, PublicKey, codec};

use crate::Address;
use crate::modules::Prefix;

/// The module's byte.
pub const PREFIX: u8 = Prefix::Vault as u8;
/// The most members of a vault.
pub const MAX_MEMBERS: usize = 16;

/// Who may approve, and how many must. A value of this type can always be met.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize)]
pub struct Terms {
    /// In ascending order.
    members: Vec<Address>,
    threshold: u8,
}

/// Why no vault can have some members or threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum InvalidTerms {
    #[error("a vault has from 1 to {MAX_MEMBERS} members, not {0}")]
    Count(usize),
    #[error("the threshold must be from 1 to the number of members, which is {members}, and not {threshold}")]
    Threshold { threshold: usize, members: usize },
    #[error("the member {0} is given twice")]
    Repeated(Address),
    #[error("anyone can sign for the address {0}, so it cannot be a member")]
    Weak(Address),
}

impl Terms {
    /// Any `threshold` of `members`, which may come in any order.
    pub fn new(mut members: Vec<Address>, threshold: usize) -> Result<Self, InvalidTerms> {
        members.sort_unstable();
        if !(1..=MAX_MEMBERS).contains(&members.len()) {
            Err(InvalidTerms::Count(members.len()))
        } else if let Some(pair) = members.windows(2).find(|pair| pair[0] == pair[1]) {
            Err(InvalidTerms::Repeated(pair[0]))
        } else if let Some(weak) = members.iter().find(|member| member.is_weak()) {
            Err(InvalidTerms::Weak(*weak))
        } else if !(1..=members.len()).contains(&threshold) {
            Err(InvalidTerms::Threshold { threshold, members: members.len() })
        } else {
            Ok(Self { members, threshold: threshold as u8 })
        }
    }

    /// The members, in order of key.
    pub fn members(&self) -> &[Address] {
        &self.members
    }

    /// How many of them must approve.
    pub fn threshold(&self) -> usize {
        self.threshold.into()
    }

    /// How many members are among `signers`.
    pub fn count(&self, signers: &[Address]) -> usize {
        self.members.iter().filter(|member| signers.contains(member)).count()
    }
}

impl BorshDeserialize for Terms {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let members = codec::bounded::<_, Address, MAX_MEMBERS>(reader)?;
        if !members.is_sorted() {
            return Err(codec::invalid("a vault's members are not in order"));
        }
        Self::new(members, u8::deserialize_reader(reader)?.into())
            .map_err(|error| codec::invalid(error.to_string()))
    }
}

/// A vault.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Record {
    /// Its present members and threshold.
    pub terms: Terms,
    /// The number that its next proposal must have. It is how many have run.
    pub sequence: u64,
}

/// The address of the vault that `creator` makes with this salt and these first terms. Nobody has its key.
pub fn address(creator: &Address, salt: &[u8; 16], terms: &Terms) -> Address {
    Address(PublicKey(Hash::of("tamandua/vault", &(creator, salt, terms)).0))
}

/// The key of a vault's record.
pub fn record_key(vault: &Address) -> Key {
    Key::join(&[&[PREFIX], &vault.0.0]).expect("33 bytes fit in a key")
}
