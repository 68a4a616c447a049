//! Key derivation and PKVerify.

use std::collections::BTreeSet;

use tamandua_credentials::Error;
use tamandua_credentials::attribute::{MAX_MASTER_KEY_BYTES, MasterKey, MasterSecret, Scheme};

fn plain(seed: u8) -> MasterSecret {
    MasterSecret::from_seed(Scheme::plain(16).unwrap(), &[seed; 32])
}

#[test]
fn every_size_of_the_paper_derives_keys_that_verify() {
    let schemes =
        [Scheme::plain(16), Scheme::plain(32), Scheme::plain(64), Scheme::hashed(128), Scheme::hashed(256)];
    for scheme in schemes.map(Result::unwrap) {
        let master = MasterSecret::from_seed(scheme, &[1; 32]);
        let encoded = master.public().to_bytes();
        assert!(encoded.len() == 3 + 32 * (scheme.bits() + 2) && encoded.len() <= MAX_MASTER_KEY_BYTES);
        let public = MasterKey::from_bytes(&encoded).unwrap();
        for byte in [0, 0x5a, 0xff] {
            let attribute = vec![byte; scheme.bits() / 8];
            let (key, proof) = master.derive_with_proof(&attribute).unwrap();
            assert_eq!(key.public(), master.derive(&attribute).unwrap().public());
            assert_eq!(public.verify(&attribute, key.public(), &proof), Ok(()));
        }
    }
}

#[test]
fn each_attribute_has_a_key_of_its_own() {
    for scheme in [Scheme::plain(8), Scheme::hashed(128)] {
        let master = MasterSecret::from_seed(scheme.unwrap(), &[1; 32]);
        let keys: BTreeSet<_> =
            (0..=255).map(|byte| *master.derive(&[byte]).unwrap().public().as_bytes()).collect();
        assert_eq!(keys.len(), 256);
    }
}

#[test]
fn a_key_of_another_attribute_or_master_is_refused() {
    let (master, other) = (plain(1), plain(2));
    for attribute in [[0, 0], [0, 3]] {
        let (key, proof) = master.derive_with_proof(&attribute).unwrap();
        let strangers =
            [other.derive_with_proof(&attribute).unwrap(), master.derive_with_proof(&[0, 5]).unwrap()];
        for (stranger, its_proof) in &strangers {
            for (key, proof) in [(stranger, its_proof), (stranger, &proof), (&key, its_proof)] {
                assert_eq!(master.public().verify(&attribute, key.public(), proof), Err(Error::Derivation));
            }
        }
    }
}

#[test]
fn a_last_step_to_a_chosen_key_is_refused() {
    let (master, chosen) = (plain(1), plain(2).derive(&[0, 3]).unwrap());
    let (_, mut proof) = master.derive_with_proof(&[0, 3]).unwrap();
    proof[96..128].copy_from_slice(chosen.public().as_bytes());
    assert_eq!(master.public().verify(&[0, 3], chosen.public(), &proof), Err(Error::Derivation));
}

#[test]
fn no_byte_of_a_keys_proof_can_change_or_go() {
    let master = plain(1);
    let (key, proof) = master.derive_with_proof(&[1, 2]).unwrap();
    let verify = |proof: &[u8]| master.public().verify(&[1, 2], key.public(), proof);
    for place in 0..proof.len() {
        let mut altered = proof.clone();
        altered[place] ^= 2;
        assert_eq!(
            (verify(&altered), verify(&proof[..place])),
            (Err(Error::Derivation), Err(Error::Derivation))
        );
    }
    assert_eq!(verify(&[&proof[..], &[0]].concat()), Err(Error::Derivation));
}

#[test]
fn malformed_master_keys_schemes_and_attributes_are_refused() {
    let good = plain(1).public().to_bytes();
    let with = |place: usize, bytes: &[u8]| [&good[..place], bytes, &good[place + bytes.len()..]].concat();
    let longer = [&good[..], &[0]].concat();
    for bad in
        [with(0, &[2]), with(1, &[1]), with(2, &[3]), with(67, &[0; 32]), good[..99].to_vec(), longer, vec![]]
    {
        assert_eq!(MasterKey::from_bytes(&bad), Err(Error::MasterKey));
    }
    for scheme in
        [Scheme::plain(0), Scheme::plain(12), Scheme::plain(72), Scheme::hashed(64), Scheme::hashed(264)]
    {
        assert_eq!(scheme, Err(Error::Scheme));
    }
    assert_eq!(plain(1).derive(&[1]).err(), Some(Error::AttributeLength { expected: 2, found: 1 }));
}

#[test]
fn a_signature_binds_its_master_key_and_its_message() {
    let (master, signature) = (plain(1), plain(1).sign(b"mine"));
    assert!(master.public().has_signed(b"mine", &signature));
    assert!(
        !master.public().has_signed(b"thine", &signature)
            && !plain(2).public().has_signed(b"mine", &signature)
    );
    for place in 0..64 {
        let mut altered = signature;
        altered[place] ^= 0x80;
        assert!(!master.public().has_signed(b"mine", &altered));
    }
}
