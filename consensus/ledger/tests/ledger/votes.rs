//! What validators decide, and who may decide it.

use tamandua_ledger::limits::{MAX_TOTAL_POWER, MAX_VALIDATORS};
use tamandua_ledger::modules::validators::{self, Ballot, Proposal, ballot_key};
use tamandua_ledger::*;
use tamandua_primitives::{PublicKey, codec};

use crate::fixture::*;

const NEXT: u32 = PROTOCOL_VERSION + 1;

/// Validators 1, 2, … with these powers.
pub(crate) fn council(powers: &[u64]) -> Fixture {
    let set = powers.iter().zip(1..).map(|(&power, number)| validator(number, power)).collect();
    Fixture::of(GenesisSpec { rules: Rules::new(set, FeePrice::default()).unwrap(), ..spec("test") })
}

pub(crate) fn action(set_version: u64, proposal: &Proposal) -> Action {
    validators::Action::Vote { set_version, proposal: proposal.clone() }.into()
}

/// Whether the proposal passed, or the code of the failure.
pub(crate) fn result(receipt: Receipt) -> Result<bool, String> {
    match &receipt.outcome {
        Outcome::Applied { .. } => Ok(validators::tally(&receipt).unwrap().has_passed()),
        Outcome::Failed { failure, .. } => Err(failure.code().into()),
    }
}

pub(crate) fn vote(fixture: &mut Fixture, voter: u8, proposal: &Proposal) -> Result<bool, String> {
    result(fixture.run(voter, vec![action(fixture.ledger.rules().set_version, proposal)]))
}

fn public(number: u8) -> PublicKey {
    key(number).public_key()
}

fn cheaper() -> Proposal {
    Proposal::FeePrice(FeePrice(100))
}

pub(crate) fn upgrade(version: u32, height: u64) -> Proposal {
    Proposal::Upgrade(Some(Upgrade { version, height: Height(height) }))
}

#[test]
fn exactly_two_thirds_is_not_enough_and_one_more_is() {
    let mut fixture = council(&[4, 2, 1, 2]);
    assert_eq!([1, 2].map(|voter| vote(&mut fixture, voter, &cheaper())), [Ok(false), Ok(false)]);
    let ballot = Ballot::of_value(&fixture.get(&ballot_key(0, &cheaper())).unwrap()).unwrap();
    let tally = ballot.tally(fixture.ledger.rules());
    assert_eq!((tally.power, tally.needed, fixture.ledger.rules().fee_price), (6, 7, FeePrice::default()));

    assert_eq!(vote(&mut fixture, 3, &cheaper()), Ok(true));
    assert_eq!((fixture.ledger.summary().fee_price, fixture.ledger.rules().set_version), (FeePrice(100), 1));
    assert_eq!(fixture.get(&ballot_key(0, &cheaper())), None);
}

#[test]
fn outsiders_and_second_votes_do_not_count() {
    let mut fixture = council(&[1, 1]);
    assert_eq!(vote(&mut fixture, 9, &cheaper()), Err("not_a_validator".into()));
    assert_eq!(fixture.get(&ballot_key(0, &cheaper())), None);
    assert_eq!(vote(&mut fixture, 1, &cheaper()), Ok(false));
    assert_eq!(vote(&mut fixture, 1, &cheaper()), Err("already_voted".into()));
    assert_eq!(fixture.ledger.rules().set_version, 0);
}

#[test]
fn votes_end_with_their_version_of_the_set() {
    let (mut fixture, removal) = (council(&[1, 1, 1, 1]), Proposal::Remove(public(4)));
    assert_eq!([1, 2].map(|voter| vote(&mut fixture, voter, &cheaper())), [Ok(false), Ok(false)]);
    assert_eq!([1, 2, 3].map(|voter| vote(&mut fixture, voter, &removal))[2], Ok(true));
    for version in [0, 2] {
        assert_eq!(
            result(fixture.run(3, vec![action(version, &cheaper())])),
            Err("stale_set_version".into())
        );
    }
    assert_eq!(vote(&mut fixture, 3, &cheaper()), Ok(false));
    assert_eq!(vote(&mut fixture, 4, &cheaper()), Err("not_a_validator".into()));
}

