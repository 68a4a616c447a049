//! What protocol 2 bounds, each beside what protocol 1 still allows, and the block at which one gives way to the other.

use std::time::Duration;

use tamandua_dictionary::Value;
use tamandua_ledger::limits::MAX_FEE_PRICE;
use tamandua_ledger::modules::validators::{self, BallotId, Proposal, ballot_key};
use tamandua_ledger::modules::{bank, kv};
use tamandua_ledger::*;
use tamandua_primitives::{PublicKey, Signature, codec};

use crate::fixture::*;
use crate::votes::{action, council, result, upgrade, vote};

const MALFORMED: u32 = 1;
const BLOCK_FULL: u32 = 2;
const RECORD_BYTES: usize = 5 << 20;
/// The identity, with a zero scalar, is its signature of anything.
const WEAK: Address = Address(PublicKey([0; 32]));

/// Has every validator of `fixture` vote, and leaves it one block before the first of protocol 2.
fn on_the_eve(mut fixture: Fixture) -> Fixture {
    let voters = fixture.ledger.rules().validators.len() as u8;
    let proposal = upgrade(2, u64::from(voters) + 2);
    let passed = (1..=voters).map(|voter| vote(&mut fixture, voter, &proposal)).last();
    assert_eq!((passed, fixture.ledger.protocol().version), (Some(Ok(true)), 1));
    fixture
}

pub(crate) fn upgraded(fixture: Fixture) -> Fixture {
    let mut fixture = on_the_eve(fixture);
    fixture.block(&[]);
    assert_eq!(fixture.ledger.protocol().version, 2);
    fixture
}

/// Large buckets and the lowest price, for thousands of keys.
fn roomy() -> Fixture {
    let params = ChainParams::new(256, TAU, 4, Duration::from_secs(1)).unwrap();
    Fixture::of(GenesisSpec {
        params,
        rules: Rules::new(vec![validator(1, 1)], FeePrice(1)).unwrap(),
        ..spec("test")
    })
}

fn price(price: u64) -> Proposal {
    Proposal::FeePrice(FeePrice(price))
}

fn sweep(ballots: &[(u64, u64)]) -> Vec<Action> {
    let id =
        |&(set_version, fee): &(u64, u64)| BallotId::of_key(&ballot_key(set_version, &price(fee))).unwrap();
    vec![validators::Action::Sweep(ballots.iter().map(id).collect()).into()]
}

#[test]
fn what_was_made_before_the_height_lands_after_it_on_a_ledger_restored_on_either_side() {
    let mut fixture = on_the_eve(council(&[1]));
    let bundles = [2, 3].map(|payer| fixture.bundle(&[fixture.transaction(payer, vec![transfer(99, 7)])]));
    let mut twins = Vec::new();
    for (items, version) in [(&bundles[..1], 1), (&bundles[..], 2), (&[], 2)] {
        twins.push(fixture.restore(fixture.snapshot()).unwrap());
        fixture.block(items);
        assert_eq!(fixture.ledger.summary().version, version);
        for twin in &mut twins {
            let checked = twin.check_proposal(items, |_| None).unwrap();
            twin.execute(2_000, &checked);
            assert_eq!((twin.app_hash(), twin.room()), (fixture.ledger.app_hash(), fixture.ledger.room()));
        }
    }
    assert_eq!(fixture.balance(99), Some(14));
}

#[test]
fn later_action_is_malformed_until_its_version_comes() {
    let mut fixture = on_the_eve(council(&[1]));
    let transaction = fixture.transaction(5, sweep(&[(0, 1)]));
    assert_eq!(
        fixture.ledger.protocol().admits(&transaction),
        Err(Inadmissible::TooNew { needed: 2, version: 1 })
    );
    let item = fixture.bundle(&[transaction]);
    fixture.assert_no_effect(item.clone(), MALFORMED);
    assert_eq!(fixture.block(&[item]).1.len(), 1);
}

#[test]
fn weak_address_is_anybodys_under_protocol_1_and_barred_under_2_whatever_was_cached() {
    let mut fixture = council(&[1]);
    let gift = vec![bank::Action::Transfer { to: WEAK, amount: Amount::TAM }.into()];
    let theft = |fixture: &Fixture| {
        let body = Body { signer: WEAK, ..fixture.body(8, vec![transfer(9, 5)]) };
        fixture.bundle(&[Transaction::new(
            body,
            Signature(std::array::from_fn(|place| u8::from(place == 0))),
        )
        .unwrap()])
    };
    let both =
        [fixture.transaction(5, gift.clone()), fixture.transaction(1, vec![action(0, &upgrade(2, 3))])];
    fixture.block(&[fixture.bundle(&both)]);
    let later = theft(&fixture);
    let cached = fixture.ledger.check_proposal(&[&later], |_| None).unwrap().pop();
    fixture.block(&[theft(&fixture)]);
    assert_eq!(fixture.balance(9), Some(START.0 + 5));

    let verdict = fixture.ledger.check_proposal(&[&later], |_| cached.clone());
    assert_eq!(verdict.err().map(|rejection| rejection.code()), Some(MALFORMED));
    let seat = vec![action(1, &Proposal::Add(Validator { voter: WEAK, ..validator(2, 1) }))];
    for actions in [gift, seat] {
        fixture.assert_no_effect(fixture.bundle(&[fixture.transaction(1, actions)]), MALFORMED);
    }
}

