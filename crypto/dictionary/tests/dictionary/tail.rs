//! Packing, moves and refills.

use tamandua_dictionary::*;

use crate::fixture::{Fixture, key};

#[test]
fn stale_witness_survives_a_moved_slot() {
    let mut fixture = Fixture::small();
    let (stale, deleter) = (fixture.verified(&["k22"]), fixture.verified(&["k02"]));
    fixture.block(|block| block.delete(&key("k02"), &deleter)).unwrap();
    fixture.block(|block| block.put(&key("k22"), Value::from(7), &stale)).unwrap();
    let moved = fixture.mirror().covering(&key("k22")).unwrap();
    assert_eq!((moved.index, &moved.slot.value), (SlotIndex(3), &Value::from(7)));
}

#[test]
fn empty_tail_stops_deletions_until_a_stale_refill_is_brought_up_to_date() {
    let mut fixture = Fixture::small();
    let doomed = ["k19", "k16", "k01", "k02", "k03"];
    let witness = fixture.verified(&doomed);
    let stale = fixture.mirror().refill(4).unwrap();
    let results = fixture.block(|block| doomed.map(|doomed| block.delete(&key(doomed), &witness)));
    assert_eq!(results, [Ok(()), Ok(()), Ok(()), Ok(()), Err(Error::TailEmpty)]);
    assert_eq!(fixture.verifier.digest().wanted_refills(fixture.verifier.params(), 4), 4..5);

    let refill = fixture.verifier.verify_refills(&[&stale]).unwrap().remove(0);
    fixture.block(|block| {
        assert_eq!([block.refill(&refill), block.refill(&refill)], [Ok(true), Ok(false)]);
        block.delete(&key("k03"), &witness).unwrap();
    });
    assert_eq!(fixture.verifier.snapshot().tail, fixture.mirror().slots(4).unwrap());
    assert_ne!(fixture.verifier.snapshot().tail, stale.slots[..3]);
}

#[test]
fn refill_that_differs_from_its_bucket_is_refused() {
    let fixture = Fixture::small();
    let honest = fixture.mirror().refill(4).unwrap();
    let alterations: [fn(&mut Refill); 4] = [
        |refill| refill.bucket = 3,
        |refill| refill.slots.swap(0, 1),
        |refill| refill.slots.truncate(3),
        |refill| refill.slots.push(refill.slots[0].clone()),
    ];
    for alter in alterations {
        let mut refill = honest.clone();
        alter(&mut refill);
        assert_eq!(fixture.verifier.verify_refills(&[&honest, &refill]).err(), Some(Error::BadProof));
    }
}

#[test]
fn genesis_refuses_keys_that_do_not_ascend() {
    let first_error = |texts: [&str; 2]| {
        genesis_buckets(texts.map(|t| (key(t), Value::default())), 4).find_map(Result::err)
    };
    assert_eq!(first_error(["a", "b"]), None);
    assert_eq!(first_error(["b", "a"]), Some(Error::OutOfOrder(key("a"))));
    assert_eq!(first_error(["a", "a"]), Some(Error::OutOfOrder(key("a"))));
    assert_eq!(first_error(["", "a"]), Some(Error::EmptyKey));
}
