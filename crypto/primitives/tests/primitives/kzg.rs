//! KZG's lazy set-up.

use rayon::prelude::*;
use tamandua_primitives::vector::{Kzg, Scalar, VectorCommitment};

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
