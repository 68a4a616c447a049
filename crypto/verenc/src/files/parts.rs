//! Keys from their numbers, whichever kind of file those came in.

use p256::elliptic_curve::sec1::ToSec1Point;
use pkcs8::ObjectIdentifier;
use rsa::traits::PrivateKeyParts;

use super::error::{OTHER_CURVE, malformed};
use super::{KeyFileError, P256, P384, SECP256K1};
use crate::keys::Inner;
use crate::{PublicKey, Secret};

/// A SEC 1 point, compressed or not.
pub(super) fn point(curve: ObjectIdentifier, bytes: &[u8]) -> Result<PublicKey, KeyFileError> {
    let compressed = |point: &[u8]| point.try_into().map_err(malformed);
    match curve {
        P256 => {
            let key = p256::PublicKey::from_sec1_bytes(bytes).map_err(malformed)?;
            compressed(key.to_sec1_point(true).as_bytes()).map(PublicKey::P256)
        }
        SECP256K1 => {
            let key = k256::PublicKey::from_sec1_bytes(bytes).map_err(malformed)?;
            compressed(key.to_sec1_point(true).as_bytes()).map(PublicKey::Secp256k1)
        }
        P384 => {
            let key = p384::PublicKey::from_sec1_bytes(bytes).map_err(malformed)?;
            key.to_sec1_point(true).as_bytes().try_into().map_err(malformed).map(PublicKey::P384)
        }
        _ => Err(OTHER_CURVE),
    }
}

pub(super) fn scalar(curve: ObjectIdentifier, bytes: &[u8]) -> Result<Secret, KeyFileError> {
    Ok(Secret(match curve {
        P256 => Inner::P256(*p256::SecretKey::from_slice(bytes).map_err(malformed)?.to_nonzero_scalar()),
        SECP256K1 => {
            Inner::Secp256k1(*k256::SecretKey::from_slice(bytes).map_err(malformed)?.to_nonzero_scalar())
        }
        P384 => Inner::P384(*p384::SecretKey::from_slice(bytes).map_err(malformed)?.to_nonzero_scalar()),
        _ => return Err(OTHER_CURVE),
    }))
}

pub(super) const BAD_RSA: KeyFileError =
    KeyFileError::Unsupported("it is not a sound RSA key of two primes and 1,024 to 4,096 bits");

/// Recovery splits the modulus in two, so a key with more primes would pass its proof and never open.
pub(super) fn rsa(key: rsa::PrivateKey) -> Result<Secret, KeyFileError> {
    (key.primes().len() == 2).then(|| Secret(Inner::Rsa(Box::new(key)))).ok_or(BAD_RSA)
}

/// A damaged scalar is still a scalar: only the public key beside it shows that it is the wrong one.
pub(super) fn matching(secret: Secret, stated: Option<PublicKey>) -> Result<Secret, KeyFileError> {
    match stated {
        Some(stated) if stated != secret.public_key()? => {
            Err(KeyFileError::Damaged("its private key does not match its public key"))
        }
        _ => Ok(secret),
    }
}