#[test]
fn new_genesis_has_no_weak_account_or_voter_and_no_price_that_nobody_can_pay() {
    let refusal = |voter, fee_price, account| {
        let rules = Rules::new(vec![Validator { voter, ..validator(1, 1) }], fee_price).unwrap();
        Genesis::new(GenesisSpec { rules, ..spec("test") }, [(account, START)]).err()
    };
    let weak = Some(GenesisError::Inadmissible(Inadmissible::WeakAddress(WEAK)));
    assert_eq!(refusal(address(1), MAX_FEE_PRICE, address(1)), None);
    assert_eq!(
        [refusal(WEAK, MAX_FEE_PRICE, address(1)), refusal(address(1), MAX_FEE_PRICE, WEAK)],
        [weak.clone(), weak]
    );
    assert!(matches!(
        refusal(address(1), FeePrice(MAX_FEE_PRICE.0 + 1), address(1)),
        Some(GenesisError::Params(_))
    ));
}

#[test]
fn price_rises_tenfold_at_most_and_never_past_the_ceiling_but_may_always_fall() {
    assert_eq!(vote(&mut council(&[1]), 1, &price(u64::MAX)), Ok(true));
    let mut fixture = upgraded(council(&[1]));
    let too_high = Err("price_too_high".to_owned());
    for (next, expected) in [(6221, &too_high), (6220, &Ok(true)), (1, &Ok(true))] {
        assert_eq!(&vote(&mut fixture, 1, &price(next)), expected);
    }
    let outcome = |from, to| {
        let rules = Rules::new(vec![validator(1, 1)], FeePrice(from)).unwrap();
        price(to).outcome(&rules, 2, Height(9)).is_ok()
    };
    let most = MAX_FEE_PRICE.0;
    assert_eq!(
        [outcome(most - 1, most), outcome(most, most + 1), outcome(5 * most, 4 * most)],
        [true, false, true]
    );
}

#[test]
fn voter_opens_only_so_many_ballots_and_anyone_sweeps_them_once_they_close() {
    let mut fixture = upgraded(council(&[1, 1]));
    let flood = (100..132).map(|fee| action(1, &price(fee))).collect();
    assert_eq!(result(fixture.run(1, flood)), Ok(false));
    assert_eq!(vote(&mut fixture, 1, &price(132)), Err("too_many_ballots".into()));
    assert_eq!(result(fixture.run(9, sweep(&[(1, 100)]))), Err("ballot_still_open".into()));
    // It can still join another's, and a new version of the set starts the count again.
    assert_eq!([2, 1].map(|voter| vote(&mut fixture, voter, &price(600))), [Ok(false), Ok(true)]);
    assert_eq!(vote(&mut fixture, 1, &price(132)), Ok(false));

    assert!(matches!(
        fixture.run(9, sweep(&[(1, 100), (1, 101), (1, 999)])).outcome,
        Outcome::Applied { .. }
    ));
    assert_eq!(
        [100, 101, 102].map(|fee| fixture.get(&ballot_key(1, &price(fee))).is_some()),
        [false, false, true]
    );
}

#[test]
fn vote_whose_witness_lacks_the_voters_count_is_skipped_and_pays_nothing() {
    let mut fixture = upgraded(council(&[1, 1]));
    fixture.run(2, vec![action(1, &price(100)), action(1, &price(101))]);
    fixture.run(1, vec![action(1, &price(102))]);
    (0..TAU).for_each(|_| drop(fixture.block(&[])));
    let transactions = [fixture.transaction(1, vec![action(1, &price(103))])];
    let as_before = fixture.bundle_offering(&transactions, &Bundle::keys(&transactions));
    fixture.assert_no_effect(Item::Bundle(as_before).encode(), 0);
    assert_eq!(fixture.block(&[fixture.bundle(&transactions)]).1.len(), 1);
}

#[test]
fn each_proof_costs_the_time_of_checking_it_alone() {
    for (fixture, fits) in [(council(&[1]), 1000), (upgraded(council(&[1])), 381)] {
        let items = vec![fixture.bundle(&[fixture.transaction(2, vec![transfer(3, 1)])]); 1000];
        let cached = fixture.ledger.check_proposal(&items[..1], |_| None).unwrap().pop();
        let verdicts = fixture.ledger.check_block(&items, |_| cached.clone());
        let accepted = verdicts.iter().flatten().count();
        assert!(accepted.abs_diff(fits) < 10, "{accepted}");
        assert!(
            verdicts[accepted..]
                .iter()
                .all(|verdict| verdict.as_ref().is_err_and(|why| why.code() == BLOCK_FULL))
        );
    }
}

/// The most bytes in any record, while 5,600 large values are put and then a small one beside each.
fn largest_record(mut fixture: Fixture) -> usize {
    let bundles = |fixture: &Fixture, suffix: &str, value: &[u8]| {
        let put = |number: u32| {
            kv::Action::Put(name(&format!("{number:04}{suffix}")), Value::new(value).unwrap()).into()
        };
        let of = |part: u32| fixture.transaction(2, (350 * part..350 * (part + 1)).map(put).collect());
        Vec::from_iter((0..16).map(|part| fixture.bundle(&[of(part)])))
    };
    // The small ones' witnesses are from before the large ones came, so nothing in them shows what they will write.
    let (large, small) = (bundles(&fixture, "", &[7; 1024]), bundles(&fixture, "+", &[]));
    let mut largest = 0;
    for items in [large, small] {
        let mut landed = 0;
        while landed < items.len() {
            landed += fixture.block(&items[landed..]).1.len();
            let record = fixture.window.back().unwrap();
            assert!(!record.receipts.is_empty());
            largest = largest.max(codec::encoded_len(&(&record.changes, &record.receipts)));
        }
    }
    largest
}

#[test]
fn block_stops_writing_at_its_limit_and_what_it_skipped_lands_later() {
    assert!(largest_record(roomy()) > RECORD_BYTES);
    assert!((RECORD_BYTES * 3 / 4..RECORD_BYTES).contains(&largest_record(upgraded(roomy()))));
}
