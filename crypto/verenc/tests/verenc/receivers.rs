//! Which keys can receive, and proof that they are held.

use curve25519_dalek::constants::{ED25519_BASEPOINT_POINT, EIGHT_TORSION};
use tamandua_verenc::*;

use crate::support::*;

fn bad_keys() -> Vec<PublicKey> {
    let edwards = |point: curve25519_dalek::EdwardsPoint| PublicKey::Ed25519(point.compress().0);
    let rsa = |modulus: Vec<u8>, exponent| PublicKey::Rsa(RsaPublicKey { modulus, exponent });
    let PublicKey::P256(mut compact) = vault(Kind::P256, 0).public_key().unwrap() else { unreachable!() };
    compact[0] = 5;
    vec![
        edwards(EIGHT_TORSION[0]),
        edwards(EIGHT_TORSION[1]),
        edwards(ED25519_BASEPOINT_POINT + EIGHT_TORSION[4]),
        PublicKey::P256([0; 33]),
        PublicKey::P256(compact),
        PublicKey::Secp256k1([0; 33]),
        rsa(vec![], 3),
        rsa(vec![0xfe; 256], 3),
        rsa([vec![0], vec![0xff; 256]].concat(), 3),
        rsa(vec![0xff; 256], 0),
        rsa(vec![0xff; 256], 1),
        rsa(vec![0xff; 256], 4),
    ]
}

#[test]
fn a_malformed_key_is_neither_a_receiver_nor_a_statement() {
    let sealed = seal("dkgith".parse().unwrap(), &secret(Kind::Ed25519, 0), &vault(Kind::Ed25519, 0));
    for key in bad_keys() {
        assert!(matches!(key.check_receiver(), Err(Error::InvalidKey(_))), "{key:?}");
        assert_ne!(key.fingerprint(), sealed.claim.receiver.fingerprint());
        let claim = Claim { statement: Statement::Key(key), ..sealed.claim.clone() };
        assert!(matches!(Sealed { claim, ..sealed.clone() }.verify(), Err(Error::InvalidKey(_))));
    }
}

#[test]
fn a_receiver_is_no_short_rsa_key_and_no_unreduced_lattice_key() {
    for key in [secret(Kind::Rsa, 0).public_key().unwrap(), PublicKey::MlKem768(Box::new([0xff; 1184]))] {
        let sealed = Sealed::new(&secret(Kind::P256, 0), key, Scheme::ALL[0], Binding::default(), &[0; 32]);
        assert!(matches!(sealed, Err(Error::InvalidKey(_))));
    }
}

#[test]
fn possession_is_proved_for_one_key_and_one_context() {
    for kind in [Kind::Ed25519, Kind::P256, Kind::Secp256k1, Kind::Rsa] {
        let (key, proof) =
            (vault(kind, 0).public_key().unwrap(), vault(kind, 0).prove_possession(b"here").unwrap());
        assert!(key.proves_possession());
        assert_eq!(key.check_possession(b"here", &proof), Ok(()));
        assert_eq!(key.check_possession(b"there", &proof), Err(Error::InvalidProof));
        assert_eq!(key.check_possession(b"here", &[]), Err(Error::InvalidProof));
        assert_eq!(
            vault(kind, 1).public_key().unwrap().check_possession(b"here", &proof),
            Err(Error::InvalidProof)
        );
        for place in 0..proof.len() {
            let mut flipped = proof.clone();
            flipped[place] ^= 1;
            assert_eq!(key.check_possession(b"here", &flipped), Err(Error::InvalidProof));
        }
    }
}

#[test]
fn a_lattice_key_proves_nothing_and_says_so() {
    let (secret, key) = (vault(Kind::MlKem768, 0), vault(Kind::MlKem768, 0).public_key().unwrap());
    assert!(!key.proves_possession());
    assert_eq!(key.check_possession(b"here", &secret.prove_possession(b"here").unwrap()), Ok(()));
    assert_eq!(key.check_possession(b"here", &[0]), Err(Error::InvalidProof));
}

#[test]
fn openssl_opens_an_rsa_capsule() {
    let (folder, vault) = (Folder::new(), vault(Kind::Rsa, 0));
    let backup = seal(trial::scheme(Family::Dkgith, 2, 1, 1), &secret(Kind::P256, 0), &vault)
        .verify()
        .unwrap()
        .keep_all();
    folder.write("key", rsa_file(2));
    folder.write("capsule", &backup.ciphertext[32..][..256]);
    let options = "-pkeyopt rsa_padding_mode:oaep -pkeyopt rsa_oaep_md:sha256";
    assert_eq!(folder.run(&format!("openssl pkeyutl -decrypt -inkey key -in capsule {options}")).len(), 32);
}
