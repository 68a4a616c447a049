//! Dishonest provers, against every protocol and relation.

use rayon::prelude::*;
use tamandua_primitives::codec;
use tamandua_verenc::*;

use crate::support::*;

fn refused(sealed: &Sealed) -> bool {
    matches!(sealed.verify(), Err(Error::InvalidProof))
}

#[test]
fn a_wrong_secret_is_refused() {
    for (scheme, kind) in cases(4, 4) {
        let claim = claim(scheme, &secret(kind, 0), &vault(Kind::Ed25519, 0));
        assert!(trial::prove(claim.clone(), &secret(kind, 0), &[0; 32], &[]).unwrap().verify().is_ok());
        assert!(refused(&trial::prove(claim, &secret(kind, 1), &[0; 32], &[]).unwrap()), "{scheme} {kind}");
    }
}

#[test]
fn an_aes_key_that_fits_only_one_block_is_refused() {
    for (kind, (block, byte)) in [Kind::Aes128, Kind::Aes256]
        .into_iter()
        .flat_map(|kind| [(0, 0), (0, 15), (1, 0), (1, 15)].map(|at| (kind, at)))
    {
        let key = secret(kind, 0);
        let mut claim = claim(trial::scheme(Family::Helium, 2, 1, 1), &key, &vault(Kind::Ed25519, 0));
        let (Statement::Aes128(blocks) | Statement::Aes256(blocks)) = &mut claim.statement else {
            unreachable!()
        };
        blocks[block][byte] ^= 1;
        assert!(refused(&trial::prove(claim, &key, &[0; 32], &[]).unwrap()));
    }
}

#[test]
fn spoiled_shares_are_refused_unless_all_stay_hidden() {
    for (scheme, kind) in cases(4, 4) {
        // Whichever parties stay hidden, one of these is opened.
        let count = if scheme.family() == Family::Robust { scheme.entries() + 1 } else { 2 };
        let spoiled: Vec<_> = (0..count).map(|party| (0, party)).collect();
        let (secret, vault) = (secret(kind, 0), vault(Kind::MlKem512, 0));
        let sealed = trial::prove(claim(scheme, &secret, &vault), &secret, &[0; 32], &spoiled).unwrap();
        assert!(refused(&sealed), "{scheme} {kind}");
    }
}

#[test]
fn a_proof_holds_for_no_other_statement_receiver_owner_chain_or_label() {
    let label = |text| Binding::new(text).unwrap();
    for (scheme, kind) in cases(4, 4) {
        let sealed = seal(scheme, &secret(kind, 0), &vault(Kind::Ed25519, 0));
        let honest = || sealed.claim.clone();
        for claim in [
            claim(scheme, &secret(kind, 1), &vault(Kind::Ed25519, 0)),
            Claim { receiver: vault(Kind::Ed25519, 1).public_key().unwrap(), ..honest() },
            Claim { binding: label("label").on_chain([1; 32], [9; 32]), ..honest() },
            Claim { binding: label("label").on_chain([9; 32], [2; 32]), ..honest() },
            Claim { binding: label("other").on_chain([1; 32], [2; 32]), ..honest() },
            Claim { binding: label("label"), ..honest() },
        ] {
            assert!(refused(&Sealed { claim, proof: sealed.proof.clone() }), "{scheme} {kind}");
        }
    }
}

/// With three parties, the seed tree also has a leaf that belongs to none.
#[test]
fn any_flipped_byte_of_a_proof_is_refused() {
    for (scheme, kind) in cases(3, 1) {
        // An RSA key's verification takes milliseconds even here, and all that is its own is the offset.
        let step = if matches!(kind, Kind::Rsa | Kind::P384 | Kind::Aes256) { 5 } else { 1 };
        let (secret, vault) = (secret(kind, 0), vault(Kind::MlKem512, 0));
        let vault =
            if matches!(kind, Kind::P256 | Kind::Secp256k1) { vault } else { self::vault(Kind::Ed25519, 0) };
        let sealed = seal(scheme, &secret, &vault);
        (0..sealed.proof.len()).into_par_iter().step_by(step).for_each(|place| {
            let mut flipped = sealed.clone();
            flipped.proof[place] ^= 1 << (place % 8);
            assert!(refused(&flipped), "{scheme} {kind}, byte {place}");
        });
    }
}

#[test]
fn a_seed_above_no_party_is_bound_too() {
    let sealed =
        seal(trial::scheme(Family::Dkgith, 5, 16, 16), &secret(Kind::Ed25519, 0), &vault(Kind::Ed25519, 0));
    let unused = sealed.proof.windows(16).position(|seed| seed == [0; 16]).expect("party 4 is hidden once");
    let mut flipped = sealed.clone();
    flipped.proof[unused + 8] = 1;
    assert!(sealed.verify().is_ok() && refused(&flipped));
}

#[test]
fn any_flipped_byte_of_a_claim_is_refused() {
    let sealed = seal("robust".parse().unwrap(), &secret(Kind::Ed25519, 0), &vault(Kind::Ed25519, 0));
    let bytes = codec::encode(&sealed);
    for place in 0..bytes.len() - sealed.proof.len() {
        let mut flipped = bytes.clone();
        flipped[place] ^= 1 << (place % 8);
        let decoded = codec::decode::<Sealed>(&flipped, bytes.len());
        assert!(!decoded.is_ok_and(|sealed| sealed.verify().is_ok()), "byte {place}");
    }
}

/// The proof of a prover who spoils party 0 of the first repetitions (or the robust variant's first parties)
/// and tries until they all stay hidden.
pub(crate) fn lucky(scheme: Scheme, secret: &Secret, vault: &Secret, spoiled: usize) -> Backup {
    let place = |n| if scheme.family() == Family::Robust { (0, n) } else { (n, 0) };
    let spoiled: Vec<_> = (0..spoiled).map(place).collect();
    let attempt =
        |n| trial::prove(claim(scheme, secret, vault), secret, &[n; 32], &spoiled).unwrap().verify().ok();
    (0..=255).find_map(attempt).expect("one attempt in a few is lucky").keep_all()
}

#[test]
fn a_lucky_prover_who_spoils_all_entries_but_one_still_gives_the_key() {
    for (scheme, kind) in cases(2, 3) {
        let (secret, vault) = (secret(kind, 0), vault(Kind::P256, 0));
        let mut backup = lucky(scheme, &secret, &vault, 2);
        assert_same(&backup.recover(&vault).unwrap(), &secret);

        backup.ciphertext.truncate(32 + (backup.ciphertext.len() - 32) / 3 * 2);
        assert_eq!(backup.recover(&vault).unwrap_err(), Error::Unrecoverable, "the first two were spoiled");
    }
}
