//! An archive's time to prove a bundle, and to prove one key.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tamandua_dictionary::Prover;
use tamandua_primitives::vector::Kzg;

use super::Bench;
use super::row::{Row, Target, against};
use crate::Error;
use crate::baseline::Baseline;
use crate::dictionary::Rate;
use crate::timing::{medians, timed};
use crate::workload::{Chain, Kind, Operation, key_set, scheme};

/// The single proofs of each sort in a round.
const SINGLES: usize = 12;

pub(super) fn rows(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let (genesis, workload) = (bench.genesis()?, bench.workload(Kind::Modify));
    let mut baseline = Baseline::new();
    let bundle = Rate::of_archive(genesis, &mut baseline, &bench.one_thread)?;

    let (mut chain, mut rng) = (Chain::new(genesis, workload)?, ChaCha8Rng::seed_from_u64(4));
    let [fresh, updated, plain] = medians(|| {
        let (prover, operations) =
            (Prover::new(scheme()), workload.kind.draw(&genesis.keys, SINGLES, &mut rng));
        let fresh = bench.one_thread.install(|| time_singles(&prover, &chain, &operations))?;
        chain.advance()?;
        let updated = bench.one_thread.install(|| time_singles(&prover, &chain, &operations))?;
        Ok([fresh, updated, baseline.time_proofs(SINGLES)?])
    })?;

    let row = |name, ours: f64, theirs: f64, target| {
        Row::ratio(name, theirs / ours, against(ours, theirs), Target::AtLeast(target))
    };
    let (ours, theirs) = (bundle.per_second.recip(), bundle.baseline_per_second.recip());
    Ok(vec![
        row("archive, a bundle: speed over the baseline for each key", ours, theirs, 150.0),
        row("archive, one fresh proof: speed over a plain MSM", fresh, plain, 1.7),
        row("archive, the same proof a block later: speed over a plain MSM", updated, plain, 20.0),
    ])
}

/// The seconds for each operation's own proof.
fn time_singles(prover: &Prover<Kzg>, chain: &Chain, operations: &[Operation]) -> Result<f64, Error> {
    let mut total = 0.0;
    for operation in operations {
        let keys = key_set(&[*operation]);
        let (witness, seconds) = timed(|| prover.single_witness(&chain.mirror, &keys));
        chain.verifier.verify(&witness?)?;
        total += seconds;
    }
    Ok(total / operations.len() as f64)
}
