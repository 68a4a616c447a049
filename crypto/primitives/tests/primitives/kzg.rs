//! KZG's lazy set-up, and its streaming prover.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use tamandua_primitives::vector::{BareClaim, Claim, Kzg, Scalar, VectorCommitment};

use crate::support::{Seeded, change};

/// No other test uses this size, so its tables and keys are first needed here.
#[test]
fn first_use_from_many_rayon_jobs_does_not_deadlock() {
    let values = Seeded::new(1).scalars(128);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    pool.install(|| {
        (0..16).into_par_iter().for_each(|new| {
            let (kzg, mut values) = (Kzg::new(128).unwrap(), values.clone());
            let opening = kzg.open(&values, 5);
            let changes = [change(&mut values, 5, Scalar::from(new))];
            assert_eq!(kzg.update_opening(opening, 5, &changes), kzg.open(&values, 5));
        });
    });
}

#[test]
fn streamed_proof_verifies_and_holds_few_of_its_vectors_at_once() {
    let (kzg, mut rng) = (Kzg::new(16).unwrap(), Seeded::new(2));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    // Fewer vectors than positions, more, and all at one position.
    for (count, positions) in [(3, 16), (400, 16), (400, 1)] {
        let vectors: Vec<Arc<[Scalar]>> = (0..count).map(|_| rng.scalars(16).into()).collect();
        let claim = |values: &Arc<[Scalar]>| {
            let entries = [(); 2].map(|()| rng.below(positions)).map(|at| (at, values[at])).into();
            Claim { commitment: kzg.commit(values), entries }
        };
        let claims = Vec::from_iter(vectors.iter().map(claim));
        let bare = |claim: &Claim| BareClaim {
            commitment: claim.commitment.to_point(),
            entries: claim.entries.clone(),
        };
        let (bare, most_held) = (Vec::from_iter(claims.iter().map(bare)), AtomicUsize::new(0));
        let load = |index: usize| {
            most_held.fetch_max(
                vectors.iter().filter(|values| Arc::strong_count(values) > 1).count(),
                Ordering::Relaxed,
            );
            Some(vectors[index].clone())
        };
        assert!(kzg.verify_many(&claims, &pool.install(|| kzg.open_streamed(&bare, &load)).unwrap()));
        assert!(most_held.into_inner() <= 32);
        assert_eq!(kzg.open_streamed(&bare, &|index| (index != 1).then(|| vectors[index].clone())), None);
    }
}
