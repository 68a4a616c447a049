//! The encodings of scalars and points.

use ark_bls12_381::{Fq, Fr};
use ark_ff::{BigInteger, PrimeField};
use tamandua_primitives::vector::{Commitment, Kzg, Opening, Point, Scalar, VectorCommitment};
use tamandua_primitives::{Hash, codec};

use crate::support::Seeded;

fn point(first: u8, last: u8) -> Point {
    let mut bytes = [0; 48];
    (bytes[0], bytes[47]) = (first, last);
    Point(bytes)
}

fn assert_malformed(point: Point) {
    assert!(Commitment::from_point(&point).is_err(), "{point}");
    assert!(Commitment::from_trusted_point(&point).is_err(), "{point}");
    assert!(Opening::from_point(&point).is_err(), "{point}");
}

#[test]
fn a_scalar_has_one_encoding() {
    let mut bytes: [u8; 32] = Fr::MODULUS.to_bytes_be().try_into().unwrap();
    assert_eq!(Scalar::from_bytes(&bytes), None);
    assert!(codec::decode::<Scalar>(&bytes, 32).is_err());
    bytes[31] -= 1;
    assert_eq!(codec::encode(&Scalar::from_bytes(&bytes).unwrap()), bytes);
}

#[test]
fn a_digest_is_reduced_by_the_fields_order() {
    let mut rng = Seeded::new(1);
    for hash in (0..50).map(|_| rng.hash()).chain([Hash([0; 32]), Hash([0xff; 32])]) {
        let expected = Fr::from_be_bytes_mod_order(&hash.0).into_bigint().to_bytes_be();
        assert_eq!(Scalar::from_hash(hash).to_bytes()[..], expected);
    }
}

#[test]
fn the_identity_has_one_encoding() {
    assert_eq!(Commitment::default().to_point(), point(0xc0, 0));
    assert_eq!(Commitment::from_point(&point(0xc0, 0)), Ok(Commitment::default()));
    for (first, last) in [(0x00, 0), (0x40, 0), (0x60, 0), (0xe0, 0), (0xc1, 0), (0xc0, 1)] {
        assert_malformed(point(first, last));
    }
}

#[test]
fn a_point_has_one_encoding() {
    let kzg = Kzg::new(4).unwrap();
    let mut commitments = (1..).map(|value| kzg.commit(&[Scalar::from(value)]));
    // A small x leaves room to add the modulus below the flags.
    let commitment = commitments.find(|commitment| commitment.to_point().0[0] & 0x1f < 5).unwrap();
    let point = commitment.to_point();
    assert_eq!(Commitment::from_point(&point), Ok(commitment));
    assert_eq!(Commitment::from_trusted_point(&point), Ok(commitment));
    for flag in [0x80, 0x40] {
        let mut flagged = point;
        flagged.0[0] ^= flag;
        assert_malformed(flagged);
    }
    let (mut unreduced, mut carry) = (point, 0);
    for (byte, addend) in unreduced.0.iter_mut().rev().zip(Fq::MODULUS.to_bytes_le()) {
        [carry, *byte] = (u16::from(*byte) + u16::from(addend) + u16::from(carry)).to_be_bytes();
    }
    assert_malformed(unreduced);
}

#[test]
fn a_point_off_the_curve_is_refused() {
    assert_malformed(point(0x80, 1));
}

#[test]
fn a_point_outside_the_subgroup_is_refused() {
    // x = 0 gives the points of order three.
    for outside in [point(0x80, 0), point(0xa0, 0), point(0x80, 4)] {
        assert!(Commitment::from_trusted_point(&outside).is_ok(), "{outside} is on the curve");
        assert!(Commitment::from_point(&outside).is_err());
        assert!(Opening::from_point(&outside).is_err());
        let member = Kzg::new(4).unwrap().commit(&[Scalar::from(1)]).to_point();
        for members in [0, 1, 40].map(|count| vec![member; count]) {
            assert!(Commitment::from_points(&members).is_ok() && Opening::from_points(&members).is_ok());
            let list = [members, vec![outside]].concat();
            assert!(Commitment::from_trusted_points(&list).is_ok());
            assert!(Commitment::from_points(&list).is_err() && Opening::from_points(&list).is_err());
        }
    }
}
