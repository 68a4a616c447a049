//! The paper's algorithm on the same curve library, on a sample and on the calling thread.
//!
//! Only its commitment arithmetic is timed. It pays nothing for decoding, hashing, its window or its tail.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tamandua_primitives::Hash;
use tamandua_primitives::vector::{Change, Commitment, LibertYung, Opening, Scalar, VectorCommitment};

use crate::error::{Error, ensure};
use crate::timing::timed;
use crate::workload::{BUCKET_SIZE, Kind};

/// The slots whose proofs are checked in turn. Every check costs the same, so a few are enough.
const SAMPLE_SLOTS: usize = 8;

/// One full bucket under Libert–Yung.
pub(crate) struct Baseline {
    scheme: LibertYung,
    values: Vec<Scalar>,
    commitment: Commitment,
    openings: Vec<(usize, Opening)>,
    rng: ChaCha8Rng,
}

impl Baseline {
    pub(crate) fn new() -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(2);
        let scheme = LibertYung::from_entropy(BUCKET_SIZE, &mut rng.random()).expect("the size is valid");
        let values: Vec<_> = (0..BUCKET_SIZE).map(|_| Scalar::from_hash(Hash(rng.random()))).collect();
        let positions = (0..BUCKET_SIZE).step_by(BUCKET_SIZE / SAMPLE_SLOTS);
        let openings = positions.map(|position| (position, scheme.open(&values, position))).collect();
        Self { commitment: scheme.commit(&values), scheme, values, openings, rng }
    }

    /// The seconds that a validator takes for each of `count` operations.
    pub(crate) fn time_operations(&mut self, kind: Kind, count: usize) -> Result<f64, Error> {
        // A new slot, and the last one that a deletion moves, are in the paper's uncommitted tail.
        let slots_per_op = match kind {
            Kind::Modify | Kind::OneBucket | Kind::Create => 1,
            Kind::Delete => 2,
        };
        let mut values = self.values.clone();
        let write = |&(position, opening): &(usize, Opening)| {
            let new = Scalar::from_hash(Hash(self.rng.random()));
            (opening, Change { position, old: std::mem::replace(&mut values[position], new), new })
        };
        let writes: Vec<_> = self.openings.iter().cycle().take(count * slots_per_op).map(write).collect();
        let (updated, seconds) = timed(|| {
            writes.iter().try_fold(self.commitment, |updated, &(opening, change)| {
                self.holds(change.position, opening).then(|| self.scheme.update_commitment(updated, change))
            })
        });
        ensure(updated == Some(self.scheme.commit(&values)), "the baseline's commitment is wrong")?;
        Ok(seconds / count as f64)
    }

    /// The seconds that an archive takes for each of `count` proofs. A proof is one plain arkworks MSM.
    pub(crate) fn time_proofs(&mut self, count: usize) -> Result<f64, Error> {
        let positions: Vec<usize> = (0..count).map(|_| self.rng.random_range(..BUCKET_SIZE)).collect();
        let open = |&position: &usize| (position, self.scheme.open(&self.values, position));
        let (openings, seconds) = timed(|| positions.iter().map(open).collect::<Vec<_>>());
        let all_hold = openings.into_iter().all(|(position, opening)| self.holds(position, opening));
        ensure(all_hold, "a proof of the baseline is false")?;
        Ok(seconds / count as f64)
    }

    fn holds(&self, position: usize, opening: Opening) -> bool {
        self.scheme.verify(self.commitment, position, self.values[position], opening)
    }
}
