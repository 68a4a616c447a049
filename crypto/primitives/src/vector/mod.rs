//! Vector commitments: 48 bytes that bind a vector, and 48-byte proofs of its entries (Aardvark §IV).

mod element;
mod kzg;
mod libert_yung;
mod pairing;
mod transcript;

use std::sync::Arc;

use ark_bls12_381::Fr;
use ark_ff::{AdditiveGroup, Zero};

pub use element::{Commitment, InvalidPoint, Opening, Point, Scalar};
pub use kzg::Kzg;
pub use libert_yung::LibertYung;

const MIN_SIZE: usize = 4;
const MAX_SIZE: usize = 1024;

/// A vector size that a scheme cannot serve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the size must be a power of two from 4 to 1,024, not {0}")]
pub struct InvalidSize(usize);

impl InvalidSize {
    fn check(size: usize) -> Result<(), Self> {
        if size.is_power_of_two() && (MIN_SIZE..=MAX_SIZE).contains(&size) { Ok(()) } else { Err(Self(size)) }
    }
}

/// One entry of a vector going from one value to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    /// The entry's position.
    pub position: usize,
    /// Its value before.
    pub old: Scalar,
    /// Its value after.
    pub new: Scalar,
}

/// The claim that a committed vector has these values at these positions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    /// The vector's commitment.
    pub commitment: Commitment,
    /// Positions with their values.
    pub entries: Vec<(usize, Scalar)>,
}

/// A [`Claim`] as a transcript takes it. A prover needs no more of a commitment than its bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct BareClaim {
    /// The vector's commitment.
    pub commitment: Point,
    /// Positions with their values.
    pub entries: Vec<(usize, Scalar)>,
}

/// Gives the vector of the claim at an index, or `None` to call the proof off. It may be asked more than once.
#[doc(hidden)]
pub type Load<'a> = &'a (dyn Fn(usize) -> Option<Arc<[Scalar]>> + Sync);

/// Positions of one vector that a prover is to open.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// The commitment to `values`.
    pub commitment: Commitment,
    /// The whole vector.
    pub values: &'a [Scalar],
    /// The positions, in the order of the verifier's [`Claim::entries`].
    pub positions: &'a [usize],
}

/// A statement with its proof, for [`VectorCommitment::verify_batch`].
#[derive(Clone, Debug)]
pub enum Evidence {
    /// One entry, proved by [`VectorCommitment::open`].
    Single {
        /// The vector's commitment.
        commitment: Commitment,
        /// The entry's position.
        position: usize,
        /// The entry's value.
        value: Scalar,
        /// The proof.
        opening: Opening,
    },
    /// Entries of any number of vectors, proved by [`VectorCommitment::open_many`].
    Aggregate {
        /// The claims, in the order of the prover's queries.
        claims: Vec<Claim>,
        /// The proof.
        proof: Vec<Opening>,
    },
    /// A whole vector, which is its own proof.
    Preimage {
        /// The vector's commitment.
        commitment: Commitment,
        /// Its values.
        values: Vec<Scalar>,
    },
}

mod sealed {
    /// Keeps other crates from adding schemes, so that their trait can grow.
    pub trait Sealed {}

    impl Sealed for super::Kzg {}
    impl Sealed for super::LibertYung {}
}

/// A vector commitment scheme on BLS12-381's first group: [`Kzg`] or [`LibertYung`].
///
/// A slice of values may be shorter than [`size`](Self::size); the rest of the vector is zero, and the zero
/// vector's commitment is [`Commitment::default`].
///
/// # Panics
///
/// The `verify` methods take any input and never panic. The others serve whoever holds the vector, and
/// panic if a position or a slice of values lies beyond the size.
pub trait VectorCommitment: Send + Sync + sealed::Sealed {
    /// The number of entries in a vector, the paper's B.
    fn size(&self) -> usize;

    /// Commits to a vector.
    fn commit(&self, values: &[Scalar]) -> Commitment;

