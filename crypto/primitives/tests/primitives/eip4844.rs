//! KZG against Ethereum's implementation and test vectors.

use ark_bls12_381::{Fr, G1Affine};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{BigInteger, Field, PrimeField};
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use ark_serialize::CanonicalDeserialize;
use c_kzg::{Blob, FIELD_ELEMENTS_PER_BLOB};
use serde_json::Value;
use tamandua_primitives::vector::{Commitment, Kzg, Opening, Point, Scalar, VectorCommitment};
use tamandua_vectors::vector_test;

use crate::support::Seeded;

/// The vector's polynomial as EIP-4844 gives it: its values over 4,096 roots, in bit-reversed order.
fn blob(values: &[Scalar]) -> Blob {
    let domain = |size| Radix2EvaluationDomain::<Fr>::new(size).unwrap();
    let values: Vec<Fr> = values.iter().map(|value| Fr::from_be_bytes_mod_order(&value.to_bytes())).collect();
    let extended = domain(FIELD_ELEMENTS_PER_BLOB).fft(&domain(values.len()).ifft(&values));
    let reversed = (0..4096u16).map(|index| extended[usize::from(index.reverse_bits() >> 4)]);
    Blob::from_bytes(&reversed.flat_map(|value| value.into_bigint().to_bytes_be()).collect::<Vec<_>>())
        .unwrap()
}

#[test]
fn commitments_and_proofs_agree_with_c_kzg() {
    let (theirs, mut rng) = (c_kzg::ethereum_kzg_settings(0), Seeded::new(1));
    for (size, position) in [(4, 3), (64, 0), (1024, 777)] {
        let (ours, values) = (Kzg::new(size).unwrap(), rng.scalars(size));
        let (blob, commitment) = (blob(&values), ours.commit(&values));
        assert_eq!(*theirs.blob_to_kzg_commitment(&blob).unwrap().to_bytes(), commitment.to_point().0);

        let z = ours.evaluation_point(position).unwrap().to_bytes().into();
        let (proof, y) = theirs.compute_kzg_proof(&blob, &z).unwrap();
        assert_eq!(*y, values[position].to_bytes());
        let opening = Opening::from_point(&Point(*proof.to_bytes())).unwrap();
        assert!(ours.verify(commitment, position, values[position], opening));

        let proof = ours.open(&values, position).to_point().0.into();
        assert!(theirs.verify_kzg_proof(&commitment.to_point().0.into(), &z, &y, &proof).unwrap());
        assert_eq!(ours.evaluation_point(size), None);
    }
}

#[test]
fn a_proof_by_c_kzg_outside_the_domain_verifies() {
    let mut rng = Seeded::new(2);
    let (values, z) = (rng.scalars(16), rng.scalar());
    let commitment = Kzg::new(16).unwrap().commit(&values);
    let (proof, y) =
        c_kzg::ethereum_kzg_settings(0).compute_kzg_proof(&blob(&values), &z.to_bytes().into()).unwrap();
    let opening = Opening::from_point(&Point(*proof.to_bytes())).unwrap();
    assert!(Kzg::verify_evaluation(commitment, z, Scalar::from_bytes(&y).unwrap(), opening));
    assert!(!Kzg::verify_evaluation(commitment, z, rng.scalar(), opening));
}

/// A constant polynomial's commitment is that multiple of the generator, which arkworks computes another way.
#[test]
fn scalars_at_the_edges_of_halves_and_digits_commit_correctly() {
    let kzg = Kzg::new(4).unwrap();
    let (half, u_squared) = (Fr::from(2).inverse().unwrap(), Fr::from(0xd201_0000_0001_0000u64).square());
    let bytes = [0x7f, 0x80, 0xff].map(|byte| Fr::from(u128::from_le_bytes([byte; 16])));
    let edges =
        [Fr::from(0), half, u_squared, u_squared * half, u_squared.square() * half].into_iter().chain(bytes);
    for scalar in edges.flat_map(|edge| [edge - Fr::ONE, edge, edge + Fr::ONE]).flat_map(|near| [near, -near])
    {
        let value = Scalar::from_bytes(&scalar.into_bigint().to_bytes_be().try_into().unwrap()).unwrap();
        let commitment = kzg.commit(&[value; 4]);
        let point = G1Affine::deserialize_compressed(&commitment.to_point().0[..]).unwrap();
        assert_eq!(point, (G1Affine::generator() * scalar).into_affine(), "{scalar}");
        assert!(kzg.verify(commitment, 1, value, kzg.open(&[value; 4], 1)), "{scalar}");
    }
}

/// The verdict on a case's input, or `None` if it is malformed.
fn verdict(input: &Value) -> Option<bool> {
    let bytes = |name: &str| hex::decode(&input[name].as_str().unwrap()[2..]).unwrap();
    let point = |name| bytes(name).try_into().ok().map(Point);
    let scalar = |name| Scalar::from_bytes(&bytes(name).try_into().ok()?);
    let commitment = Commitment::from_point(&point("commitment")?).ok()?;
    let opening = Opening::from_point(&point("proof")?).ok()?;
    Some(Kzg::verify_evaluation(commitment, scalar("z")?, scalar("y")?, opening))
}

vector_test! {
    fn every_published_case_gets_its_verdict() {
        let file = tamandua_vectors::read("eip4844-verify-kzg-proof.json");
        let cases = file["cases"].as_array().unwrap();
        assert!(!cases.is_empty());
        for case in cases {
            assert_eq!(verdict(&case["input"]), case["output"].as_bool(), "{}", case["name"]);
        }
    }
}
