//! The ceremony's parameters, and what is derived from them once for each size.
//!
//! No initialiser here may call rayon: a thread that waits for its jobs runs others meanwhile, and one of
//! those could ask for the very value that the thread is building.

use std::sync::{LazyLock, OnceLock};

use ark_bls12_381::{Fr, G1Affine, G1Projective, G2Affine};
use ark_ec::AffineRepr;
use ark_ff::FftField;
use ark_serialize::CanonicalDeserialize;
use tamandua_arithmetic::{Backend, Domain, Tables};

use super::powers;
use crate::vector::MAX_SIZE;
use crate::vector::pairing::Prepared;

/// The ceremony's secret τ times G2's generator, compressed.
const TAU_G2: &str = concat!(
    "b5bfd7dd8cdeb128843bc287230af38926187075cbfbefa81009a2ce615ac53d2914e5870cb452d2afaaab24f3499f72",
    "185cbfee53492714734429b7b38608e23926c911cceceac9a36851477ba4c60b087041de621000edc98edada20c1def2",
);

/// G2's generator, and τ times it.
pub(super) static VERIFYING_KEY: LazyLock<[Prepared; 2]> =
    LazyLock::new(|| [G2Affine::generator().into(), tau_g2().into()]);

/// G1's generator times `1, τ, τ², …`, uncompressed: the first points of `g1_monomial` in the output of the Ethereum
/// Foundation's KZG ceremony, which is in the public domain. A program that only verifies is linked without them.
static CEREMONY: &[u8; 96 * MAX_SIZE] = include_bytes!("ceremony.bin");

fn monomials(count: usize) -> Vec<G1Affine> {
    let point =
        |bytes| G1Affine::deserialize_uncompressed_unchecked(bytes).expect("the points are well formed");
    CEREMONY.chunks(96).take(count).map(point).collect()
}

fn tau_g2() -> G2Affine {
    let bytes = hex::decode(TAU_G2).expect("the constant is hex");
    G2Affine::deserialize_compressed_unchecked(&bytes[..]).expect("the constant is a point")
}

/// All that is fixed for one size.
pub(super) struct Setup {
    /// `ω^i` for each position.
    pub(super) roots: Vec<Fr>,
    domain: OnceLock<Domain>,
    tables: OnceLock<Tables>,
    /// For each position, the opening there of the vector that has a one there and zeros elsewhere.
    pub(super) own_keys: Vec<OnceLock<G1Affine>>,
}

impl Setup {
    /// The process's one set-up for a valid size.
    pub(super) fn of_size(size: usize) -> &'static Self {
        const SIZES: usize = MAX_SIZE.ilog2() as usize + 1;
        static SETUPS: [OnceLock<Setup>; SIZES] = [const { OnceLock::new() }; SIZES];
        SETUPS[size.ilog2() as usize].get_or_init(|| {
            let root = Fr::get_root_of_unity(size as u64).expect("the field has roots of order up to 2^32");
            Self {
                roots: powers(root).take(size).collect(),
                domain: OnceLock::new(),
                tables: OnceLock::new(),
                own_keys: vec![OnceLock::new(); size],
            }
        })
    }

    pub(super) fn size(&self) -> usize {
        self.roots.len()
    }

    /// The `d` with `ω^d = ω^to / ω^from`.
    pub(super) fn distance(&self, from: usize, to: usize) -> usize {
        to.wrapping_sub(from) & (self.size() - 1)
    }

    /// `ω^−position`.
    pub(super) fn inverse_root(&self, position: usize) -> Fr {
        self.roots[self.distance(position, 0)]
    }

    pub(super) fn domain(&self) -> &Domain {
        self.domain.get_or_init(|| Domain::new(&self.roots))
    }

    /// The tables of the Lagrange basis.
    pub(super) fn tables(&self) -> &Tables {
        let backend = Backend::chosen();
        self.tables
            .get_or_init(|| Tables::new(backend, &backend.inverse_fft(&monomials(self.size()), &self.roots)))
    }

    /// The commitment to the polynomial with these values.
    pub(super) fn commit(&self, values: impl IntoIterator<Item = Fr>) -> G1Projective {
        self.tables().sum(values.into_iter().enumerate())
    }
}

#[cfg(test)]
mod tests {
    use ark_bls12_381::Bls12_381;
    use ark_ec::{VariableBaseMSM, pairing::Pairing};

    use super::*;
    use crate::Hash;
    use crate::vector::{Claim, Commitment, Kzg, Opening, Scalar, VectorCommitment};

    #[test]
    fn each_point_is_tau_times_the_one_before() {
        let points = monomials(MAX_SIZE);
        assert_eq!(points[0], G1Affine::generator());
        assert!(
            points
                .iter()
                .all(|point| point.is_on_curve() && point.is_in_correct_subgroup_assuming_on_curve())
        );
        // One wrong point would have to cancel in a sum whose weights are made from them all.
        let seed = Scalar::from_hash(Hash::of("tamandua/test/ceremony", &&CEREMONY[..]));
        let weights: Vec<_> = powers(seed.0).take(MAX_SIZE - 1).collect();
        let sum = |points| G1Projective::msm(points, &weights).unwrap();
        assert_eq!(
            Bls12_381::pairing(sum(&points[1..]), G2Affine::generator()),
            Bls12_381::pairing(sum(&points[..MAX_SIZE - 1]), tau_g2())
        );
    }

    #[test]
    fn verifying_proofs_builds_no_tables() {
        let (kzg, commitment, zero) = (Kzg::new(8).unwrap(), Commitment::default(), Scalar::default());
        let opening = Opening(G1Affine::identity());
        assert!(kzg.verify(commitment, 1, zero, opening));
        assert!(kzg.verify_many(&[Claim { commitment, entries: vec![(1, zero)] }], &[opening; 2]));
        assert!(kzg.setup.tables.get().is_none());
    }
}
