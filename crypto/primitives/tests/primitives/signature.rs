//! Signatures, alone and in batches.

use tamandua_primitives::{Hash, PublicKey, Signature, SigningKey, verify_signatures};

use crate::support::Seeded;

type Signed = (PublicKey, Hash, Signature);

/// The eight points of small order, then encodings of some of them that are not canonical.
const SMALL_ORDER: [&str; 12] = [
    "0100000000000000000000000000000000000000000000000000000000000000",
    "ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
    "0000000000000000000000000000000000000000000000000000000000000000",
    "0000000000000000000000000000000000000000000000000000000000000080",
    "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a",
    "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa",
    "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
    "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc85",
    "0100000000000000000000000000000000000000000000000000000000000080",
    "ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff",
    "edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
    "eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
];

/// The order of the base point, little-endian.
const ORDER: &str = "edd3f55c1a631258d69cf7a2def9de1400000000000000000000000000000010";

fn signed(rng: &mut Seeded) -> Signed {
    let (key, digest) = (SigningKey::from_seed(&rng.hash().0), rng.hash());
    (key.public_key(), digest, key.sign(&digest.0))
}

fn from_hex(key: &str, r: &str, s: &str) -> Signed {
    let signature = Signature(hex::FromHex::from_hex([r, s].concat()).unwrap());
    (PublicKey(hex::FromHex::from_hex(key).unwrap()), Hash::default(), signature)
}

/// The verdict, which must be the same singly, as a batch of one, and among honest signatures.
fn verdict(item: Signed, honest: &[Signed]) -> bool {
    let single = item.0.verify(&item.1.0, &item.2);
    assert_eq!(verify_signatures(&[item]), single);
    assert_eq!(verify_signatures(&[honest, &[item]].concat()), single);
    single
}

#[test]
fn a_batch_agrees_with_single_checks() {
    let mut rng = Seeded::new(1);
    let honest: Vec<Signed> = (0..150).map(|_| signed(&mut rng)).collect();
    let ((key, digest, signature), other) = (signed(&mut rng), honest[0]);
    let mut off_curve = PublicKey([0; 32]);
    off_curve.0[0] = 2;
    assert!(verify_signatures(&[]));
    assert!(verdict((key, digest, signature), &honest));
    assert!(!verdict((other.0, digest, signature), &honest));
    assert!(!verdict((key, other.1, signature), &honest));
    assert!(!verdict((key, digest, other.2), &honest));
    assert!(!verdict((off_curve, digest, signature), &honest));
}

#[test]
fn points_of_small_order_pass_in_a_batch_as_they_do_alone() {
    let (honest, zero) = ([signed(&mut Seeded::new(2))], "00".repeat(32));
    for key in SMALL_ORDER {
        for r in SMALL_ORDER {
            assert!(verdict(from_hex(key, r, &zero), &honest), "{key} {r}");
        }
    }
}

#[test]
fn an_unreduced_scalar_fails_in_a_batch_as_it_does_alone() {
    assert!(!verdict(from_hex(SMALL_ORDER[0], SMALL_ORDER[0], ORDER), &[signed(&mut Seeded::new(3))]));
}

#[test]
fn a_key_gives_back_its_seed_but_does_not_print_it() {
    let key = SigningKey::from_seed(&[0xab; 32]);
    assert_eq!(*key.seed().unwrap(), [0xab; 32]);
    assert_eq!(format!("{key:?}"), format!("SigningKey({})", key.public_key()));
}

#[test]
fn a_seed_signs_as_an_independent_implementation_does() {
    for byte in 0..32 {
        let (seed, message) = ([byte; 32], vec![byte; 9 * usize::from(byte)]);
        let expected = ed25519_zebra::SigningKey::from_bytes(&seed).sign(&message);
        assert_eq!(SigningKey::from_seed(&seed).sign(&message).0, expected.to_bytes());
    }
}

#[test]
fn a_scalar_alone_signs_for_the_same_public_key() {
    let original = SigningKey::from_seed(&[0xab; 32]);
    let key = SigningKey::from_scalar(&original.scalar()).unwrap();
    assert_eq!((key.public_key(), key.seed()), (original.public_key(), None));
    let (one, two) = (key.sign(b"one"), key.sign(b"two"));
    assert!(original.public_key().verify(b"one", &one));
    assert_ne!(one.0[..32], two.0[..32], "a nonce is never used twice");
    assert!(SigningKey::from_scalar(&[0; 32]).is_none());
    assert!(SigningKey::from_scalar(&hex::FromHex::from_hex(ORDER).unwrap()).is_none());
}
