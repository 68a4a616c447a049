//! What a dishonest prover cannot do.

use std::sync::Arc;

use tamandua_dictionary::*;
use tamandua_primitives::vector::{Commitment, InvalidPoint, Point, Scalar};

use crate::fixture::{Fixture, key, keys};

/// Both kinds of witness for `text`, with their last slot altered.
fn altered(
    fixture: &Fixture<tamandua_primitives::vector::Kzg>,
    text: &str,
    alter: impl Fn(&mut Placed),
) -> [Witness; 2] {
    [Prover::witness, Prover::single_witness].map(|prove| {
        let honest = prove(&fixture.prover, fixture.mirror(), &keys(&[text], Access::Delete)).unwrap();
        fixture.verifier.verify(&honest).unwrap();
        let mut slots = honest.slots().to_vec();
        alter(slots.last_mut().unwrap());
        Witness::new(honest.height(), slots, honest.proof().clone()).unwrap()
    })
}

fn assert_refused(text: &str, alter: impl Fn(&mut Placed)) {
    let fixture = Fixture::small();
    for forged in altered(&fixture, text, alter) {
        assert_eq!(fixture.verifier.verify(&forged).err(), Some(Error::BadProof));
        let honest = fixture.witness(&["k01"]);
        assert_eq!(fixture.verifier.verify_witnesses(&[&honest, &forged]).err(), Some(Error::BadProof));
    }
}

#[test]
fn forged_value_is_refused() {
    assert_refused("k05", |placed| Arc::make_mut(&mut placed.slot).value = Value::from(99));
}

#[test]
fn false_absence_is_refused() {
    assert_refused("k05", |placed| Arc::make_mut(&mut placed.slot).next = Some(key("k07")));
}

#[test]
fn wrong_index_is_refused() {
    for index in [5, 7, 10, 24, u64::MAX] {
        assert_refused("k05", |placed| placed.index = SlotIndex(index));
    }
}

#[test]
fn forged_slot_is_refused_even_where_the_window_overrides_it() {
    let mut fixture = Fixture::small();
    let forged = altered(&fixture, "k05", |placed| Arc::make_mut(&mut placed.slot).value = Value::from(99));
    let honest = fixture.verified(&["k05"]);
    fixture.block(|block| block.put(&key("k05"), Value::from(99), &honest)).unwrap();
    for forged in forged {
        assert_eq!(fixture.verifier.verify(&forged).err(), Some(Error::BadProof));
    }
}

#[test]
fn point_outside_the_subgroup_is_refused() {
    let with_x =
        |x: u8| Point(std::array::from_fn(|i| [0x80, 0, x][usize::from(i > 0) + usize::from(i == 47)]));
    let on_curve = (1..).map(with_x).find(|point| Commitment::from_trusted_point(point).is_ok()).unwrap();
    let fixture = Fixture::small();
    let slots = fixture.witness(&["k05x"]).slots().to_vec();
    for proof in [WitnessProof::Single(vec![on_curve]), WitnessProof::Aggregate(vec![on_curve; 2])] {
        let witness = Witness::new(Height(0), slots.clone(), proof).unwrap();
        assert_eq!(fixture.verifier.verify(&witness).err(), Some(Error::InvalidPoint(InvalidPoint)));
    }
}

#[test]
fn witness_lives_for_exactly_tau_blocks() {
    let mut fixture = Fixture::small();
    let (witness, verified) = (fixture.witness(&["k05"]), fixture.verified(&["k05"]));
    for value in 1..=3 {
        fixture.verifier.verify(&witness).unwrap();
        fixture.block(|block| block.put(&key("k05"), Value::from(value), &verified)).unwrap();
    }
    let (too_old, before) =
        (Error::TooOld { height: Height(0), oldest: Height(1) }, *fixture.verifier.digest());
    assert_eq!(fixture.verifier.verify(&witness).err(), Some(too_old.clone()));
    assert_eq!(fixture.block(|block| block.put(&key("k05"), Value::from(4), &verified)), Err(too_old));
    assert_eq!(fixture.verifier.digest().commitments, before.commitments);
}

#[test]
fn witness_from_the_future_is_refused() {
    let fixture = Fixture::small();
    let honest = fixture.witness(&["k05"]);
    let early = Witness::new(Height(1), honest.slots().to_vec(), honest.proof().clone()).unwrap();
    assert_eq!(
        fixture.verifier.verify(&early).err(),
        Some(Error::FromFuture { height: Height(1), latest: Height(0) })
    );
}

