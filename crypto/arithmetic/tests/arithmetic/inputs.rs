//! Values at the edges of the fields and of their limbs, among random ones.

use std::{io::Write, sync::LazyLock};

use ark_bls12_381::{Fq, Fr, G1Affine};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{BigInt, BigInteger, Field, Fp, MontBackend, MontConfig, PrimeField};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tamandua_arithmetic::Backend;

type Element<C, const N: usize> = Fp<MontBackend<C, N>, N>;

pub(crate) static BACKENDS: LazyLock<Vec<Backend>> = LazyLock::new(|| {
    let backends = Backend::all().unwrap();
    // The test harness would hide `eprintln!`, and a pass says nothing of a back end that this processor lacks.
    writeln!(std::io::stderr(), "testing the back ends {backends:?}").ok();
    backends
});

/// The number of threads decides how long a job is, and so which method it uses.
pub(crate) static POOLS: LazyLock<[ThreadPool; 2]> =
    LazyLock::new(|| [1, 3].map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap()));

pub(crate) fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// The largest element, as it is stored.
pub(crate) fn fullest<C: MontConfig<N>, const N: usize>() -> Element<C, N> {
    -Fp::new_unchecked(BigInt::one())
}

/// The lanes see an element as it is stored, so the edges are those of that form as well as of the value.
fn element<C: MontConfig<N>, const N: usize>() -> impl Strategy<Value = Element<C, N>> {
    let ones = |bits: u32| {
        let mut number = BigInt::one() << bits;
        number.sub_with_borrow(&BigInt::one());
        number
    };
    let bits = Element::<C, N>::MODULUS_BIT_SIZE;
    let magnitude = prop_oneof![
        (0..3u64).prop_map(Fp::from),
        (0..3u64).prop_map(|number| Fp::new_unchecked(number.into())),
        Just(Fp::new_unchecked(ones(bits - 1))),
        (0..bits, 0..bits).prop_map(move |(a, b)| Fp::new_unchecked(ones(a) ^ ones(b))),
        (0..bits).prop_map(move |bits| Fp::new(ones(bits))),
        prop::collection::vec(any::<u8>(), 64).prop_map(|bytes| Fp::from_le_bytes_mod_order(&bytes)),
    ];
    (magnitude, any::<bool>())
        .prop_map(|(element, negate): (Element<C, N>, _)| if negate { -element } else { element })
}

pub(crate) fn scalar() -> impl Strategy<Value = Fr> {
    element()
}

pub(crate) fn coordinate() -> impl Strategy<Value = Fq> {
    element()
}

/// Points of the subgroup. There are few, so equal points, opposite points and the identity meet in every batch.
pub(crate) fn member() -> impl Strategy<Value = G1Affine> {
    static POINTS: LazyLock<Vec<G1Affine>> = LazyLock::new(|| {
        let logs = [0, 1, 2, 3]
            .map(Fr::from)
            .into_iter()
            .chain([5, 7, 11].map(|log| Fr::from(log).inverse().unwrap()));
        logs.flat_map(|log| [log, -log]).map(|log| (G1Affine::generator() * log).into_affine()).collect()
    });
    prop::sample::select(&POINTS[..])
}

/// Points of the curve whose x is at an edge, or just past one. Hardly any is in the subgroup.
pub(crate) fn curve_point() -> impl Strategy<Value = G1Affine> {
    (coordinate(), any::<bool>()).prop_map(|(x, larger)| {
        let mut near = std::iter::successors(Some(x), |x| Some(*x - Fq::new_unchecked(BigInt::one())));
        near.find_map(|x| G1Affine::get_point_from_x_unchecked(x, larger)).unwrap()
    })
}
