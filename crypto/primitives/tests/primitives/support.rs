//! Seeded inputs.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use tamandua_primitives::Hash;
use tamandua_primitives::vector::{Change, Claim, Evidence, Query, Scalar, VectorCommitment};

pub(crate) struct Seeded(ChaCha8Rng);

impl Seeded {
    pub(crate) fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    pub(crate) fn hash(&mut self) -> Hash {
        let mut hash = Hash::default();
        self.0.fill_bytes(&mut hash.0);
        hash
    }

    pub(crate) fn scalar(&mut self) -> Scalar {
        Scalar::from_hash(self.hash())
    }

    pub(crate) fn scalars(&mut self, len: usize) -> Vec<Scalar> {
        (0..len).map(|_| self.scalar()).collect()
    }

    /// Makes `count` changes to `values`, at positions that may repeat.
    pub(crate) fn changes(&mut self, values: &mut [Scalar], count: usize) -> Vec<Change> {
        (0..count).map(|_| change(values, self.below(values.len()), self.scalar())).collect()
    }
}

pub(crate) fn change(values: &mut [Scalar], position: usize, new: Scalar) -> Change {
    Change { position, old: std::mem::replace(&mut values[position], new), new }
}

fn entry(values: &[Scalar], position: usize) -> Scalar {
    values.get(position).copied().unwrap_or_default()
}

pub(crate) fn single(scheme: &dyn VectorCommitment, values: &[Scalar], position: usize) -> Evidence {
    let (commitment, opening) = (scheme.commit(values), scheme.open(values, position));
    Evidence::Single { commitment, position, value: entry(values, position), opening }
}

pub(crate) fn aggregate(scheme: &dyn VectorCommitment, opened: &[(&[Scalar], &[usize])]) -> Evidence {
    let queries: Vec<Query> = opened
        .iter()
        .map(|&(values, positions)| Query { commitment: scheme.commit(values), values, positions })
        .collect();
    let claims = queries.iter().map(|query| Claim {
        commitment: query.commitment,
        entries: query.positions.iter().map(|&at| (at, entry(query.values, at))).collect(),
    });
    Evidence::Aggregate { claims: claims.collect(), proof: scheme.open_many(&queries) }
}

pub(crate) fn preimage(scheme: &dyn VectorCommitment, values: &[Scalar]) -> Evidence {
    Evidence::Preimage { commitment: scheme.commit(values), values: values.to_vec() }
}