#[test]
fn proposal_that_would_break_the_chain_fails_at_its_first_vote() {
    let mut fixture = council(&[1]);
    let with_key = |first: u8| {
        let bytes = std::array::from_fn(|place| if place == 0 { first } else { 0 });
        Proposal::Add(Validator { consensus_key: PublicKey(bytes), ..validator(2, 1) })
    };
    for (proposal, code) in [
        (upgrade(2, 2), "height_has_passed"),
        (upgrade(1, 100), "version_not_later"),
        (Proposal::Upgrade(None), "no_change"),
        (Proposal::Remove(public(1)), "too_few_or_too_many_validators"),
        (Proposal::Remove(public(2)), "unknown_validator"),
        (Proposal::Replace(public(2), validator(3, 1)), "unknown_validator"),
        (Proposal::Add(validator(1, 5)), "repeated_consensus_key"),
        (Proposal::Add(validator(2, MAX_TOTAL_POWER)), "power_out_of_range"),
        (Proposal::Reweigh(public(1), 0), "power_out_of_range"),
        (Proposal::FeePrice(FeePrice(0)), "zero_fee_price"),
        // The identity, which anyone can sign for, and a y that is on no point.
        (with_key(1), "unusable_consensus_key"),
        (with_key(2), "unusable_consensus_key"),
    ] {
        assert_eq!(vote(&mut fixture, 1, &proposal), Err(code.into()), "{proposal:?}");
    }
    assert_eq!(fixture.ledger.rules(), &fixture.genesis.snapshot().rules);
}

/// The validator updates of one block in which validator 1 passes each proposal in turn.
fn updates_after(proposals: &[Proposal]) -> Vec<(PublicKey, u64)> {
    let mut fixture = council(&[10]);
    let votes = proposals.iter().zip(0..).map(|(proposal, version)| vec![action(version, proposal)]);
    let bundle = fixture.bundle(&votes.map(|vote| fixture.transaction(1, vote)).collect::<Vec<_>>());
    let checked = fixture.ledger.check_proposal(&[bundle], |_| None).unwrap();
    let executed = fixture.ledger.execute(2_000, &checked);
    assert_eq!(fixture.ledger.rules().set_version, proposals.len() as u64);
    assert_eq!(executed.blobs, [codec::encode(&fixture.genesis.snapshot().rules)]);
    executed.validator_updates
}

#[test]
fn block_of_votes_gives_the_engine_one_net_update() {
    let add = Proposal::Add(validator(2, 1));
    assert_eq!(updates_after(&[add.clone(), Proposal::Remove(public(2))]), []);
    assert_eq!(updates_after(&[add, Proposal::Reweigh(public(2), 3)]), [(public(2), 3)]);
    let mut swap = [(public(1), 0), (public(2), 7)];
    swap.sort();
    assert_eq!(updates_after(&[Proposal::Replace(public(1), validator(2, 7))]), swap);
}

#[test]
fn one_voter_speaks_for_every_place_of_a_full_set() {
    let set =
        (0..MAX_VALIDATORS as u8).map(|n| Validator { voter: address(n % 2), ..validator(n, 1) }).collect();
    let rules = Rules::new(set, FeePrice::default()).unwrap();
    let mut fixture = Fixture::of(GenesisSpec { rules, ..spec("test") });
    let (one_more, swap) =
        (Proposal::Add(validator(200, 1)), Proposal::Replace(public(7), validator(200, 1)));
    assert_eq!(vote(&mut fixture, 0, &one_more), Err("too_few_or_too_many_validators".into()));
    assert_eq!(validators::tally(&fixture.run(0, vec![action(0, &swap)])).unwrap().power, 75);
    assert_eq!(vote(&mut fixture, 1, &swap), Ok(true));
}

#[test]
fn last_vote_passes_with_an_empty_tail() {
    let mut fixture = council(&[1, 1]);
    assert_eq!(vote(&mut fixture, 1, &cheaper()), Ok(false));
    for payer in [10, 11] {
        fixture.run(payer, vec![modules::bank::Action::TransferAll { to: address(1) }.into()]);
    }
    assert_eq!(vote(&mut fixture, 2, &cheaper()), Ok(true));
    assert!(fixture.get(&ballot_key(0, &cheaper())).is_some(), "the tail was not empty");
    assert_eq!(fixture.ledger.rules().fee_price, FeePrice(100));
}

#[test]
fn voted_upgrade_stops_this_build_before_its_height_unless_it_is_called_off() {
    let mut fixture = council(&[1]);
    assert_eq!(vote(&mut fixture, 1, &upgrade(NEXT, 3)), Ok(true));
    assert_eq!(vote(&mut fixture, 1, &Proposal::Upgrade(None)), Ok(true));
    assert_eq!(fixture.ledger.check_version(), Ok(()));

    assert_eq!(vote(&mut fixture, 1, &upgrade(NEXT, 5)), Ok(true));
    assert_eq!(fixture.ledger.check_version(), Ok(()));
    fixture.block(&[]);
    let needed = Err(UpgradeNeeded(Upgrade { version: NEXT, height: Height(5) }));
    assert_eq!((fixture.ledger.height(), fixture.ledger.check_version()), (Height(4), needed));
    assert_eq!(fixture.restore(fixture.snapshot()).unwrap().check_version(), needed);

    // As a build that has the version would go on.
    fixture.block(&[]);
    assert_eq!((fixture.ledger.summary().version, fixture.ledger.rules().upgrade), (NEXT, None));
}
