//! Blocks whose items must change nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tamandua_dictionary::{Access, Key, Placed, Slot, SlotIndex, Witness, WitnessProof};
use tamandua_ledger::modules::{bank, kv};
use tamandua_ledger::*;
use tamandua_primitives::vector::{Commitment, Point};

use crate::fixture::*;

const SKIPPED: u32 = 0;
const MALFORMED: u32 = 1;
const BLOCK_FULL: u32 = 2;
const AGE: u32 = 3;
const SIGNATURE: u32 = 4;
const PROOF: u32 = 5;

fn payment(fixture: &Fixture) -> [Transaction; 1] {
    [fixture.transaction(1, vec![transfer(2, 5)])]
}

fn with_witness(fixture: &Fixture, alter: impl Fn(&Witness) -> Witness) -> Vec<u8> {
    let transactions = payment(fixture);
    let honest = fixture.bundle_offering(&transactions, &Bundle::keys(&transactions));
    Item::Bundle(Bundle { witness: alter(&honest.witness), ..honest }).encode()
}

#[test]
fn forged_balance_false_absence_and_wrong_index_change_nothing() {
    let mut fixture = Fixture::new();
    let alterations: [fn(&mut Placed); 3] = [
        |placed| Arc::make_mut(&mut placed.slot).value = u64::MAX.into(),
        |placed| Arc::make_mut(&mut placed.slot).next = None,
        |placed| placed.index = SlotIndex(placed.index.0 ^ 1),
    ];
    for alter in alterations {
        let forged = with_witness(&fixture, |honest| {
            let mut slots = honest.slots().to_vec();
            alter(&mut slots[0]);
            Witness::new(honest.height(), slots, honest.proof().clone()).unwrap()
        });
        fixture.assert_no_effect(forged, PROOF);
    }
}

#[test]
fn point_outside_the_subgroup_changes_nothing() {
    let with_x = |x: u8| Point([&[0x80][..], &[0; 46], &[x]].concat().try_into().unwrap());
    let point = (1..).map(with_x).find(|point| Commitment::from_trusted_point(point).is_ok()).unwrap();
    assert!(Commitment::from_point(&point).is_err());
    let mut fixture = Fixture::new();
    let proof = WitnessProof::Aggregate(vec![point; 2]);
    let forged = with_witness(&fixture, |honest| {
        Witness::new(honest.height(), honest.slots().to_vec(), proof.clone()).unwrap()
    });
    fixture.assert_no_effect(forged, PROOF);
}

#[test]
fn witness_that_is_too_old_or_from_the_future_changes_nothing() {
    let mut fixture = Fixture::new();
    let early =
        with_witness(&fixture, |w| Witness::new(Height(1), w.slots().to_vec(), w.proof().clone()).unwrap());
    let body = Body { first: Height(TAU), last: Height(TAU + 2), ..fixture.body(1, vec![transfer(2, 5)]) };
    let old = fixture.bundle(&[fixture.sign(1, body)]);
    let cached = fixture.ledger.check_proposal(&[&old], |_| None).unwrap().pop();
    fixture.assert_no_effect(early, AGE);
    (1..TAU).for_each(|_| drop(fixture.block(&[])));
    assert_eq!(fixture.ledger.check_proposal(&[&old], |_| cached.clone()).err().map(|r| r.code()), Some(AGE));
    fixture.assert_no_effect(old, AGE);
}

#[test]
fn replay_changes_nothing_at_any_height_even_after_a_restart() {
    let mut fixture = Fixture::new();
    let [transaction] = payment(&fixture);
    let twice = fixture.bundle(&[transaction.clone(), transaction.clone()]);
    assert_eq!(fixture.block(&[twice.clone(), twice]).1.len(), 1);
    for _ in 0..2 * TAU {
        fixture.ledger = fixture.restore(fixture.snapshot()).unwrap();
        fixture.assert_no_effect(fixture.bundle(std::slice::from_ref(&transaction)), SKIPPED);
    }
    assert_eq!(fixture.balance(2), Some(START.0 + 5));
}

