//! What transactions do.

use tamandua_ledger::modules::{bank, kv};
use tamandua_ledger::*;

use crate::fixture::*;

fn failure(receipt: &Receipt) -> Option<(u16, Failure)> {
    match &receipt.outcome {
        Outcome::Applied { .. } => None,
        Outcome::Failed { action, failure } => Some((*action, failure.clone())),
    }
}

fn transfer_all(to: u8) -> Vec<Action> {
    vec![bank::Action::TransferAll { to: address(to) }.into()]
}

#[test]
fn payment_creates_its_payee_and_costs_about_a_thousandth() {
    let mut fixture = Fixture::new();
    let receipt = fixture.run(1, vec![transfer(99, 500)]);
    assert_eq!(bank::payments(&receipt), [(address(99), Amount(500))]);
    assert!((950..=1050).contains(&receipt.fee.0), "{}", receipt.fee);
    assert_eq!((fixture.balance(1), fixture.balance(99)), (Some(START.0 - 500 - receipt.fee.0), Some(500)));
}

#[test]
fn paying_oneself_costs_only_the_fee() {
    let mut fixture = Fixture::new();
    let receipt = fixture.run(1, vec![transfer(1, 500)]);
    assert_eq!(fixture.balance(1), Some(START.0 - receipt.fee.0));
}

#[test]
fn whole_balance_deletes_the_account() {
    let mut fixture = Fixture::new();
    let receipt = fixture.run(1, transfer_all(2));
    assert_eq!((fixture.balance(1), fixture.balance(2)), (None, Some(2 * START.0 - receipt.fee.0)));
    assert_eq!(fixture.ledger.summary().dictionary.size, u64::from(FUNDED));
}

#[test]
fn overspending_and_overflow_move_nothing_but_the_fee() {
    let mut fixture = Fixture::new();
    let attempts = [
        (vec![transfer(99, START.0)], 0, bank::INSUFFICIENT_FUNDS),
        (vec![transfer(2, u64::MAX)], 0, bank::INSUFFICIENT_FUNDS),
        (vec![transfer(2, 5), transfer(99, u64::MAX - 4)], 1, bank::INSUFFICIENT_FUNDS),
        (vec![transfer(99, 0)], 0, bank::ZERO_AMOUNT),
    ];
    for (actions, index, expected) in attempts {
        let before = fixture.balance(1).unwrap();
        let receipt = fixture.run(1, actions);
        assert_eq!(failure(&receipt), Some((index, expected)));
        assert_eq!(
            [1, 2, 99].map(|n| fixture.balance(n)),
            [Some(before - receipt.fee.0), Some(START.0), None]
        );
    }
}

#[test]
fn sends_from_one_key_all_land_from_separate_stale_bundles() {
    let mut fixture = Fixture::new();
    let bundles: Vec<_> =
        (0..6).map(|_| fixture.bundle(&[fixture.transaction(1, vec![transfer(99, 7)])])).collect();
    for pair in bundles.chunks(2) {
        assert_eq!(fixture.block(pair).1.len(), 2);
    }
    assert_eq!(fixture.balance(99), Some(42));
}

#[test]
fn empty_tail_leaves_an_emptied_account_at_zero_and_fails_a_deletion_until_a_refill() {
    let mut fixture = Fixture::new();
    let delete = || vec![kv::Action::Delete(name("note")).into()];
    fixture.run(9, vec![kv::Action::Put(name("note"), value("x")).into()]);
    for payer in 1..=3 {
        assert_eq!(failure(&fixture.run(payer, transfer_all(9))), None);
    }
    assert_eq!([1, 2, 3].map(|n| fixture.balance(n)), [None, None, Some(0)]);
    assert_eq!(failure(&fixture.run(9, delete())), Some((0, Failure::TRY_AGAIN)));

    let (_, receipts) =
        fixture.block(&[fixture.refill(), fixture.bundle(&[fixture.transaction(9, delete())])]);
    assert_eq!(failure(&receipts[0]), None);
    assert_eq!(fixture.get(&kv::entry_key(&address(9), &name("note"))), None);
}

#[test]
fn kv_actions_are_atomic_and_see_each_other() {
    let mut fixture = Fixture::new();
    let put = |key: &str, text: &str| Action::from(kv::Action::Put(name(key), value(text)));
    let assert =
        |owner, key: &str, condition| Action::from(kv::Action::Assert(address(owner), name(key), condition));
    let stored =
        |fixture: &Fixture, owner, key: &str| fixture.get(&kv::entry_key(&address(owner), &name(key)));

    let get = |key: &str| Action::from(kv::Action::Get(name(key)));
    let receipt =
        fixture.run(1, vec![assert(1, "a", kv::Condition::Absent), put("a", "one"), get("a"), get("b")]);
    let Outcome::Applied { outputs, .. } = receipt.outcome else { panic!("{receipt:?}") };
    assert_eq!([2, 3].map(|i| kv::read_output(&outputs[i]).unwrap()), [Some(value("one")), None]);

    for condition in [kv::Condition::Absent, kv::Condition::Equals(value("other"))] {
        let receipt = fixture.run(2, vec![put("a", "two"), assert(1, "a", condition)]);
        assert_eq!((failure(&receipt), stored(&fixture, 2, "a")), (Some((1, kv::ASSERTION_FAILED)), None));
    }
    assert!(failure(&fixture.run(2, vec![assert(2, "a", kv::Condition::Present)])).is_some());
    fixture.run(2, vec![put("a", "two"), assert(1, "a", kv::Condition::Equals(value("one")))]);
    assert_eq!([1, 2].map(|owner| stored(&fixture, owner, "a")), [Some(value("one")), Some(value("two"))]);
}

#[test]
fn thread_count_and_cache_do_not_change_the_app_hash() {
    let app_hash = |threads: usize, use_cache: bool| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut fixture = Fixture::new();
            let payments =
                (0..200).map(|n| fixture.transaction(n % FUNDED, vec![transfer(n / 2, 1 + u64::from(n))]));
            let items: Vec<_> =
                payments.collect::<Vec<_>>().chunks(70).map(|chunk| fixture.bundle(chunk)).collect();
            let first = fixture.ledger.check_proposal(&items[..1], |_| None).unwrap().remove(0);
            let checked = fixture
                .ledger
                .check_block(&items, |bytes| (use_cache && bytes == items[0]).then(|| first.clone()));
            assert_eq!(fixture.ledger.execute(2_000, checked.iter().flatten()).record.receipts.len(), 200);
            fixture.ledger.app_hash()
        })
    };
    assert_eq!(app_hash(1, false), app_hash(4, true));
}
