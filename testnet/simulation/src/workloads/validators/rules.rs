//! The rules of voting, restated.

use std::collections::{BTreeMap, BTreeSet};

use tamandua_dictionary::Key;
use tamandua_ledger::modules::validators::{BallotId, Proposal, ballot_key};
use tamandua_ledger::{Address, Failure, FeePrice, Height, Upgrade, Validator};
use tamandua_primitives::{PublicKey, codec};

use crate::cast;
use crate::workloads::model::{failure, require};

pub(super) const MAX_POWER: u64 = (1 << 60) - 1;
pub(super) const MAX_PRICE: u64 = 1_000_000;

/// What votes decide.
#[derive(Clone, PartialEq)]
pub(super) struct Terms {
    /// Each consensus key's voter and power.
    pub(super) seats: BTreeMap<PublicKey, (Address, u64)>,
    pub(super) price: FeePrice,
    pub(super) upgrade: Option<Upgrade>,
}

impl Terms {
    fn unseat(&mut self, key: &PublicKey) -> Result<(Address, u64), Failure> {
        self.seats.remove(key).ok_or_else(|| failure("unknown_validator"))
    }

    fn seat(&mut self, new: &Validator) -> Result<(), Failure> {
        let old = self.seats.insert(new.consensus_key, (new.voter, new.power));
        require(old.is_none(), "repeated_consensus_key")
    }

    fn after(&self, proposal: &Proposal, version: u32, height: Height) -> Result<Self, Failure> {
        let mut next = self.clone();
        match proposal {
            Proposal::Add(new) => next.seat(new)?,
            Proposal::Remove(key) => drop(next.unseat(key)?),
            Proposal::Reweigh(key, power) => {
                let (voter, _) = next.unseat(key)?;
                next.seats.insert(*key, (voter, *power));
            }
            Proposal::Replace(key, new) => next.unseat(key).and_then(|_| next.seat(new))?,
            Proposal::FeePrice(price) => {
                let is_modest = price.0 <= self.price.0 || price.0 <= MAX_PRICE.min(10 * self.price.0);
                require(version == 1 || is_modest, "price_too_high")?;
                next.price = *price;
            }
            Proposal::Upgrade(upgrade) => {
                require(upgrade.is_none_or(|upgrade| upgrade.version > version), "version_not_later")?;
                require(upgrade.is_none_or(|upgrade| upgrade.height.0 >= height.0 + 2), "height_has_passed")?;
                next.upgrade = *upgrade;
            }
            _ => unreachable!("no other kind is sent"),
        }
        require(!next.seats.is_empty(), "too_few_or_too_many_validators")?;
        let has_powers = next.seats.values().all(|(_, power)| *power > 0);
        require(has_powers && next.total_power() <= MAX_POWER, "power_out_of_range")?;
        require(next.price.0 > 0, "zero_fee_price")?;
        require(next != *self, "no_change").map(|()| next)
    }

    fn total_power(&self) -> u64 {
        self.seats.values().map(|(_, power)| power).sum()
    }
}

#[derive(Clone)]
pub(super) struct Ballot {
    pub(super) set_version: u64,
    pub(super) proposal: Proposal,
    pub(super) voters: BTreeSet<Address>,
    /// One bit for each seat of its version of the set, in order of key.
    bits: u8,
}

impl Ballot {
    pub(super) fn encode(&self) -> Vec<u8> {
        codec::encode(&(&self.proposal, self.bits, [0u8; 18]))
    }
}

#[derive(Clone)]
pub(super) struct Assembly {
    pub(super) terms: Terms,
    pub(super) set_version: u64,
    /// That of the protocol.
    pub(super) version: u32,
    /// From protocol 2 on, the last version of the set that each voter opened ballots under, and how many.
    opened: BTreeMap<Address, (u64, u8)>,
    /// Those that never passed stay until they are swept.
    pub(super) ballots: BTreeMap<Key, Ballot>,
    /// The ballots that passed in this block, which go at its end.
    pub(super) passed: Vec<Key>,
}

