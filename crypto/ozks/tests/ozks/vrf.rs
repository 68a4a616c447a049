//! RFC 9381's vectors, and what it says to refuse.

use curve25519_dalek::{Scalar, constants::EIGHT_TORSION};
use tamandua_ozks::{VrfKey, VrfProof, VrfPublicKey};
use tamandua_primitives::codec::{decode, encode};
use tamandua_vectors::vector_test;

use crate::support::flips;

vector_test! {
    fn the_published_vectors_pass() {
        let file = tamandua_vectors::read("rfc9381-ecvrf-edwards25519.json");
        let cases = file["ECVRF-EDWARDS25519-SHA512-ELL2"].as_array().unwrap();
        assert_eq!(cases.len(), 3);
        for case in cases {
            let field = |name: &str| hex::decode(case[name].as_str().unwrap()).unwrap();
            let (key, alpha) = (VrfKey::from_seed(&field("SK").try_into().unwrap()), field("alpha"));
            let (output, proof) = key.prove(&alpha);
            assert_eq!(key.public_key().0[..], field("PK"));
            assert_eq!((output.to_vec(), encode(&proof)), (field("beta"), field("pi")));
            assert_eq!(key.outputs([&alpha]), [output]);
            assert_eq!(key.public_key().verify(&alpha, &proof), Some(output));
        }
    }
}

#[test]
fn a_proof_holds_for_one_key_one_input_and_one_encoding() {
    let (key, other) = (VrfKey::from_seed(&[1; 32]), VrfKey::from_seed(&[2; 32]).public_key());
    let (public, (output, proof)) = (key.public_key(), key.prove(b"input"));
    assert_eq!(public.verify(b"input", &proof), Some(output));
    assert_eq!(public.verify(b"other", &proof), None);
    assert_eq!(other.verify(b"input", &proof), None);
    for bytes in flips(&encode(&proof), &[0, 7]) {
        assert_eq!(public.verify(b"input", &decode(&bytes, 80).unwrap()), None);
    }

    // The response plus the group's order is the same scalar.
    let (mut bytes, mut carry) = (encode(&proof), 1);
    for (byte, addend) in bytes[48..].iter_mut().zip((-Scalar::ONE).to_bytes()) {
        carry += u16::from(*byte) + u16::from(addend);
        (*byte, carry) = (carry as u8, carry >> 8);
    }
    assert_eq!(public.verify(b"input", &decode::<VrfProof>(&bytes, 80).unwrap()), None);
}

#[test]
fn keys_of_small_order_or_in_a_second_encoding_are_invalid() {
    assert!(VrfKey::from_seed(&[1; 32]).public_key().is_valid());
    assert!(EIGHT_TORSION.iter().all(|point| !VrfPublicKey(point.compress().0).is_valid()));
    let (mut three, mut wrapped) = ([0; 32], [0xff; 32]);
    (three[0], wrapped[0], wrapped[31]) = (3, 0xed + 3, 0x7f);
    assert!(VrfPublicKey(three).is_valid() && !VrfPublicKey(wrapped).is_valid());
}
