//! What voters ask for.

use tamandua_ledger::modules::validators::{BallotId, Proposal};
use tamandua_ledger::{Address, FeePrice, Height, Upgrade, Validator};
use tamandua_primitives::PublicKey;

use super::rules::{Assembly, MAX_POWER, MAX_PRICE};
use crate::cast::{self, NOTARIES};
use crate::dice::Dice;

/// No run gets there, so no upgrade to a version that this build lacks stops one.
const FAR: Height = Height(1_000_000);
/// A point of small order, for which anybody can sign.
pub(super) const WEAK_KEY: PublicKey = PublicKey([0; 32]);

/// A version of the set and a proposal. An open ballot mostly comes first, so that some pass.
pub(super) fn vote(dice: &mut Dice, assembly: &Assembly, voter: &Address, next: Height) -> (u64, Proposal) {
    let is_forgetful = dice.chance(20);
    let open = assembly.open_ballots().filter(|ballot| is_forgetful || !ballot.voters.contains(voter));
    let open = dice.pick(&Vec::from_iter(open)).filter(|_| dice.chance(90));
    let proposal = match open {
        Some(ballot) => ballot.proposal.clone(),
        None if dice.chance(20) => doubtful(dice, assembly, next),
        None => sound(dice, assembly),
    };
    let version = assembly.set_version;
    (if dice.chance(95) { version } else { dice.one_of([version.saturating_sub(1), version + 1]) }, proposal)
}

/// Mostly closed ballots, and one that never was.
pub(super) fn to_sweep(dice: &mut Dice, assembly: &Assembly) -> Vec<BallotId> {
    let is_careless = dice.chance(25);
    let stored = assembly.ballots.keys().filter_map(BallotId::of_key);
    let swept = stored.filter(|ballot| is_careless || ballot.set_version < assembly.set_version).take(3);
    swept.chain([BallotId { set_version: 0, proposal: Default::default() }]).collect()
}

fn notary(dice: &mut Dice, assembly: &Assembly, is_seated: bool) -> PublicKey {
    let keys = NOTARIES.map(|who| cast::key(who).public_key());
    let keys: Vec<_> = keys.filter(|key| assembly.terms.seats.contains_key(key) == is_seated).collect();
    dice.pick(&keys).unwrap_or(cast::first_validator().consensus_key)
}

/// Powers are small, so that a tally is often at exactly two thirds.
fn newcomer(dice: &mut Dice, assembly: &Assembly) -> Validator {
    let (consensus_key, voter) = (notary(dice, assembly, false), cast::address(cast::one_of_crowd(dice)));
    Validator { consensus_key, voter, power: dice.within(1..=4) }
}

fn sound(dice: &mut Dice, assembly: &Assembly) -> Proposal {
    let (old, new) = (notary(dice, assembly, true), newcomer(dice, assembly));
    match dice.within(1..=12) {
        1..=2 => Proposal::Add(new),
        3..=5 if assembly.terms.seats.len() == 1 => Proposal::Add(new),
        3..=5 => Proposal::Remove(old),
        6..=7 => Proposal::Reweigh(old, new.power),
        8..=9 => {
            Proposal::Replace(old, Validator { consensus_key: dice.one_of([old, new.consensus_key]), ..new })
        }
        10..=11 => Proposal::FeePrice(FeePrice(dice.within(300..=900))),
        _ => {
            Proposal::Upgrade(assembly.terms.upgrade.is_none().then_some(Upgrade { version: 3, height: FAR }))
        }
    }
}

/// One that is refused, or is just within a limit.
fn doubtful(dice: &mut Dice, assembly: &Assembly, next: Height) -> Proposal {
    let (old, new) = (notary(dice, assembly, true), newcomer(dice, assembly));
    let others = assembly.terms.seats.iter().filter(|(key, _)| **key != old).map(|(_, (_, power))| power);
    let most = MAX_POWER - others.sum::<u64>();
    match dice.within(1..=9) {
        1 => Proposal::Add(Validator { consensus_key: old, ..new }),
        2 => {
            let weak = Validator { consensus_key: WEAK_KEY, ..new };
            dice.one_of([Proposal::Add(weak.clone()), Proposal::Replace(old, weak)])
        }
        3 | 4 => Proposal::Remove(dice.one_of([old, new.consensus_key])),
        5 | 6 => Proposal::Reweigh(old, dice.one_of([0, most, most + 1])),
        7 if assembly.version >= 2 => Proposal::FeePrice(FeePrice(dice.one_of([0, 9001, MAX_PRICE + 1]))),
        7 => Proposal::FeePrice(dice.one_of([FeePrice(0), assembly.terms.price])),
        8 => Proposal::Upgrade(Some(Upgrade { version: assembly.version, height: FAR })),
        // One block too soon, at best.
        _ => Proposal::Upgrade(Some(Upgrade { version: 3, height: next.next() })),
    }
}
