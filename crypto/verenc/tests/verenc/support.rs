//! Seeded keys, keys from `openssl`, and small cases of every protocol.

use std::process::Command;
use std::sync::LazyLock;
use std::{fs, path::PathBuf};

use tamandua_verenc::*;
use tempfile::TempDir;

pub(crate) const CURVES: [Kind; 3] = [Kind::Ed25519, Kind::P256, Kind::Secp256k1];

/// A folder in which to run other programs.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The output of a line of `sh`, which must succeed.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Vec<u8> {
        let output = Command::new("sh").args(["-ec", line]).current_dir(self.0.path()).output().unwrap();
        assert!(output.status.success(), "`{line}`: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }
}

/// Two RSA keys of 1,024 bits, which keep the tests quick, and two of 2,048, which can receive.
pub(crate) fn rsa_file(number: usize) -> &'static [u8] {
    static FILES: LazyLock<[Vec<u8>; 4]> = LazyLock::new(|| {
        [1024, 1024, 2048, 2048].map(|bits| Folder::new().run(&format!("openssl genrsa {bits}")))
    });
    &FILES[number]
}

pub(crate) fn rsa_public(secret: &Secret) -> RsaPublicKey {
    let Ok(PublicKey::Rsa(key)) = secret.public_key() else { panic!("{secret:?} is not an RSA key") };
    key
}

/// A secret to back up. `number` is 0 or 1.
pub(crate) fn secret(kind: Kind, number: u8) -> Secret {
    match kind {
        Kind::Rsa => Secret::from_file(rsa_file(number.into()), None).unwrap(),
        Kind::RsaPlaintext => {
            Secret::rsa_plaintext(&rsa_public(&secret(Kind::Rsa, 0)), &[number + 1; 128]).unwrap()
        }
        _ => Secret::generate(kind, &[number; 32]).unwrap(),
    }
}

/// A receiver's secret. `number` is 0 or 1.
pub(crate) fn vault(kind: Kind, number: u8) -> Secret {
    match kind {
        Kind::Rsa => Secret::from_file(rsa_file(2 + usize::from(number)), None).unwrap(),
        _ => Secret::generate(kind, &[100 + number; 32]).unwrap(),
    }
}

pub(crate) fn binding() -> Binding {
    Binding::new("label").unwrap().on_chain([1; 32], [2; 32])
}

pub(crate) fn claim(scheme: Scheme, secret: &Secret, vault: &Secret) -> Claim {
    let receiver = vault.public_key().unwrap();
    Claim {
        scheme,
        statement: secret.statement(&binding(), &receiver).unwrap(),
        binding: binding(),
        receiver,
    }
}

pub(crate) fn seal(scheme: Scheme, secret: &Secret, vault: &Secret) -> Sealed {
    Sealed::new(secret, vault.public_key().unwrap(), scheme, binding(), &[7; 32]).unwrap()
}

/// Every protocol with every relation, at `parties` and `count`. The robust variant opens half of its parties.
pub(crate) fn cases(parties: u16, count: u16) -> Vec<(Scheme, Kind)> {
    let repeated = |family| trial::scheme(family, parties, count, count);
    let robust = trial::scheme(Family::Robust, 2 * count, count, count);
    let mut cases = Vec::from([Kind::Aes128, Kind::Aes256].map(|kind| (repeated(Family::Helium), kind)));
    cases.extend([Kind::Rsa, Kind::RsaPlaintext].map(|kind| (repeated(Family::Dkgith), kind)));
    cases.extend(
        CURVES
            .into_iter()
            .chain([Kind::P384, Kind::X25519])
            .flat_map(|kind| [(repeated(Family::Dkgith), kind), (robust, kind)]),
    );
    cases
}

/// Asserts that two secrets are one. An Ed25519 key comes back without its seed, and an RSA key with its own d.
#[track_caller]
pub(crate) fn assert_same(found: &Secret, expected: &Secret) {
    match expected.kind() {
        Kind::Ed25519 => {
            assert_eq!(found.signing_key().unwrap().scalar(), expected.signing_key().unwrap().scalar())
        }
        Kind::Rsa => assert_eq!(found.public_key(), expected.public_key()),
        _ => assert_eq!(found.to_file(), expected.to_file()),
    }
}