    /// Proves one entry.
    fn open(&self, values: &[Scalar], position: usize) -> Opening;

    /// Proves any number of entries of any number of vectors, in a proof of one or two points.
    fn open_many(&self, queries: &[Query<'_>]) -> Vec<Opening>;

    /// [`open_many`](Self::open_many) for true claims whose vectors are not in memory. KZG holds at most as many
    /// vectors at once as one has entries.
    #[doc(hidden)]
    fn open_streamed(&self, claims: &[BareClaim], load: Load<'_>) -> Option<Vec<Opening>> {
        let part = |(index, claim): (usize, &BareClaim)| {
            let positions: Vec<_> = claim.entries.iter().map(|(position, _)| *position).collect();
            Some((Commitment::from_trusted_point(&claim.commitment).ok()?, load(index)?, positions))
        };
        let parts: Vec<_> = claims.iter().enumerate().map(part).collect::<Option<_>>()?;
        let queries = parts.iter().map(|(commitment, values, positions)| Query {
            commitment: *commitment,
            values,
            positions,
        });
        Some(self.open_many(&queries.collect::<Vec<_>>()))
    }

    /// Applies each list of changes to its commitment, without the vectors, on all cores.
    fn update_commitments(&self, updates: &[(Commitment, Vec<Change>)]) -> Vec<Commitment>;

    /// Carries the proof of `position` across changes to its vector, without the vector.
    fn update_opening(&self, opening: Opening, position: usize, changes: &[Change]) -> Opening;

    /// Whether all of the evidence holds. It costs far less than checking each piece, and uses all cores.
    fn verify_batch(&self, evidence: &[&Evidence]) -> bool;

    /// [`verify_batch`](Self::verify_batch) for a reader, who is never shown a whole vector, and may refuse one. A
    /// program that calls only this is linked without KZG's parameters for committing.
    #[doc(hidden)]
    fn verify_openings(&self, evidence: &[&Evidence]) -> bool {
        self.verify_batch(evidence)
    }

    /// Applies one change to a commitment.
    fn update_commitment(&self, commitment: Commitment, change: Change) -> Commitment {
        self.update_commitments(&[(commitment, vec![change])])[0]
    }

    /// Checks a proof made by [`open`](Self::open).
    fn verify(&self, commitment: Commitment, position: usize, value: Scalar, opening: Opening) -> bool {
        self.verify_batch(&[&Evidence::Single { commitment, position, value, opening }])
    }

    /// Checks a proof made by [`open_many`](Self::open_many).
    fn verify_many(&self, claims: &[Claim], proof: &[Opening]) -> bool {
        self.verify_batch(&[&Evidence::Aggregate { claims: claims.to_vec(), proof: proof.to_vec() }])
    }
}

/// The panic that [`VectorCommitment`] promises.
fn assert_fits(size: usize, values: &[Scalar], positions: &[usize]) {
    assert!(values.len() <= size, "{} values do not fit a vector of {size}", values.len());
    for position in positions {
        assert!(*position < size, "position {position} is beyond a vector of {size}");
    }
}

/// What the changes add to each position in all, leaving out the zeros.
fn net_changes(size: usize, changes: &[Change]) -> Vec<(usize, Fr)> {
    let differences = changes.iter().map(|change| {
        assert_fits(size, &[], &[change.position]);
        (change.position, change.new.0 - change.old.0)
    });
    let mut net: Vec<(usize, Fr)> = Vec::with_capacity(changes.len().min(size));
    if changes.len() < size {
        net.extend(differences);
        net.sort_unstable_by_key(|(position, _)| *position);
        net.dedup_by(|later, kept| (later.0 == kept.0).then(|| kept.1 += later.1).is_some());
    } else {
        net.extend((0..size).map(|position| (position, Fr::ZERO)));
        differences.for_each(|(position, difference)| net[position].1 += difference);
    }
    net.retain(|(_, difference)| !difference.is_zero());
    net
}
