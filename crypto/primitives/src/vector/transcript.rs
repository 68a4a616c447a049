//! Fiat–Shamir challenges, for aggregate proofs and for batches.

use ark_bls12_381::Fr;
use rayon::prelude::*;

use super::{Claim, Commitment, Evidence, Opening, Point, Query, Scalar};
use crate::{Hash, Hasher};

/// A digest of all that was said so far.
#[derive(Clone, Copy)]
pub(super) struct Transcript(Hash);

impl Transcript {
    /// Binds a scheme, its size, and each claim's commitment, positions and values.
    pub(super) fn of_claims(domain: &str, size: usize, claims: &[Claim]) -> Self {
        Self::of_entries(
            domain,
            size,
            claims.iter().map(|claim| (claim.commitment.to_point(), &claim.entries[..])),
        )
    }

    /// The same, from the commitments' bytes.
    pub(super) fn of_entries<'a>(
        domain: &str,
        size: usize,
        claims: impl ExactSizeIterator<Item = (Point, &'a [(usize, Scalar)])>,
    ) -> Self {
        let mut hasher = Hasher::new(domain);
        hasher.value(&(size, claims.len()));
        for claim in claims {
            hasher.value(&claim);
        }
        Self(hasher.finish())
    }

    /// Binds a whole batch, given the transcript of each piece.
    pub(super) fn of_batch(pieces: impl Iterator<Item = Self>) -> Self {
        Self(Hash::of("tamandua/vector/batch", &pieces.map(|piece| piece.0).collect::<Vec<_>>()))
    }

    fn of_single(commitment: &Commitment, position: usize, value: &Scalar, opening: &Opening) -> Self {
        Self(Hash::of(
            "tamandua/vector/single",
            &(commitment.to_point(), position, value, opening.to_point()),
        ))
    }

    fn of_preimage(commitment: &Commitment, values: &[Scalar]) -> Self {
        Self(Hash::of("tamandua/vector/preimage", &(commitment.to_point(), values)))
    }

    /// This transcript, followed by a point of the proof.
    pub(super) fn then(self, opening: &Opening) -> Self {
        Self(Hash::of("tamandua/vector/proof", &(self.0, opening.to_point())))
    }

    /// A challenge from the whole field.
    pub(super) fn challenge(self) -> Fr {
        Scalar::from_hash(Hash::of("tamandua/vector/challenge", &self.0)).0
    }

    /// One of any number of independent 128-bit challenges.
    pub(super) fn coefficient(self, index: usize) -> Fr {
        let digest = Hash::of("tamandua/vector/coefficient", &(self.0, index));
        Fr::from(u128::from_le_bytes(digest.0.as_chunks().0[0]))
    }
}

/// What a prover's queries claim.
pub(super) fn claims_of(queries: &[Query<'_>], size: usize) -> Vec<Claim> {
    let claims = queries.iter().map(|query| {
        super::assert_fits(size, query.values, query.positions);
        let entry = |&position: &usize| (position, query.values.get(position).copied().unwrap_or_default());
        Claim { commitment: query.commitment, entries: query.positions.iter().map(entry).collect() }
    });
    claims.collect()
}

/// A piece of a batch, with what its check needs from hashing.
pub(super) struct Piece<'a> {
    pub(super) evidence: &'a Evidence,
    /// For an aggregate, the transcript of its claims before the proof.
    pub(super) transcript: Transcript,
    /// The piece's factor in the sum of all the checks.
    pub(super) coefficient: Fr,
}

/// Gives each piece a coefficient that depends on all of the evidence, so that a forger cannot make errors
/// cancel. `None` if a piece lies beyond `size`, or an aggregate's proof does not have `proof_len` points.
pub(super) fn weigh_batch<'a>(
    domain: &str,
    size: usize,
    proof_len: usize,
    batch: &[&'a Evidence],
) -> Option<Vec<Piece<'a>>> {
    let transcripts = batch.par_iter().map(|evidence| match evidence {
        Evidence::Single { commitment, position, value, opening } => {
            (*position < size).then(|| [Transcript::of_single(commitment, *position, value, opening); 2])
        }
        Evidence::Aggregate { claims, proof } => {
            let fits = claims.iter().flat_map(|claim| &claim.entries).all(|(position, _)| *position < size);
            (fits && proof.len() == proof_len).then(|| {
                let claimed = Transcript::of_claims(domain, size, claims);
                [claimed, proof.iter().fold(claimed, Transcript::then)]
            })
        }
        Evidence::Preimage { commitment, values } => {
            (values.len() <= size).then(|| [Transcript::of_preimage(commitment, values); 2])
        }
    });
    let transcripts: Vec<[Transcript; 2]> = transcripts.collect::<Option<_>>()?;
    let scheme = Transcript::of_claims(domain, size, &[]);
    let whole = Transcript::of_batch(transcripts.iter().map(|[_, complete]| *complete).chain([scheme]));
    let pieces = batch.iter().zip(transcripts).enumerate().map(|(index, (evidence, [transcript, _]))| {
        // A lone piece has nothing to cancel against.
        let coefficient = if batch.len() == 1 { Fr::from(1) } else { whole.coefficient(index) };
        Piece { evidence, transcript, coefficient }
    });
    Some(pieces.collect())
}
