//! What a client and an issuer refuse.

use tamandua_credentials::voprf::{Blinded, Proof, SecretKey};
use tamandua_credentials::{Element, Error};

use crate::rng;

fn key(seed: u8) -> SecretKey {
    SecretKey::from_seed(&[seed; 32], b"").unwrap()
}

#[test]
fn a_batch_with_one_element_under_another_key_is_refused() {
    let (honest, other, rng) = (key(1), key(2), &mut rng(0));
    let blinded = Blinded::new([b"a", b"b", b"c"], rng).unwrap();
    let (evaluated, proof) = honest.evaluate_blinded(blinded.elements(), rng).unwrap();
    let (tagged, its_proof) = other.evaluate_blinded(blinded.elements(), rng).unwrap();
    assert!(blinded.finalize(honest.public(), &evaluated, &proof).is_ok());

    let [a, b, c] = evaluated[..] else { panic!("three were sent") };
    for wrong in [&[a, tagged[1], c][..], &[b, a, c], &[a, b], &[a, b, c, c], &[]] {
        assert_eq!(blinded.finalize(honest.public(), wrong, &proof), Err(Error::Evaluation));
    }
    assert_eq!(blinded.finalize(honest.public(), &tagged, &its_proof), Err(Error::Evaluation));
}

#[test]
fn no_byte_of_a_proof_can_change() {
    let (key, rng) = (key(1), &mut rng(0));
    let blinded = Blinded::new([b"a"], rng).unwrap();
    let (evaluated, proof) = key.evaluate_blinded(blinded.elements(), rng).unwrap();
    let altered =
        (0..64).map(|place| Proof(std::array::from_fn(|at| proof.0[at] ^ (u8::from(at == place) << 7))));
    for proof in altered.chain([Proof([0; 64]), Proof([0xff; 64])]) {
        assert_eq!(blinded.finalize(key.public(), &evaluated, &proof), Err(Error::Evaluation));
    }
}

#[test]
fn the_identity_and_sizes_out_of_range_are_refused() {
    for bytes in [[0; 32], [0xff; 32], [1; 32]] {
        assert_eq!(Element::from_bytes(&bytes), Err(Error::Element));
    }
    let (key, rng) = (key(1), &mut rng(0));
    assert_eq!(key.evaluate_blinded(&[], rng), Err(Error::BatchSize(0)));
    assert_eq!(key.evaluate_blinded(&vec![*key.public(); 65_536], rng), Err(Error::BatchSize(65_536)));
    assert_eq!(key.evaluate(&[0; 65_536]), Err(Error::InputTooLong(65_536)));
    assert_eq!(Blinded::new([[0; 65_536]], rng).err(), Some(Error::InputTooLong(65_536)));
}

#[test]
fn a_mac_binds_its_key_domain_and_message() {
    let (output, other) = (key(1).evaluate(b"a").unwrap(), key(1).evaluate(b"b").unwrap());
    let mac = output.mac("report", b"text");
    assert!(output.has_signed("report", b"text", &mac));
    assert!(!other.has_signed("report", b"text", &mac));
    assert!(!output.has_signed("reportt", b"ext", &mac));
    assert!(!output.has_signed("report", b"texu", &mac));
    assert_eq!(format!("{output:?}"), "Output(..)");
}
