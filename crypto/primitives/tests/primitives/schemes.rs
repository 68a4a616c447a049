//! What every vector commitment scheme must do.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use tamandua_primitives::vector::{
    Change, Claim, Commitment, Evidence, InvalidSize, Kzg, LibertYung, Opening, Query, Scalar,
    VectorCommitment,
};

use crate::support::{Seeded, aggregate, change, preimage, single};

type Scheme = Box<dyn VectorCommitment>;
type Forgery = fn(&mut Vec<Claim>, &mut Vec<Opening>);
type Make = fn(usize) -> Result<Scheme, InvalidSize>;

/// Makes each function a test of each scheme.
macro_rules! for_each_scheme {
    ($($name:ident,)*) => {
        mod kzg {
            $(#[test] fn $name() { super::$name(super::kzg) })*
        }

        mod libert_yung {
            $(#[test] fn $name() { super::$name(super::libert_yung) })*
        }
    };
}

for_each_scheme! {
    only_powers_of_two_from_4_to_1024_are_sizes,
    a_proof_holds_for_its_own_entry_alone,
    a_short_vector_ends_in_zeros,
    aggregates_of_any_shape_verify,
    aggregates_over_many_vectors_verify,
    an_aggregate_of_a_whole_vector_verifies,
    an_aggregate_binds_every_part_of_its_claims,
    a_prover_cannot_open_another_vector_than_the_committed_one,
    one_bad_piece_spoils_a_batch,
    errors_in_a_batch_do_not_cancel,
    evidence_of_the_wrong_shape_is_refused,
    a_holder_who_goes_beyond_the_size_panics,
    updated_commitments_equal_fresh_ones,
    an_update_can_double_a_commitment_or_reach_the_identity,
    updated_openings_equal_fresh_ones,
    results_do_not_depend_on_the_number_of_threads,
}

fn kzg(size: usize) -> Result<Scheme, InvalidSize> {
    Ok(Box::new(Kzg::new(size)?))
}

fn libert_yung(size: usize) -> Result<Scheme, InvalidSize> {
    static LARGEST: LazyLock<LibertYung> =
        LazyLock::new(|| LibertYung::from_entropy(1024, &mut [1; 32]).unwrap());
    Ok(Box::new(if size == 1024 { LARGEST.clone() } else { LibertYung::from_entropy(size, &mut [1; 32])? }))
}

fn identity() -> Opening {
    Opening::from_point(&Commitment::default().to_point()).unwrap()
}

/// One honest piece of each kind.
fn honest_batch(scheme: &dyn VectorCommitment, rng: &mut Seeded) -> [Evidence; 3] {
    let (a, b) = (rng.scalars(scheme.size()), rng.scalars(scheme.size()));
    [single(scheme, &a, 1), aggregate(scheme, &[(&a, &[0, 3]), (&b, &[3])]), preimage(scheme, &b)]
}

fn only_powers_of_two_from_4_to_1024_are_sizes(make: Make) {
    for size in [0, 1, 2, 3, 6, 1000, 2048, usize::MAX] {
        assert!(make(size).is_err(), "{size}");
    }
    assert_eq!(make(4).unwrap().size(), 4);
}

fn a_proof_holds_for_its_own_entry_alone(make: Make) {
    let mut rng = Seeded::new(1);
    for size in [4, 16, 1024] {
        let scheme = make(size).unwrap();
        let values = rng.scalars(size);
        let (commitment, other) = (scheme.commit(&values), scheme.commit(&values[1..]));
        for position in [0, 1, size / 2, size - 1] {
            let (value, opening) = (values[position], scheme.open(&values, position));
            assert!(scheme.verify(commitment, position, value, opening));
            assert!(!scheme.verify(other, position, value, opening));
            assert!(!scheme.verify(commitment, position ^ 1, value, opening));
            assert!(!scheme.verify(commitment, position, rng.scalar(), opening));
            assert!(!scheme.verify(commitment, position, value, identity()));
        }
    }
}

fn a_short_vector_ends_in_zeros(make: Make) {
    let (scheme, zero) = (make(16).unwrap(), Scalar::default());
    let short = Seeded::new(2).scalars(5);
    let padded = [short.clone(), vec![zero; 11]].concat();
    assert_eq!(scheme.commit(&short), scheme.commit(&padded));
    assert_eq!(scheme.open(&short, 9), scheme.open(&padded, 9));
    assert!(scheme.verify(scheme.commit(&short), 9, zero, scheme.open(&short, 9)));
    assert_eq!(scheme.commit(&[]), Commitment::default());
    assert!(scheme.verify(Commitment::default(), 3, zero, scheme.open(&[], 3)));
    assert!(!scheme.verify(Commitment::default(), 3, Scalar::from(1), identity()));
}

fn aggregates_of_any_shape_verify(make: Make) {
    let (scheme, mut rng) = (make(16).unwrap(), Seeded::new(3));
    let (a, b, constant) = (rng.scalars(16), rng.scalars(7), [Scalar::from(5); 16]);
    let all: Vec<usize> = (0..16).collect();
    let shapes: [&[(&[Scalar], &[usize])]; 7] = [
        &[],
        &[(&a, &[])],
        &[(&a, &[4])],
        &[(&a, &all), (&b, &all)],
        &[(&a, &[2, 2, 9]), (&b, &[]), (&a, &[9, 2])],
        &[(&[], &[0, 15]), (&b, &[15])],
        &[(&constant, &[1, 2])],
    ];
    for (index, shape) in shapes.into_iter().enumerate() {
        assert!(scheme.verify_batch(&[&aggregate(&*scheme, shape)]), "shape {index}");
    }
}

fn aggregates_over_many_vectors_verify(make: Make) {
    let mut rng = Seeded::new(4);
    for (size, count) in [(4, 40), (4, 700), (1024, 3)] {
        let scheme = make(size).unwrap();
        let vectors: Vec<_> =
            (0..count).map(|_| (rng.scalars(size), [rng.below(size), rng.below(size)])).collect();
        let opened: Vec<_> =
            vectors.iter().map(|(values, positions)| (&values[..], &positions[..])).collect();
        let Evidence::Aggregate { mut claims, proof } = aggregate(&*scheme, &opened) else { panic!() };
        assert!(scheme.verify_many(&claims, &proof));
        claims[count - 1].entries[1].1 = rng.scalar();
        assert!(!scheme.verify_many(&claims, &proof));
    }
}

fn an_aggregate_of_a_whole_vector_verifies(make: Make) {
    let (scheme, mut rng) = (make(64).unwrap(), Seeded::new(11));
    let (values, all) = (rng.scalars(64), Vec::from_iter(0..64));
    let Evidence::Aggregate { mut claims, proof } = aggregate(&*scheme, &[(&values, &all)]) else { panic!() };
    assert!(scheme.verify_many(&claims, &proof));
    claims[0].entries[40].1 = rng.scalar();
    assert!(!scheme.verify_many(&claims, &proof));
}

fn an_aggregate_binds_every_part_of_its_claims(make: Make) {
    let scheme = make(16).unwrap();
    let [_, Evidence::Aggregate { claims, proof }, _] = honest_batch(&*scheme, &mut Seeded::new(5)) else {
        panic!()
    };
    let forgeries: [Forgery; 10] = [
        |claims, _| claims[0].entries[1].1 = Scalar::from(1),
        |claims, _| claims[0].entries[0].0 = 1,
        |claims, _| claims[0].entries.swap(0, 1),
        |claims, _| claims[1].commitment = claims[0].commitment,
        |claims, _| claims.swap(0, 1),
        |claims, _| claims.truncate(1),
        |claims, _| claims.clear(),
        |claims, _| claims.push(Claim { commitment: Commitment::default(), entries: Vec::new() }),
        |_, proof| proof[0] = identity(),
        |_, proof| *proof.last_mut().unwrap() = identity(),
    ];
    for (index, forge) in forgeries.into_iter().enumerate() {
        let (mut claims, mut proof) = (claims.clone(), proof.clone());
        forge(&mut claims, &mut proof);
        assert!(!scheme.verify_many(&claims, &proof), "forgery {index}");
    }
}

fn a_prover_cannot_open_another_vector_than_the_committed_one(make: Make) {
    let (scheme, mut rng) = (make(16).unwrap(), Seeded::new(6));
    let mut values = rng.scalars(16);
    let commitment = scheme.commit(&values);
    values[3] = rng.scalar();
    let proof = scheme.open_many(&[Query { commitment, values: &values, positions: &[3] }]);
    assert!(!scheme.verify_many(&[Claim { commitment, entries: vec![(3, values[3])] }], &proof));
    assert!(!scheme.verify(commitment, 3, values[3], scheme.open(&values, 3)));
}

fn one_bad_piece_spoils_a_batch(make: Make) {
    let (scheme, mut rng) = (make(16).unwrap(), Seeded::new(7));
    let honest: Vec<Evidence> = (0..12).flat_map(|_| honest_batch(&*scheme, &mut rng)).collect();
    assert!(scheme.verify_batch(&[]));
    assert!(scheme.verify_batch(&honest.iter().chain(&honest).collect::<Vec<_>>()));
    for index in [0, 1, 2, 33, 34, 35] {
        let mut batch = honest.clone();
        assert!(scheme.verify_batch(&[&batch[index]]));
        match &mut batch[index] {
            Evidence::Single { value, .. } => *value = rng.scalar(),
            Evidence::Aggregate { claims, .. } => claims[1].entries[0].1 = rng.scalar(),
            Evidence::Preimage { values, .. } => values[15] = rng.scalar(),
        }
        assert!(!scheme.verify_batch(&[&batch[index]]), "piece {index}");
        assert!(!scheme.verify_batch(&batch.iter().collect::<Vec<_>>()), "piece {index}");
    }
}

fn errors_in_a_batch_do_not_cancel(make: Make) {
    let scheme = make(4).unwrap();
    let values = [10, 20, 30, 40].map(Scalar::from);
    let (commitment, opening) = (scheme.commit(&values), scheme.open(&values, 0));
    let [low, high] = [9, 11].map(Scalar::from);
    let singles = [low, high].map(|value| Evidence::Single { commitment, position: 0, value, opening });
    let preimages =
        [low, high].map(|first| Evidence::Preimage { commitment, values: [&[first], &values[1..]].concat() });
    // Negating the proof of a true claim keeps its challenges, and here gives two opposite errors.
    let Evidence::Aggregate { claims, proof } = aggregate(&*scheme, &[(&[], &[0])]) else { panic!() };
    let mut negated = opening.to_point();
    negated.0[0] ^= 0x20;
    let aggregates = [opening, Opening::from_point(&negated).unwrap()].map(|last| Evidence::Aggregate {
        claims: claims.clone(),
        proof: [&proof[..proof.len() - 1], &[last]].concat(),
    });
    for [first, second] in [singles, preimages, aggregates] {
        assert!(!scheme.verify_batch(&[&first, &second]), "{first:?}");
    }
}

fn evidence_of_the_wrong_shape_is_refused(make: Make) {
    let (scheme, zero, commitment) = (make(4).unwrap(), Scalar::default(), Commitment::default());
    let proof = scheme.open_many(&[]);
    for position in [4, 5, usize::MAX] {
        assert!(!scheme.verify(commitment, position, zero, identity()));
        assert!(!scheme.verify_batch(&[&Evidence::Single {
            commitment,
            position,
            value: zero,
            opening: identity()
        }]));
        assert!(!scheme.verify_many(&[Claim { commitment, entries: vec![(position, zero)] }], &proof));
    }
    for len in 0..4 {
        assert_eq!(scheme.verify_many(&[], &vec![identity(); len]), len == proof.len());
    }
    for len in 0..7 {
        assert_eq!(
            scheme.verify_batch(&[&Evidence::Preimage { commitment, values: vec![zero; len] }]),
            len <= 4
        );
    }
}

fn a_holder_who_goes_beyond_the_size_panics(make: Make) {
    let (scheme, zero, commitment) = (make(4).unwrap(), Scalar::default(), Commitment::default());
    let beyond = Change { position: 4, old: zero, new: zero };
    let calls: [&dyn Fn(); 6] = [
        &|| _ = scheme.commit(&[zero; 5]),
        &|| _ = scheme.open(&[], 4),
        &|| _ = scheme.open_many(&[Query { commitment, values: &[], positions: &[4] }]),
        &|| _ = scheme.update_commitment(commitment, beyond),
        &|| _ = scheme.update_opening(identity(), 4, &[]),
        &|| _ = scheme.update_opening(identity(), 0, &[beyond]),
    ];
    for (index, call) in calls.into_iter().enumerate() {
        assert!(catch_unwind(AssertUnwindSafe(call)).is_err(), "call {index}");
    }
}

fn updated_commitments_equal_fresh_ones(make: Make) {
    let mut rng = Seeded::new(8);
    let shapes: [(usize, &[usize]); 4] =
        [(4, &[]), (4, &[1; 300]), (16, &[0, 3, 40, 0, 15]), (1024, &[700, 2, 3000])];
    for (size, counts) in shapes {
        let scheme = make(size).unwrap();
        let (mut updates, mut fresh) = (Vec::new(), Vec::new());
        for &count in counts {
            let mut values = rng.scalars(size);
            updates.push((scheme.commit(&values), rng.changes(&mut values, count)));
            fresh.push(scheme.commit(&values));
        }
        assert_eq!(scheme.update_commitments(&updates), fresh);
    }
}

fn an_update_can_double_a_commitment_or_reach_the_identity(make: Make) {
    let (scheme, mut values) = (make(4).unwrap(), [Scalar::default(); 4]);
    let mut commitment = Commitment::default();
    for value in [1, 2, 2, 4, 0, 128, 0] {
        commitment = scheme.update_commitment(commitment, change(&mut values, 2, value.into()));
        assert_eq!(commitment, scheme.commit(&values));
    }
    assert_eq!(commitment, Commitment::default());
}

fn updated_openings_equal_fresh_ones(make: Make) {
    let mut rng = Seeded::new(9);
    for (size, position) in [(4, 0), (4, 3), (16, 5), (1024, 1000)] {
        let (scheme, mut values) = (make(size).unwrap(), rng.scalars(size));
        let mut opening = scheme.open(&values, position);
        for (count, own_count) in [(0, 0), (0, 1), (5, 0), (40, 2)] {
            let mut changes = rng.changes(&mut values, count);
            changes.extend((0..own_count).map(|_| change(&mut values, position, rng.scalar())));
            opening = scheme.update_opening(opening, position, &changes);
            assert_eq!(opening, scheme.open(&values, position));
        }
    }
}

fn results_do_not_depend_on_the_number_of_threads(make: Make) {
    let scheme = make(1024).unwrap();
    let run = |threads| {
        let mut rng = Seeded::new(10);
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let batch = honest_batch(&*scheme, &mut rng);
            assert!(scheme.verify_batch(&batch.each_ref()));
            let changes = rng.changes(&mut [Scalar::default(); 1024], 90);
            format!("{batch:?} {:?}", scheme.update_commitments(&[(Commitment::default(), changes)]))
        })
    };
    assert_eq!(run(1), run(5));
}