impl Assembly {
    pub(super) fn new() -> Self {
        let Validator { consensus_key, voter, power } = cast::first_validator();
        let seats = [(consensus_key, (voter, power))].into();
        let terms = Terms { seats, price: FeePrice::default(), upgrade: None };
        Self {
            terms,
            set_version: 0,
            version: 1,
            opened: BTreeMap::new(),
            ballots: BTreeMap::new(),
            passed: Vec::new(),
        }
    }

    pub(super) fn version_at(&self, height: Height) -> u32 {
        self.terms
            .upgrade
            .filter(|upgrade| upgrade.height <= height)
            .map_or(self.version, |upgrade| upgrade.version)
    }

    /// Comes before anything else in the block of `height`.
    pub(super) fn arrive(&mut self, height: Height) {
        self.version = self.version_at(height);
        self.terms.upgrade.take_if(|upgrade| upgrade.height <= height);
    }

    pub(super) fn sweep(&mut self, ballots: &[BallotId]) -> Result<Vec<u8>, Failure> {
        for ballot in ballots {
            require(ballot.set_version < self.set_version, "ballot_still_open")?;
            self.ballots.remove(&ballot.key());
        }
        Ok(Vec::new())
    }

    /// Every entry that the module has in the dictionary.
    pub(super) fn entries(&self) -> impl Iterator<Item = (Key, Vec<u8>)> {
        let key = |voter: &Address| Key::join(&[&[3], &[0xff; 8], &voter.0.0]).expect("it fits");
        let counts = self.opened.iter().map(move |(voter, count)| (key(voter), codec::encode(count)));
        self.ballots.iter().map(|(key, ballot)| (key.clone(), ballot.encode())).chain(counts)
    }

    pub(super) fn open_ballots(&self) -> impl Iterator<Item = &Ballot> {
        self.ballots.values().filter(|ballot| ballot.set_version == self.set_version)
    }

    pub(super) fn vote(
        &mut self,
        voter: &Address,
        set_version: u64,
        proposal: &Proposal,
        height: Height,
    ) -> Result<Vec<u8>, Failure> {
        require(set_version == self.set_version, "stale_set_version")?;
        require(self.terms.seats.values().any(|(own, _)| own == voter), "not_a_validator")?;
        let key = ballot_key(set_version, proposal);
        let mut voters = self.ballots.get(&key).map(|ballot| ballot.voters.clone()).unwrap_or_default();
        require(voters.insert(*voter), "already_voted")?;
        let next = self.terms.after(proposal, self.version, height)?;

        let ayes = self.terms.seats.values().enumerate().filter(|(_, (own, _))| voters.contains(own));
        let (bits, power) = ayes.fold((0, 0), |(bits, sum), (place, seat)| (bits | 1 << place, sum + seat.1));
        let total = self.terms.total_power();
        if 3 * power > 2 * total {
            (self.terms, self.set_version) = (next, set_version + 1);
            self.passed.push(key);
        } else {
            if self.version >= 2 && voters.len() == 1 {
                let count = self.opened.entry(*voter).or_default();
                *count = (set_version, if count.0 == set_version { count.1 + 1 } else { 1 });
                require(count.1 <= 32, "too_many_ballots")?;
            }
            self.ballots.insert(key, Ballot { set_version, proposal: proposal.clone(), voters, bits });
        }
        // To block a proposal takes a third of the power.
        Ok(codec::encode(&(power, total - total.div_ceil(3) + 1)))
    }

    /// The rules, as a summary hashes them.
    pub(super) fn encode(&self) -> Vec<u8> {
        let Terms { seats, price, upgrade } = &self.terms;
        codec::encode(&(Vec::from_iter(seats), price, self.set_version, upgrade))
    }
}
