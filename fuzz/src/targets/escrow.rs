//! Sealed keys, backups and proofs of possession.

use tamandua_primitives::codec;
use tamandua_verenc::*;

use crate::world::keys::{self, CURVES, LATTICES};
use crate::{Case, canonical, case, leak, shown};

pub fn cases() -> Vec<Case> {
    let mut vaults = Vec::from_iter(CURVES.into_iter().chain(LATTICES).map(keys::vault));
    vaults.push(trial::rsa_key(keys::rsa(2048)));
    let (vaults, rsa) = (leak(vaults), trial::rsa_key(keys::rsa(1024)));
    let Ok(PublicKey::Rsa(modulus)) = rsa.public_key() else { unreachable!() };
    let mut secrets = Vec::from_iter(
        CURVES.into_iter().chain([Kind::Aes128, Kind::P384, Kind::X25519, Kind::Aes256]).map(keys::secret),
    );
    secrets.extend([Secret::rsa_plaintext(&modulus, &[1; 128]).unwrap(), rsa]);

    // Each relation with each protocol that takes it, and with each kind of receiver in turn.
    let mut receivers = vaults.iter().cycle();
    let mut cases = Vec::new();
    for secret in &secrets {
        for family in [Family::Dkgith, Family::Robust, Family::Helium] {
            let scheme = trial::scheme(family, 4, 2, 2);
            if scheme.applies_to(secret.kind()) {
                cases.extend(small(scheme, secret, receivers.next().unwrap()));
            }
        }
    }

    let seal = |scheme: &str| {
        let (receiver, binding) = (vaults[0].public_key().unwrap(), Binding::new("backup").unwrap());
        Sealed::new(&secrets[0], receiver, scheme.parse().unwrap(), binding, &[0; 32]).unwrap()
    };
    let honest = ["dkgith", "robust"].map(seal);
    let files =
        [EscrowFile::Sealed(honest[0].clone()), EscrowFile::Backup(honest[0].verify().unwrap().keep_all())];
    let held =
        |vault: &Secret| codec::encode(&(vault.public_key().unwrap(), vault.prove_possession(b"").unwrap()));
    cases.extend([
        case(honest.each_ref().map(codec::encode), move |input| {
            let sealed: Sealed = canonical(input)?;
            shown(sealed.verify()).map(|_| assert!(honest.contains(&sealed), "a changed proof was verified"))
        }),
        case(files.map(|file| file.to_pem()), |input| {
            let file = shown(EscrowFile::from_pem(input))?;
            assert_eq!(EscrowFile::from_pem(file.to_pem().as_bytes()), Ok(file));
            Some(())
        }),
        case(vaults.iter().map(held), |input| {
            let (key, proof): (PublicKey, Vec<u8>) = canonical(input)?;
            key.fingerprint();
            shown(key.check_possession(b"", &proof))?;
            let is_known = vaults.iter().any(|vault| vault.public_key().as_ref() == Ok(&key));
            assert!(is_known || !key.proves_possession(), "possession of another key was proved");
            Some(())
        }),
    ]);
    cases.extend(split(&secrets[0], &vaults[0]));
    cases
}

fn split(secret: &Secret, vault: &Secret) -> [Case; 3] {
    let sealed = Sealed::new(
        secret,
        vault.public_key().unwrap(),
        trial::scheme(Family::Dkgith, 4, 2, 2),
        Binding::default(),
        &[0; 32],
    );
    let (backup, shares) =
        (leak(sealed.unwrap().verify().unwrap().keep_all()), leak(vault.split(2, 2, &[0; 32]).unwrap()));
    let (quorum, honest) = (shares[0].quorum(), leak(shares[0].decrypt(backup).unwrap()));
    [
        case([honest.to_pem().as_bytes()], move |input| {
            let partial = shown(Partial::from_pem(input))?;
            shown(partial.verify(quorum, backup)).map(|()| assert_eq!(partial, *honest))
        }),
        case([shares[0].to_pem().as_bytes()], move |input| {
            shown(shown(Share::from_pem(input))?.decrypt(backup)).map(drop)
        }),
        case([quorum.to_pem()], move |input| shown(honest.verify(&shown(Quorum::from_pem(input))?, backup))),
    ]
}

/// Verification and recovery under a `scheme` that is quick, and too weak to stop a forgery.
fn small(scheme: Scheme, secret: &Secret, vault: &'static Secret) -> [Case; 2] {
    let sealed =
        Sealed::new(secret, vault.public_key().unwrap(), scheme, Binding::default(), &[0; 32]).unwrap();
    let backup = sealed.verify().unwrap().keep_all();
    let seed = |bytes: &[u8]| [codec::encode(&(&sealed.claim.statement, &sealed.claim.receiver, bytes))];
    let read = move |input: &[u8]| {
        let (statement, receiver, bytes): (Statement, _, Vec<u8>) = canonical(input)?;
        statement.fingerprint();
        Some((Claim { scheme, binding: Binding::default(), statement, receiver }, bytes))
    };
    let recover = move |backup: Backup| {
        let (found, claim) = (shown(backup.recover(vault))?, backup.claim);
        assert_eq!(found.statement(&claim.binding, &claim.receiver), Ok(claim.statement.proved()));
        Some(())
    };
    [
        case(seed(&sealed.proof), move |input| {
            let (claim, proof) = read(input)?;
            recover(shown(Sealed { claim, proof }.verify())?.keep_all())
        }),
        case(seed(&backup.ciphertext), move |input| {
            let (claim, ciphertext) = read(input)?;
            recover(Backup { claim, ciphertext })
        }),
    ]
}
