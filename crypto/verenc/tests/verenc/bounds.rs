//! The parameter sets: their security, their sizes, and that no others decode.

use tamandua_primitives::codec;
use tamandua_verenc::*;

use crate::support::*;

#[test]
fn every_listed_scheme_has_128_bits_with_all_entries_or_a_private_subset() {
    for scheme in Scheme::ALL {
        for keeping in [Keeping::All, Keeping::PrivateSubset] {
            assert!(scheme.security_bits(keeping) > 128.0 - 1e-9, "{scheme} {keeping:?}");
        }
    }
}

#[test]
fn a_subset_that_can_be_redrawn_loses_what_was_worked_out_for_it() {
    for (name, private, redrawn) in [
        ("dkgith-64-48", 130.0, 90.0),
        ("dkgith-4-64", 128.0, 96.0),
        ("dkgith-16-32", 128.0, 120.0),
        ("dkgith-85-20", 128.2, 128.2),
        ("robust-132-64", 128.1, 122.0),
        ("robust-192-36", 128.2, 95.9),
        ("robust-160-80", 130.3, 76.3),
        ("robust-256-226", 129.7, 129.7),
    ] {
        let bits = |keeping| (name.parse::<Scheme>().unwrap().security_bits(keeping) * 10.0).round() / 10.0;
        assert_eq!(
            (bits(Keeping::PrivateSubset), bits(Keeping::RedrawnSubset)),
            (private, redrawn),
            "{name}"
        );
    }
}

#[test]
fn the_papers_smallest_helium_set_falls_short_and_does_not_decode() {
    let weak = trial::scheme(Family::Helium, 16, 31, 31);
    assert_eq!(weak.security_bits(Keeping::All), 124.0);
    assert!(codec::decode::<Scheme>(&codec::encode(&weak), 7).is_err());
    assert_eq!("helium-16-31".parse::<Scheme>(), Err(Error::UnknownScheme));
    assert_eq!("helium".parse::<Scheme>().unwrap().to_string(), "helium-16-32");
}

#[test]
fn every_listed_scheme_recovers_from_its_subset_and_is_no_larger_than_in_the_paper() {
    // Table 1: the proof, the ciphertext, and its random subset. Its AES proofs are of another statement.
    let paper = |scheme: Scheme| match scheme.to_string().as_str() {
        "dkgith-64-48" => [9360, 3120, 975].map(Some),
        "dkgith-85-20" => [4276, 1300, 1300].map(Some),
        "dkgith-16-32" => [5248, 2080, 1950].map(Some),
        "dkgith-4-64" => [8352, 4160, 3120].map(Some),
        "robust-132-64" => [11781, 6596, 6499].map(Some),
        "robust-192-36" => [15265, 15132, 14065].map(Some),
        "robust-160-80" => [14337, 7760, 5335].map(Some),
        "robust-256-226" => [26017, 2910, 2910].map(Some),
        "helium-57-22" => [None, Some(17676), None],
        "helium-256-16" => [None, Some(12864), None],
        _ => [None; 3],
    };
    for &scheme in Scheme::ALL {
        let kinds =
            if scheme.applies_to(Kind::P256) { [Kind::P256; 2] } else { [Kind::Aes128, Kind::MlKem512] };
        let (secret, vault) = (secret(kinds[0], 0), vault(kinds[1], 0));
        let sealed = seal(scheme, &secret, &vault);
        let verified = sealed.verify().unwrap();
        let (all, subset) = (verified.keep_all(), verified.keep_subset(&[1; 32]));
        assert_same(&subset.recover(&vault).unwrap(), &secret);
        assert_eq!(
            (subset.ciphertext.len() - 32) * scheme.entries(),
            (all.ciphertext.len() - 32) * scheme.kept()
        );
        let sizes = [sealed.proof.len(), all.ciphertext.len(), subset.ciphertext.len()];
        for (size, paper) in sizes.into_iter().zip(paper(scheme)) {
            assert!(
                paper.is_none_or(|paper: usize| size * 100 <= paper * 105),
                "{scheme}: {size} for {paper:?}"
            );
        }
    }
}

#[test]
fn the_subset_follows_the_verifiers_coins() {
    let sealed = seal("dkgith-4-64".parse().unwrap(), &secret(Kind::Ed25519, 0), &vault(Kind::Ed25519, 0));
    let verified = sealed.verify().unwrap();
    let entries = |backup: Backup| backup.ciphertext[32..].as_chunks::<64>().0.to_vec();
    let mut unseen = entries(verified.keep_all());
    let mut always = unseen.clone();
    for coins in 0..64 {
        let kept = entries(verified.keep_subset(&[coins; 32]));
        unseen.retain(|entry| !kept.contains(entry));
        always.retain(|entry| kept.contains(entry));
    }
    assert_eq!((unseen.len(), always.len()), (0, 0));
}

#[test]
fn the_longest_proof_fits_its_file() {
    let sealed = seal("robust-192-36".parse().unwrap(), &secret(Kind::P256, 0), &vault(Kind::MlKem1024, 0));
    for file in [EscrowFile::Backup(sealed.verify().unwrap().keep_all()), EscrowFile::Sealed(sealed)] {
        assert!(file.to_pem().len() <= EscrowFile::MAX_BYTES);
        assert_eq!(EscrowFile::from_pem(file.to_pem().as_bytes()), Ok(file));
    }
}
