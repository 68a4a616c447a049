use ark_bls12_381::{Fq, Fr, G1Affine, G1Projective, g1};
use ark_ec::{AffineRepr, CurveConfig, CurveGroup, VariableBaseMSM};
use ark_ff::{BigInteger, FftField, Field, PrimeField};
use ark_serialize::{CanonicalDeserialize, CanonicalSerialize};
use proptest::collection::vec;
use proptest::prelude::*;
use tamandua_arithmetic::{Tables, Term};

use crate::inputs::{BACKENDS, POOLS, config, coordinate, curve_point, member, scalar};

fn msm(terms: impl IntoIterator<Item = (G1Affine, Fr)>) -> G1Projective {
    let (points, scalars): (Vec<_>, Vec<_>) = terms.into_iter().unzip();
    G1Projective::msm_unchecked(&points, &scalars)
}

fn compressed(point: G1Affine) -> [u8; 48] {
    let mut bytes = [0; 48];
    point.serialize_compressed(&mut bytes[..]).unwrap();
    bytes
}

/// Any flags, over an x that may have no point or be outside the field.
fn doubtful_bytes() -> impl Strategy<Value = [u8; 48]> {
    let x = prop_oneof![4 => coordinate().prop_map(Fq::into_bigint), 1 => Just(Fq::MODULUS)];
    (x, 0..8u8).prop_map(|(x, flags)| {
        let mut bytes: [u8; 48] = x.to_bytes_be().try_into().unwrap();
        bytes[0] |= flags << 5;
        bytes
    })
}

/// Points outside the subgroup: of any order, of an order that divides the cofactor, and of order three or eleven.
fn outsider() -> impl Strategy<Value = G1Affine> {
    // The curve's exponent is the subgroup's order times the cofactor that clears: u − 1.
    const CLEARING: u64 = 0xd201_0000_0001_0001;
    let torsion = || {
        (curve_point(), prop::sample::select(&[1, CLEARING / 3, CLEARING / 11][..])).prop_map(
            |(point, factor)| point.mul_bigint(Fr::MODULUS).into_affine().mul_bigint([factor]).into_affine(),
        )
    };
    let mixed = (torsion(), member()).prop_map(|(torsion, member)| (torsion + member).into_affine());
    prop_oneof![curve_point(), torsion(), mixed]
}

proptest! {
    #![proptest_config(config(16))]

    #[test]
    fn msms_are_right_at_every_length(terms in prop_oneof![vec((member(), scalar()), 0..18), vec((member(), scalar()), 18..120)]) {
        let expected = msm(terms.iter().copied());
        for backend in &*BACKENDS {
            prop_assert_eq!(backend.msm(&terms), expected, "{:?}", backend);
        }
    }

    #[test]
    fn tables_add_each_points_terms(
        bases in vec(member(), 2),
        points in vec(member(), 60),
        mut terms in prop_oneof![vec((0..60usize, 0..2usize, scalar()), 0..12), vec((0..60usize, 0..2usize, scalar()), 150..170)],
    ) {
        terms.sort_by_key(|term| term.0);
        let terms: Vec<_> = terms.into_iter().map(|(target, base, scalar)| Term { target, base, scalar }).collect();
        let mut expected: Vec<_> = points.iter().map(|point| point.into_group()).collect();
        terms.iter().for_each(|term| expected[term.target] += bases[term.base] * term.scalar);
        for backend in &*BACKENDS {
            let tables = Tables::new(*backend, &bases);
            for pool in &*POOLS {
                prop_assert_eq!(&expected, &pool.install(|| tables.added(&points, &terms)), "{:?}", backend);
            }
        }
    }

    #[test]
    fn decompression_takes_what_arkworks_takes(
        good in vec(prop_oneof![member(), curve_point()], 0..11),
        doubtful in vec(doubtful_bytes(), 6),
        place in any::<usize>(),
    ) {
        for extra in doubtful.into_iter().map(Some).chain([None]) {
            let mut list: Vec<_> = good.iter().copied().map(compressed).collect();
            extra.into_iter().for_each(|bytes| list.insert(place % (good.len() + 1), bytes));
            let read = |bytes: &[u8; 48]| G1Affine::deserialize_compressed_unchecked(&bytes[..]).ok();
            let expected: Option<Vec<_>> = list.iter().map(read).collect();
            for backend in &*BACKENDS {
                prop_assert_eq!(&backend.decompress(&list), &expected, "{:?}", backend);
            }
        }
    }

    #[test]
    fn one_point_outside_the_subgroup_spoils_a_list(
        mut points in prop_oneof![1 => vec(member(), 0..3), 4 => vec(member(), 39..43)],
        outsider in outsider(),
        place in any::<usize>(),
    ) {
        points.insert(place % (points.len() + 1), outsider);
        let expected = outsider.mul_bigint(Fr::MODULUS) == G1Projective::default();
        for backend in &*BACKENDS {
            prop_assert_eq!(backend.all_in_subgroup(&points), expected, "{:?}", backend);
        }
    }
}

