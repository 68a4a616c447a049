//! Prints the seconds that one fresh proof takes, on as many threads as `RAYON_NUM_THREADS` gives it.
//!
//! `scripts/release-1` also builds this file against release 1, so it uses only what that release offers.

use std::{process::ExitCode, time::Instant};

use tamandua_primitives::Hash;
use tamandua_primitives::vector::{Kzg, Scalar, VectorCommitment};

const SIZE: usize = 1024;
const PROOFS: usize = 41;

fn main() -> ExitCode {
    let kzg = Kzg::new(SIZE).expect("the size is valid");
    let mut seconds = Vec::new();
    for proof in 0..PROOFS {
        let value = |index: usize| Scalar::from_hash(Hash::of("tamandua/bench", &(proof, index)));
        let (values, position) = (Vec::from_iter((0..SIZE).map(value)), proof * SIZE / PROOFS);
        let (commitment, start) = (kzg.commit(&values), Instant::now());
        let opening = kzg.open(&values, position);
        seconds.push(start.elapsed().as_secs_f64());
        if !kzg.verify(commitment, position, values[position], opening) {
            eprintln!("a proof is false");
            return ExitCode::FAILURE;
        }
    }
    seconds.sort_by(f64::total_cmp);
    println!("{}", seconds[PROOFS / 2]);
    ExitCode::SUCCESS
}