#[test]
fn known_body_with_a_bad_signature_changes_nothing_and_does_not_block_the_real_one() {
    let mut fixture = Fixture::new();
    let [real] = payment(&fixture);
    let forged = Transaction::new(real.body().clone(), key(2).sign(b"something else")).unwrap();
    assert_eq!(forged.id(), real.id());
    fixture.assert_no_effect(fixture.bundle(&[forged]), SIGNATURE);
    assert_eq!(fixture.block(&[fixture.bundle(&[real])]).1.len(), 1);
}

#[test]
fn another_chains_transaction_changes_nothing() {
    let mut fixture = Fixture::new();
    fixture.assert_no_effect(fixture.bundle(&payment(&Fixture::named("other"))), SIGNATURE);
}

#[test]
fn bundle_with_a_slot_left_out_changes_nothing_and_its_transaction_lands_later() {
    let mut fixture = Fixture::new();
    let transactions = [fixture.transaction(funded()[10], vec![transfer(funded()[20], 5)])];
    let [payer, payee] = [10, 20].map(|place| bank::account_key(&address(funded()[place])));
    let offers = [
        vec![(payer.clone(), Access::Delete)],
        vec![(payee.clone(), Access::Write)],
        vec![(payer, Access::Write), (payee, Access::Write)],
        vec![],
    ];
    for offer in offers {
        let stripped = fixture.bundle_offering(&transactions, &offer.into_iter().collect());
        assert_eq!(fixture.ledger.standing(&transactions[0], &stripped.witness), Err(Skip::MissingSlot));
        fixture.assert_no_effect(Item::Bundle(stripped).encode(), SKIPPED);
    }
    assert_eq!(fixture.block(&[fixture.bundle(&transactions)]).1.len(), 1);
}

#[test]
fn transaction_outside_its_terms_is_skipped_for_free() {
    let mut fixture = Fixture::new();
    let least = fixture.body(1, vec![transfer(2, 5)]).fee;
    type Alteration = fn(&mut Body);
    let cases: [(u8, Alteration, Skip); 6] = [
        (1, |body| (body.first, body.last) = (Height(0), Height(0)), Skip::Late(Height(0))),
        (1, |body| (body.first, body.last) = (Height(9), Height(9)), Skip::Early(Height(9))),
        (1, |body| body.last = body.last.next(), Skip::RangeTooLong(TAU)),
        (1, |body| body.fee.0 -= 1, Skip::FeeTooLow(least)),
        (1, |body| body.fee = Amount::MAX, Skip::CannotPay(START)),
        (99, |_| (), Skip::CannotPay(Amount::ZERO)),
    ];
    for (signer, alter, skip) in cases {
        let mut body = fixture.body(signer, vec![transfer(2, 5)]);
        alter(&mut body);
        let transactions = [fixture.sign(signer, body)];
        let bundle = fixture.bundle_offering(&transactions, &Bundle::keys(&transactions));
        assert_eq!(fixture.ledger.standing(&transactions[0], &bundle.witness), Err(skip));
        fixture.assert_no_effect(Item::Bundle(bundle).encode(), SKIPPED);
    }
}

#[test]
fn bad_item_in_a_decided_block_does_not_stop_the_others() {
    let mut fixture = Fixture::new();
    let foreign = fixture.bundle(&payment(&Fixture::named("other")));
    let items = [
        vec![],
        fixture.bundle(&payment(&fixture)),
        foreign,
        fixture.refill(),
        fixture.bundle(&payment(&fixture)),
    ];
    assert!(fixture.ledger.check_proposal(&items[1..], |_| None).is_err());
    let (codes, receipts) = fixture.block(&items);
    assert_eq!((codes, receipts.len()), (vec![MALFORMED, 0, SIGNATURE, 0, 0], 2));
}