proptest! {
    #![proptest_config(config(64))]

    /// The short sum takes the points' multiples, and the long one puts them all in one bin.
    #[test]
    fn points_with_coordinates_at_the_edges_add_and_double(points in vec(curve_point(), 0..14), twice in any::<bool>()) {
        // A scalar of one or two uses no endomorphism, so the points need not be in the subgroup.
        let terms: Vec<_> = points.iter().map(|point| (*point, Fr::from(1 + u64::from(twice)))).collect();
        let expected: G1Projective = points.iter().chain(points.iter().filter(|_| twice)).sum();
        for backend in &*BACKENDS {
            prop_assert_eq!(backend.msm(&terms), expected, "{:?}", backend);
            prop_assert_eq!(backend.msm(&terms.repeat(14)), (0..14).map(|_| expected).sum::<G1Projective>(), "{:?}", backend);
        }
    }
}

fn distinct_members(count: u64) -> Vec<G1Affine> {
    let step = G1Affine::generator() * Fr::from(13).inverse().unwrap();
    G1Projective::normalize_batch(&Vec::from_iter(
        std::iter::successors(Some(step), |last| Some(*last + step)).take(count as usize),
    ))
}

#[test]
fn long_sums_are_right_by_tables_and_without() {
    let bases = distinct_members(8);
    let terms =
        Vec::from_iter((0..2500).map(|index| (index % 8, Fr::from(index as u64 + 2).inverse().unwrap())));
    let with_points = Vec::from_iter(terms.iter().map(|(base, scalar)| (bases[*base], *scalar)));
    for (backend, pool) in BACKENDS.iter().flat_map(|backend| POOLS.iter().map(move |pool| (backend, pool))) {
        let tables = Tables::new(*backend, &bases);
        for len in [0, 1, 129, 290, 2500] {
            let sum = pool.install(|| tables.sum(terms[..len].to_vec()));
            assert_eq!(sum, msm(with_points[..len].to_vec()), "{backend:?}, {len} terms");
        }
        assert_eq!(pool.install(|| backend.msm(&with_points)), msm(with_points.clone()), "{backend:?}");
    }
}

#[test]
fn a_long_list_of_members_is_read_and_accepted() {
    let points = [distinct_members(90), vec![G1Affine::identity()]].concat();
    let bytes: Vec<_> = points.iter().copied().map(compressed).collect();
    // It has order three.
    let outsider = G1Affine::get_point_from_x_unchecked(Fq::from(0), true).unwrap();
    assert!(outsider.mul_bigint(g1::Config::COFACTOR).into_affine().is_zero());
    for backend in &*BACKENDS {
        assert_eq!(backend.decompress(&bytes).as_ref(), Some(&points), "{backend:?}");
        assert!(backend.all_in_subgroup(&points), "{backend:?}");
        assert!(!backend.all_in_subgroup(&[&points[..], &[outsider]].concat()), "{backend:?}");
    }
}

#[test]
fn the_inverse_transform_is_its_definition() {
    for size in [2, 4, 16] {
        let (points, root) = (distinct_members(size), Fr::get_root_of_unity(size).unwrap());
        let roots: Vec<Fr> = (0..size).map(|power| root.pow([power])).collect();
        let output = |root: &Fr| {
            msm(points
                .iter()
                .zip(0..)
                .map(|(point, j)| (*point, (root.pow([j]) * Fr::from(size)).inverse().unwrap())))
        };
        let expected: Vec<_> = roots.iter().map(output).collect();
        for backend in &*BACKENDS {
            assert_eq!(expected, backend.inverse_fft(&points, &roots), "{backend:?}");
        }
    }
}
