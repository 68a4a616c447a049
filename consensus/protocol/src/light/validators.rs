//! A validator set that is safe to count votes against.

use std::{
    collections::BTreeSet,
    io::{self, Read, Write},
};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::limits::MAX_VALIDATORS;
use tamandua_primitives::{PublicKey, codec};
use tendermint::validator::{Info, Set};

use super::MalformedBlock;

/// From 1 to 150 distinct keys with positive powers, whose total CometBFT accepts.
///
/// A header's hash of the set covers keys and powers but not addresses, which is what votes are matched by.
/// So addresses are never read from outside: they are derived here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Validators(Set);

impl Validators {
    /// The set with these members, given in any order.
    pub fn new(members: &[(PublicKey, u64)]) -> Result<Self, MalformedBlock> {
        if !(1..=MAX_VALIDATORS).contains(&members.len()) {
            return Err(MalformedBlock::new(format!("a validator set has 1 to {MAX_VALIDATORS} members")));
        }
        if members.iter().map(|(key, _)| key).collect::<BTreeSet<_>>().len() < members.len() {
            return Err(MalformedBlock::new("a validator is listed twice"));
        }
        let total = members.iter().fold(0u64, |total, (_, power)| total.saturating_add(*power));
        if total > Set::MAX_TOTAL_VOTING_POWER {
            return Err(MalformedBlock::new("the validators' total power is over the limit"));
        }
        let infos = members.iter().map(info).collect::<Option<_>>();
        infos
            .map(Set::without_proposer)
            .map(Self)
            .ok_or_else(|| MalformedBlock::new("a validator has no power"))
    }

    /// Keys and powers, in the order of a commit's signatures.
    pub fn members(&self) -> Vec<(PublicKey, u64)> {
        let key = |info: &Info| info.pub_key.to_bytes().try_into().expect("every key is Ed25519");
        self.0.validators().iter().map(|info| (PublicKey(key(info)), info.power())).collect()
    }

    /// The set in tendermint-rs's form.
    pub fn set(&self) -> &Set {
        &self.0
    }
}

fn info(&(key, power): &(PublicKey, u64)) -> Option<Info> {
    let key = tendermint::PublicKey::from_raw_ed25519(&key.0)?;
    (power > 0).then_some(Info::new(key, power.try_into().ok()?))
}

impl BorshSerialize for Validators {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        self.members().serialize(writer)
    }
}

impl BorshDeserialize for Validators {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let members = codec::bounded::<_, _, MAX_VALIDATORS>(reader)?;
        let validators = Self::new(&members)?;
        if validators.members() != members {
            return Err(codec::invalid("the validators are out of order"));
        }
        Ok(validators)
    }
}
