//! The powers of the secret α in both groups.

use ark_bls12_381::{Fr, G1Affine, G1Projective, G2Affine, G2Projective};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{AdditiveGroup, PrimeField};
use rayon::prelude::*;
use zeroize::{Zeroize, Zeroizing};

use crate::Hasher;
use crate::vector::Scalar;
use crate::vector::pairing::Prepared;

pub(super) struct Setup {
    /// `α^(k+1) · G` for k below 2B, but the identity for k = B: that power would let anyone forge.
    pub(super) powers: Vec<G1Affine>,
    /// `α^(B−i) · H` for each position i.
    pub(super) keys: Vec<Key>,
    /// H, the generator of G2.
    pub(super) generator: Prepared,
}

/// What a commitment is paired with to check one position.
pub(super) struct Key {
    pub(super) point: G2Affine,
    pub(super) prepared: Prepared,
}

/// Derives α and wipes the entropy. The size goes into the hash because, under one α, longer parameters hold
/// the power that shorter ones leave out.
pub(super) fn take_secret(size: usize, entropy: &mut [u8; 32]) -> Zeroizing<Fr> {
    let mut digest = Hasher::new("tamandua/vector/libert-yung/secret").value(&size).bytes(entropy).finish();
    let secret = Zeroizing::new(Scalar::from_hash(digest).0);
    entropy.zeroize();
    digest.0.zeroize();
    secret
}

impl Setup {
    pub(super) fn new(size: usize, secret: &Fr) -> Self {
        let mut exponents = Zeroizing::new(vec![*secret; 2 * size]);
        for index in 1..2 * size {
            exponents[index] = exponents[index - 1] * secret;
        }
        exponents[size] = Fr::ZERO;
        let keys = generator_multiples::<G2Projective>(&exponents[..size]).into_par_iter().rev();
        Self {
            powers: generator_multiples::<G1Projective>(&exponents),
            keys: keys.map(|point| Key { point, prepared: point.into() }).collect(),
            generator: G2Affine::generator().into(),
        }
    }

    pub(super) fn size(&self) -> usize {
        self.keys.len()
    }

    /// What each entry multiplies in a commitment.
    pub(super) fn commitment_bases(&self) -> &[G1Affine] {
        &self.powers[..self.size()]
    }

    /// What each entry multiplies in the proof of `position`. Its own entry meets the identity.
    pub(super) fn opening_bases(&self, position: usize) -> &[G1Affine] {
        &self.powers[self.size() - position..][..self.size()]
    }
}

/// The generator times each exponent, from a table of four-bit digits. arkworks' `batch_mul` would leave the
/// exponents' bits behind on the heap.
fn generator_multiples<G: CurveGroup<ScalarField = Fr>>(exponents: &[Fr]) -> Vec<G::Affine> {
    let (mut table, mut base) = (Vec::new(), G::generator());
    for _ in 0..64 {
        let mut multiple = G::ZERO;
        for _ in 0..16 {
            table.push(multiple);
            multiple += base;
        }
        base = multiple;
    }
    let table = G::normalize_batch(&table);
    let multiples = exponents.par_iter().map(|exponent| {
        let number = Zeroizing::new(exponent.into_bigint());
        let digits =
            number.0.iter().flat_map(|limb| (0..16).map(move |digit| (limb >> (4 * digit)) as usize & 15));
        table.chunks(16).zip(digits).fold(G::ZERO, |sum, (row, digit)| sum + row[digit])
    });
    G::normalize_batch(&multiples.collect::<Vec<_>>())
}