#[test]
fn old_slot_cannot_pass_for_a_newer_height() {
    let mut fixture = Fixture::small();
    let (old, verified) = (fixture.witness(&["k05"]), fixture.verified(&["k05"]));
    fixture.block(|block| block.put(&key("k05"), Value::from(0), &verified)).unwrap();
    let relabelled = Witness::new(Height(1), old.slots().to_vec(), old.proof().clone()).unwrap();
    assert_eq!(fixture.verifier.verify(&relabelled).err(), Some(Error::BadProof));
}

#[test]
fn operation_without_its_slots_changes_nothing() {
    let mut fixture = Fixture::small();
    let no_predecessor = fixture.prover.witness(fixture.mirror(), &keys(&["k05"], Access::Write)).unwrap();
    let witness = fixture.verifier.verify(&no_predecessor).unwrap();
    fixture.block(|block| {
        assert_eq!(block.get(&key("k06"), &witness), Err(Error::MissingSlot(key("k06"))));
        assert_eq!(block.put(&key("k04"), Value::from(1), &witness), Err(Error::MissingSlot(key("k04"))));
        assert_eq!(block.delete(&key("k05"), &witness), Err(Error::MissingSlot(key("k05"))));
        assert_eq!(block.put(&Key::default(), Value::from(1), &witness), Err(Error::EmptyKey));
    });
    assert_eq!(fixture.verifier.snapshot().window[1].writes, []);
}

#[test]
fn listing_with_a_gap_is_refused() {
    let (fixture, prefix) = (Fixture::small(), key("k0"));
    let honest = fixture.prover.listing(fixture.mirror(), &prefix, &prefix, 100).unwrap();
    let list = |proof: &ReadProof| {
        proof.verify(&fixture.scheme, fixture.verifier.digest())?.list(&prefix, &prefix, 100)
    };
    assert_eq!(list(&honest).unwrap().entries.len(), 10);

    // Every slot that is offered is true, and well proved.
    for left_out in ["k00", "k04", "k09"] {
        let shown = honest.witness.slots().iter().map(|placed| (placed.slot.key.clone(), Access::Read));
        let shown = shown.filter(|(shown, _)| *shown != key(left_out)).collect();
        let witness = fixture.prover.witness(fixture.mirror(), &shown).unwrap();
        assert_eq!(list(&ReadProof { witness, ..honest.clone() }), Err(Error::MissingSlot(key(left_out))));
    }
}

#[test]
fn read_proof_holds_only_for_its_own_key_and_digest() {
    let mut fixture = Fixture::small();
    let proof = fixture.prover.value(fixture.mirror(), &key("k05")).unwrap();
    let read = proof.verify(&fixture.scheme, fixture.verifier.digest()).unwrap();
    assert_eq!(read.get(&key("k05")), Ok(Some(&Value::from(5))));
    assert_eq!(read.get(&key("k05x")), Ok(None));
    assert_eq!(read.get(&key("k06")), Err(Error::MissingSlot(key("k06"))));

    let witness = fixture.verified(&["k05"]);
    fixture.block(|block| block.put(&key("k05"), Value::from(0), &witness)).unwrap();
    let newer = Digest { height: Height(0), ..*fixture.verifier.digest() };
    assert_eq!(proof.verify(&fixture.scheme, &newer).err(), Some(Error::BadProof));
}

#[test]
fn snapshot_with_any_part_altered_is_refused() {
    let mut fixture = Fixture::small();
    let witness = fixture.verified(&["k05"]);
    fixture.block(|block| block.delete(&key("k05"), &witness)).unwrap();
    let alterations: [fn(&mut Snapshot); 8] = [
        |snapshot| snapshot.commitments.swap(0, 1),
        |snapshot| snapshot.commitments.truncate(5),
        |snapshot| snapshot.tail.swap(0, 1),
        |snapshot| snapshot.tail.truncate(2),
        |snapshot| snapshot.window.truncate(1),
        |snapshot| Arc::make_mut(&mut snapshot.window[1]).writes[0].old = Scalar::from(1),
        |snapshot| Arc::make_mut(&mut snapshot.window[1]).writes[0].slot = None,
        |snapshot| Arc::make_mut(&mut snapshot.window[1]).old_commitments[0].1 = snapshot.commitments[0],
    ];
    assert!(fixture.restore(fixture.verifier.snapshot()).is_ok());
    for alter in alterations {
        let mut snapshot = fixture.verifier.snapshot();
        alter(&mut snapshot);
        assert!(matches!(fixture.restore(snapshot).err(), Some(Error::BadSnapshot(_))));
    }
}
