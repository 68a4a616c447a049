//! Reading secrets: PKCS#8, SEC 1 and PKCS#1 in PEM or DER, OpenSSH's and `age`'s formats, and AES-128 keys.

use curve25519_dalek::scalar::clamp_integer;
use pkcs8::{EncryptedPrivateKeyInfoRef, ObjectIdentifier, PrivateKeyInfoRef};
use rsa::pkcs1::DecodeRsaPrivateKey;
use sec1::EcPrivateKey;
use tamandua_primitives::SigningKey;

use super::error::{MALFORMED, OTHER_ALGORITHM, malformed};
use super::parts::{self, BAD_RSA, matching, rsa, scalar};
use super::{ED25519, ELLIPTIC, KeyFileError, ML_KEM_512, ML_KEM_768, ML_KEM_1024, RSA, X25519};
use super::{SCALAR, SCALAR_VERSION, age, bare, encrypted, explicit, foreign, openssh, pem};
use crate::keys::Inner;
use crate::{PublicKey, Secret};

const UNRECOGNISED: KeyFileError = KeyFileError::Unrecognised(
    "a private key (PKCS#8, SEC1 or PKCS#1 in PEM or DER, OpenSSH or age) or a bare one (16 or 32 bytes, raw or in hex)",
);

impl Secret {
    /// No key's file is longer, with a chain of certificates beside the key.
    pub const MAX_FILE_BYTES: usize = 64 << 10;

    /// Reads a secret. A file that is not encrypted ignores `passphrase`.
    pub fn from_file(file: &[u8], passphrase: Option<&str>) -> Result<Self, KeyFileError> {
        let secret = match pem::find(file, |label| label.ends_with("PRIVATE KEY") || label == SCALAR)? {
            Some(block) => from_block(&block, passphrase)?,
            None => match from_der(file, passphrase).or_else(|| age::secret(pem::text(file))) {
                Some(secret) => secret?,
                None if PublicKey::from_file(file).is_ok() => return Err(KeyFileError::Public),
                None => {
                    return bare::guess(file)
                        .unwrap_or_else(|| Err(foreign::advice(file).unwrap_or(UNRECOGNISED)));
                }
            },
        };
        secret.public_key()?;
        Ok(secret)
    }
}

fn from_block(block: &pem::Block<'_>, passphrase: Option<&str>) -> Result<Secret, KeyFileError> {
    match (block.label, block.dek_info) {
        (SCALAR, _) => ed25519_scalar(&block.bytes),
        ("OPENSSH PRIVATE KEY", _) => openssh::secret(&block.bytes, passphrase),
        ("DSA PRIVATE KEY", _) => Err(OTHER_ALGORITHM),
        (_, Some(dek_info)) => {
            // A wrong passphrase sometimes leaves sound padding.
            let der = encrypted::decrypt_traditional(dek_info, &block.bytes, passphrase)?;
            from_der(&der, None).unwrap_or(Err(KeyFileError::WrongPassphrase))
        }
        ("ENCRYPTED PRIVATE KEY", _) => {
            from_der(&block.bytes, passphrase).unwrap_or(Err(encrypted::OTHER_CIPHER))
        }
        _ => from_der(&block.bytes, None).unwrap_or(Err(MALFORMED)),
    }
}

/// `None` if it has none of the four structures.
fn from_der(der: &[u8], passphrase: Option<&str>) -> Option<Result<Secret, KeyFileError>> {
    if let Ok(info) = PrivateKeyInfoRef::try_from(der) {
        Some(from_pkcs8(&info))
    } else if let Ok(info) = EncryptedPrivateKeyInfoRef::try_from(der) {
        Some(encrypted::decrypt_pkcs8(&info, passphrase).and_then(|der| {
            from_pkcs8(
                &PrivateKeyInfoRef::try_from(der.as_bytes()).map_err(|_| KeyFileError::WrongPassphrase)?,
            )
        }))
    } else if let Some((key, parameters)) = explicit::sec1(der) {
        Some(explicit::curve(parameters).and_then(|curve| from_sec1(&key, curve)))
    } else {
        rsa::PrivateKey::from_pkcs1_der(der).ok().map(rsa)
    }
}

fn from_pkcs8(info: &PrivateKeyInfoRef<'_>) -> Result<Secret, KeyFileError> {
    let key = info.private_key.as_bytes();
    // The seed alone, or the seed and then the expanded key.
    let lattice_seed = || match key {
        [0x80, 64, seed @ ..] | [0x30, 0x82, _, _, 0x04, 64, seed @ ..] => {
            seed.first_chunk().copied().ok_or(MALFORMED)
        }
        _ => Err(KeyFileError::Unsupported("the ML-KEM key was saved without its seed")),
    };
    match (info.algorithm.oid, key) {
        (ED25519, [0x04, 32, seed @ ..]) => {
            let stated =
                info.public_key.and_then(|key| key.raw_bytes().try_into().ok()).map(PublicKey::Ed25519);
            matching(Secret::from(&SigningKey::from_seed(seed.try_into().map_err(malformed)?)), stated)
        }
        (X25519, [0x04, 32, key @ ..]) => {
            Ok(Secret(Inner::X25519(clamp_integer(key.try_into().map_err(malformed)?))))
        }
        (ED25519 | X25519, _) => Err(MALFORMED),
        (ELLIPTIC, _) => {
            from_sec1(&explicit::sec1(key).ok_or(MALFORMED)?.0, explicit::curve(info.algorithm.parameters)?)
        }
        (RSA, _) => rsa(rsa::PrivateKey::from_pkcs1_der(key).map_err(|_| BAD_RSA)?),
        (ML_KEM_512, _) => Ok(Secret(Inner::MlKem512(lattice_seed()?))),
        (ML_KEM_768, _) => Ok(Secret(Inner::MlKem768(lattice_seed()?))),
        (ML_KEM_1024, _) => Ok(Secret(Inner::MlKem1024(lattice_seed()?))),
        _ => Err(OTHER_ALGORITHM),
    }
}

fn from_sec1(key: &EcPrivateKey<'_>, curve: ObjectIdentifier) -> Result<Secret, KeyFileError> {
    matching(
        scalar(curve, key.private_key)?,
        key.public_key.map(|point| parts::point(curve, point)).transpose()?,
    )
}

fn ed25519_scalar(bytes: &[u8]) -> Result<Secret, KeyFileError> {
    let [SCALAR_VERSION, rest @ ..] = bytes else {
        return Err(KeyFileError::Unsupported("its version is unknown; a newer Tamandua may read it"));
    };
    let ([scalar, public_key], []) = rest.as_chunks() else { return Err(MALFORMED) };
    matching(
        Secret::from(&SigningKey::from_scalar(scalar).ok_or(MALFORMED)?),
        Some(PublicKey::Ed25519(*public_key)),
    )
}
