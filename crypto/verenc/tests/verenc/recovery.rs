//! Honest runs, and the secrets that are hard to get back.

use crypto_bigint::{BoxedUint, ConcatenatingMul, Limb, NonZero};
use rsa::pkcs8::DecodePrivateKey;
use rsa::traits::PrivateKeyParts;
use tamandua_primitives::{Hash, codec};
use tamandua_verenc::*;

use crate::support::*;

const RECEIVERS: [Kind; 7] =
    [Kind::Ed25519, Kind::P256, Kind::Secp256k1, Kind::Rsa, Kind::MlKem512, Kind::MlKem768, Kind::MlKem1024];

#[test]
fn every_relation_is_recovered_by_every_kind_of_receiver_and_by_no_other() {
    for receiver in RECEIVERS {
        let (vault, other) = (vault(receiver, 0), vault(receiver, 1));
        for (scheme, kind) in cases(3, 3) {
            let secret = secret(kind, 0);
            let mut backup = seal(scheme, &secret, &vault).verify().unwrap().keep_all();
            assert_same(&backup.recover(&vault).unwrap(), &secret);
            assert_eq!(backup.recover(&other).unwrap_err(), Error::WrongReceiver);

            backup.claim.receiver = other.public_key().unwrap();
            assert_eq!(
                backup.recover(&other).unwrap_err(),
                Error::Unrecoverable,
                "{scheme} {kind} {receiver}"
            );
        }
    }
}

#[test]
fn each_entry_alone_gives_the_secret() {
    for (scheme, kind) in cases(3, 9) {
        let (secret, vault) = (secret(kind, 0), vault(Kind::Ed25519, 0));
        let backup = seal(scheme, &secret, &vault).verify().unwrap().keep_all();
        let (salt, entries) = backup.ciphertext.split_at(32);
        for entry in entries.chunks(entries.len() / scheme.entries()) {
            let alone = Backup { ciphertext: [salt, entry].concat(), ..backup.clone() };
            assert_same(&alone.recover(&vault).unwrap(), &secret);
        }
    }
}

#[test]
fn aes_keys_with_a_zero_sbox_input_are_recovered_wherever_it_falls() {
    let (scheme, vault) = (Scheme::default_for(Kind::Aes128).unwrap(), vault(Kind::MlKem512, 0));
    let claim = claim(scheme, &secret(Kind::Aes128, 0), &vault);
    // The key schedule, each block's first nine rounds, and the last round.
    for sboxes in [0..40, 40..184, 184..328, 328..360] {
        let has_zero = |key: &[u8; 16]| trial::sbox_inputs(&claim, key)[sboxes.clone()].contains(&0);
        let key = Secret::aes128(&(0..=255).map(|byte| [byte; 16]).find(has_zero).unwrap());
        assert_same(&seal(scheme, &key, &vault).verify().unwrap().keep_all().recover(&vault).unwrap(), &key);
    }
}

#[test]
fn an_rsa_exponent_that_misses_the_small_factors_of_the_order_still_splits_the_modulus() {
    let key = rsa::PrivateKey::from_pkcs8_pem(str::from_utf8(rsa_file(0)).unwrap()).unwrap();
    let [p, q] = [0, 1].map(|n| key.primes()[n].wrapping_sub(BoxedUint::one()));
    let (mut multiple, public) = (p.concatenating_mul(&q), rsa_public(&secret(Kind::Rsa, 0)));
    for small in 2..=255u32 {
        // Once for each prime of the modulus.
        for _ in 0..2 {
            let (quotient, rest) = multiple.div_rem_limb(NonZero::new(Limb::from(small)).unwrap());
            if rest == Limb::ZERO && (2..small).all(|divisor| !small.is_multiple_of(divisor)) {
                multiple = quotient;
            }
        }
    }
    let found = trial::factor_with(&public, &multiple.to_be_bytes()).unwrap();
    assert_eq!(rsa_public(&found), public);
}

#[test]
fn an_rsa_modulus_of_three_primes_passes_and_then_says_why_it_does_not_open() {
    let keys = [0, 1].map(|n| rsa::PrivateKey::from_pkcs8_pem(str::from_utf8(rsa_file(n)).unwrap()).unwrap());
    let primes = keys.iter().flat_map(|key| key.primes()).take(3).map(|prime| prime.as_ref().clone());
    let key = trial::rsa_key(rsa::PrivateKey::from_primes(primes.collect(), 65537u32.into()).unwrap());
    let vault = vault(Kind::Ed25519, 0);
    let backup = seal(trial::scheme(Family::Dkgith, 2, 2, 2), &key, &vault).verify().unwrap().keep_all();
    assert_eq!(backup.recover(&vault).unwrap_err(), Error::NotTwoPrimes);
}

#[test]
fn a_scheme_takes_only_its_own_kinds() {
    let receiver = vault(Kind::Ed25519, 0).public_key().unwrap();
    for (name, kind) in
        [("helium", Kind::P256), ("robust", Kind::Rsa), ("dkgith", Kind::Aes128), ("dkgith", Kind::MlKem768)]
    {
        let scheme = name.parse().unwrap();
        let sealed = Sealed::new(&secret(kind, 0), receiver.clone(), scheme, Binding::default(), &[0; 32]);
        assert_eq!(sealed, Err(Error::WrongScheme(scheme, kind)));
    }
}

#[test]
fn a_short_or_unreduced_rsa_plaintext_is_refused() {
    let key = rsa_public(&secret(Kind::Rsa, 0));
    for block in [&[][..], b"short", &[[0; 64], [1; 64]].concat(), &key.modulus, &[1; 129]] {
        assert!(matches!(Secret::rsa_plaintext(&key, block), Err(Error::InvalidKey(_))));
    }
}

/// Old backups must open, and validators of every build must agree. If this changes, so must the claim's version.
#[test]
fn proofs_and_backups_keep_their_bytes() {
    let modulus = vec![0xfd; 256];
    let mut receivers = vec![PublicKey::Rsa(RsaPublicKey { modulus, exponent: 65537 })];
    receivers.extend(
        RECEIVERS.iter().filter(|kind| **kind != Kind::Rsa).map(|kind| vault(*kind, 0).public_key().unwrap()),
    );
    let mut all = [Vec::new(), Vec::new()];
    for (scheme, kind) in
        cases(3, 2).into_iter().filter(|(_, kind)| !matches!(kind, Kind::Rsa | Kind::RsaPlaintext))
    {
        for receiver in &receivers {
            let sealed =
                Sealed::new(&secret(kind, 0), receiver.clone(), scheme, binding(), &[7; 32]).unwrap();
            let is_newer = matches!(kind, Kind::P384 | Kind::X25519 | Kind::Aes256);
            all[usize::from(is_newer)].push(codec::encode(&(&sealed, sealed.verify().unwrap().keep_all())));
        }
    }
    assert_eq!(
        all.map(|all| Hash::of("test", &all).to_string()),
        [
            "83298002e6015b5588df1978294d8c95d805cfc5d5f4b95e84112b3e06b92979",
            "e604a239ef539bd97984cc2cd5b90192144ace9fa4a2e654fefc211bbc1de234"
        ]
    );
}