#[test]
fn skipped_transactions_count_towards_the_weight_limit() {
    let mut fixture = Fixture::new();
    let heavy = fixture.transaction(99, vec![kv::Action::Get(name("a")).into(); limits::MAX_ACTIONS]);
    let mut items = vec![fixture.bundle(&vec![heavy; 12]); 3];
    items.push(fixture.bundle(&payment(&fixture)));
    assert_eq!(fixture.ledger.check_proposal(&items, |_| None).err(), Some(Rejection::BlockFull));
    assert_eq!(fixture.block(&items), (vec![0, 0, BLOCK_FULL, BLOCK_FULL], vec![]));
}

#[test]
fn overweight_bundle_is_refused_before_the_rest_of_it_is_read() {
    let fixture = Fixture::new();
    let heavy = fixture.transaction(99, vec![kv::Action::Get(name("a")).into(); limits::MAX_ACTIONS]);
    let bundle = fixture.bundle(&vec![heavy; 30]);
    let error = Item::decode(&bundle[..bundle.len() / 2]).unwrap_err().to_string();
    assert!(error.contains("weighs over"), "{error}");
}

#[test]
fn proposal_is_not_decoded_far_past_its_first_fault() {
    let fixture = Fixture::new();
    let mut items = vec![fixture.bundle(&payment(&fixture)); 1000];
    items[20].pop();
    let looked_at = AtomicUsize::new(0);
    let verdict = fixture.ledger.check_proposal(&items, |_| {
        looked_at.fetch_add(1, Ordering::Relaxed);
        None
    });
    assert_eq!(verdict.err().map(|rejection| rejection.code()), Some(MALFORMED));
    assert!(looked_at.into_inner() < 100);
}

#[test]
fn single_proofs_are_weighed_and_limited() {
    let fixture = Fixture::new();
    let with_singles = |transactions: &[Transaction]| {
        let keys = Bundle::keys(transactions);
        let placed = |(key, _): &(Key, _)| Placed {
            index: SlotIndex(0),
            slot: Arc::new(Slot { key: key.clone(), ..Slot::default() }),
        };
        let proof = WitnessProof::Single(vec![Point([0; 48]); keys.entries().len()]);
        let witness = Witness::new(Height(0), keys.entries().iter().map(placed).collect(), proof).unwrap();
        Item::decode(&Item::Bundle(Bundle { transactions: transactions.to_vec(), witness }).encode())
            .map(|(_, weight)| weight.0)
    };
    let gets = |signer| {
        fixture.transaction(signer, (0..399).map(|n| kv::Action::Get(name(&n.to_string())).into()).collect())
    };
    let [one] = payment(&fixture);
    let weight = with_singles(std::slice::from_ref(&one)).unwrap();
    assert!(one.weight().0 < weight / 2 && weight / 2 <= one.body().weight_with_single_proofs().0);
    assert!(with_singles(&[gets(1), gets(2)]).is_ok());
    assert!(with_singles(&[gets(1), gets(2), gets(3)]).unwrap_err().to_string().contains("single proofs"));
}

#[test]
fn damaged_bundle_is_never_accepted() {
    let fixture = Fixture::new();
    let bytes = fixture.bundle(&payment(&fixture));
    for place in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[place] ^= 1 << (place % 8);
        assert!(fixture.ledger.check_proposal(&[&damaged], |_| None).is_err(), "byte {place}");
        assert!(Item::decode(&bytes[..place]).is_err());
    }
}

#[test]
fn transaction_over_a_limit_cannot_be_signed() {
    let fixture = Fixture::new();
    let sign = |actions| fixture.body(1, actions).sign(fixture.genesis.chain(), &key(1)).err();
    let gets = |count: usize| (0..count).map(|n| kv::Action::Get(name(&n.to_string())).into()).collect();
    assert_eq!(sign(gets(399)), None);
    assert_eq!(sign(gets(400)), Some(InvalidTransaction::Keys(401)));
    assert_eq!(sign(vec![]), Some(InvalidTransaction::Actions(0)));
    let large = vec![kv::Action::Put(name("a"), value(&"x".repeat(1024))).into(); 1024];
    assert!(matches!(sign(large), Some(InvalidTransaction::Bytes(_))));
}
