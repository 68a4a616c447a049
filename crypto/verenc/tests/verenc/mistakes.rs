//! Mistakes that are easy to make in these protocols, and that no honest run shows.

use std::collections::BTreeSet;

use tamandua_verenc::*;

use crate::cheating::lucky;
use crate::support::*;

/// Whether two proofs have sixteen bytes in a row in common, after their salts.
fn overlap(a: &Sealed, b: &Sealed) -> bool {
    let windows: BTreeSet<_> = a.proof[32..].windows(16).collect();
    b.proof[32..].windows(16).any(|window| windows.contains(window))
}

/// If the encryption's coins came from the salt and the party's place, these two proofs would share the capsule
/// of every repetition in which they hide the same party, and anyone could compute its pad.
#[test]
fn the_hidden_partys_capsule_does_not_follow_from_public_data() {
    for receiver in [Kind::MlKem512, Kind::Ed25519, Kind::Rsa] {
        let claim =
            claim(trial::scheme(Family::Helium, 2, 16, 16), &secret(Kind::Aes128, 0), &vault(receiver, 0));
        let [a, b] =
            [0, 1].map(|n| trial::prove(claim.clone(), &secret(Kind::Aes128, n), &[0; 32], &[]).unwrap());
        assert_eq!(a.proof[..32], b.proof[..32], "all that is public is the same");
        assert!(!overlap(&a, &b), "{receiver}");
    }
}

/// The prover is honest in all but its secret, so every share lies on its polynomial and every hash is right.
#[test]
fn the_robust_polynomial_is_tied_to_the_statement() {
    for kind in CURVES {
        let claim = claim("robust".parse().unwrap(), &secret(kind, 0), &vault(kind, 0));
        let sealed = trial::prove(claim, &secret(kind, 1), &[0; 32], &[]).unwrap();
        assert_eq!(sealed.verify().unwrap_err(), Error::InvalidProof);
    }
}

#[test]
fn a_first_entry_that_decapsulates_to_a_wrong_aes_key_is_passed_over() {
    let (key, vault) = (secret(Kind::Aes128, 0), vault(Kind::MlKem768, 0));
    assert_same(
        &lucky(trial::scheme(Family::Helium, 2, 2, 2), &key, &vault, 1).recover(&vault).unwrap(),
        &key,
    );
}

#[test]
fn one_key_sealed_twice_with_the_same_entropy_shares_no_seed() {
    for (scheme, kind) in cases(2, 16) {
        let secret = secret(kind, 0);
        let first = seal(scheme, &secret, &vault(Kind::Ed25519, 0));
        assert!(overlap(&first, &seal(scheme, &secret, &vault(Kind::Ed25519, 0))));
        assert!(!overlap(&first, &seal(scheme, &secret, &vault(Kind::Ed25519, 1))), "{scheme} {kind}");
        let elsewhere =
            Sealed::new(&secret, first.claim.receiver.clone(), scheme, Binding::default(), &[7; 32]);
        assert!(!overlap(&first, &elsewhere.unwrap()), "{scheme} {kind}");
    }
}

#[test]
fn every_verifier_keeps_the_same_bytes_on_any_number_of_threads() {
    let pools = [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for (scheme, kind) in cases(4, 4) {
        let sealed = seal(scheme, &secret(kind, 0), &vault(Kind::Ed25519, 0));
        let [a, b] = pools.each_ref().map(|pool| pool.install(|| sealed.verify().unwrap().keep_all()));
        assert_eq!(a, b);
    }
}

#[test]
fn a_proof_of_any_other_length_is_an_error() {
    for (scheme, kind) in cases(2, 2) {
        let sealed = seal(scheme, &secret(kind, 0), &vault(Kind::Ed25519, 0));
        for len in [0, 31, 32, 64, sealed.proof.len() - 1, sealed.proof.len() + 1, 2 * sealed.proof.len()] {
            let mut resized = sealed.clone();
            resized.proof.resize(len, 0);
            assert_eq!(resized.verify().unwrap_err(), Error::InvalidProof);
        }
        for byte in [0, 0xff] {
            let filled = Sealed { proof: vec![byte; sealed.proof.len()], ..sealed.clone() };
            assert_eq!(filled.verify().unwrap_err(), Error::InvalidProof);
        }
    }
}

#[test]
fn a_backup_with_every_entry_spoiled_is_an_error_and_not_a_key() {
    for (scheme, kind) in cases(2, 2) {
        let (secret, vault) = (secret(kind, 0), vault(Kind::Ed25519, 0));
        let backup = lucky(scheme, &secret, &vault, 2);
        for ciphertext in [backup.ciphertext.clone(), vec![0; backup.ciphertext.len()], Vec::new()] {
            let error = Backup { ciphertext, ..backup.clone() }.recover(&vault).unwrap_err();
            assert_eq!(error, Error::Unrecoverable, "{scheme} {kind}");
        }
    }
}
