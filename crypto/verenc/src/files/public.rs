//! Public keys: SubjectPublicKeyInfo and PKCS#1 in PEM or DER, and OpenSSH's or `age`'s line.

use p256::elliptic_curve::sec1::ToSec1Point;
use pkcs8::der::Encode;
use pkcs8::der::asn1::{AnyRef, BitStringRef, UintRef};
use pkcs8::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};
use rsa::pkcs1::{self, DecodeRsaPublicKey};

use super::error::{MALFORMED, OTHER_ALGORITHM, malformed};
use super::{
    ED25519, ELLIPTIC, KeyFileError, ML_KEM_512, ML_KEM_768, ML_KEM_1024, P256, P384, RSA, SECP256K1, X25519,
};
use super::{age, explicit, openssh, parts::point, pem};
use crate::{PublicKey, RsaPublicKey};

const SHORT: &str = "a key is far below DER's limit of length";

impl PublicKey {
    /// Reads a public key in any form that `openssl` or `ssh-keygen` writes by default.
    pub fn from_file(file: &[u8]) -> Result<Self, KeyFileError> {
        if let Some(key) = openssh::public_line(pem::text(file)).or_else(|| age::public_key(pem::text(file)))
        {
            return key;
        }
        let block = pem::find(file, |label| label.ends_with("PUBLIC KEY"))?;
        let der = block.as_ref().map_or(file, |block| &block.bytes);
        match (SubjectPublicKeyInfoRef::try_from(der), rsa::PublicKey::from_pkcs1_der(der)) {
            (Ok(info), _) => from_info(&info),
            (_, Ok(key)) => Ok(Self::Rsa(RsaPublicKey::of(&key)?)),
            _ if block.is_some() => Err(MALFORMED),
            _ => Err(KeyFileError::Unrecognised("a public key in PEM, DER or OpenSSH's form")),
        }
    }

    /// Its SubjectPublicKeyInfo, in PEM.
    pub fn to_pem(&self) -> String {
        pem::encode("PUBLIC KEY", &self.to_der()).to_string()
    }

    /// Points are uncompressed, as `openssl` writes them. Bytes that are no point are written as they are.
    pub(crate) fn to_der(&self) -> Vec<u8> {
        let (oid, parameters, key) = match self {
            Self::Ed25519(point) => (ED25519, None, point.to_vec()),
            Self::P256(point) => {
                let full =
                    p256::PublicKey::from_sec1_bytes(point).map(|key| key.to_sec1_point(false).to_bytes());
                (ELLIPTIC, Some((&P256).into()), full.map_or(point.to_vec(), Vec::from))
            }
            Self::Secp256k1(point) => {
                let full =
                    k256::PublicKey::from_sec1_bytes(point).map(|key| key.to_sec1_point(false).to_bytes());
                (ELLIPTIC, Some((&SECP256K1).into()), full.map_or(point.to_vec(), Vec::from))
            }
            Self::P384(point) => {
                let full =
                    p384::PublicKey::from_sec1_bytes(point).map(|key| key.to_sec1_point(false).to_bytes());
                (ELLIPTIC, Some((&P384).into()), full.map_or(point.to_vec(), Vec::from))
            }
            Self::X25519(point) => (X25519, None, point.to_vec()),
            Self::Rsa(key) => {
                let exponent = key.exponent.to_be_bytes();
                let [modulus, public_exponent] =
                    [&key.modulus[..], &exponent].map(|n| UintRef::new(n).expect(SHORT));
                (
                    RSA,
                    Some(AnyRef::NULL),
                    pkcs1::RsaPublicKey { modulus, public_exponent }.to_der().expect(SHORT),
                )
            }
            Self::MlKem512(key) => (ML_KEM_512, None, key.to_vec()),
            Self::MlKem768(key) => (ML_KEM_768, None, key.to_vec()),
            Self::MlKem1024(key) => (ML_KEM_1024, None, key.to_vec()),
        };
        let algorithm = AlgorithmIdentifierRef { oid, parameters };
        let subject_public_key = BitStringRef::from_bytes(&key).expect(SHORT);
        SubjectPublicKeyInfoRef { algorithm, subject_public_key }.to_der().expect(SHORT)
    }
}

fn from_info(info: &SubjectPublicKeyInfoRef<'_>) -> Result<PublicKey, KeyFileError> {
    let key = info.subject_public_key.as_bytes().ok_or(MALFORMED)?;
    Ok(match info.algorithm.oid {
        ED25519 => PublicKey::Ed25519(key.try_into().map_err(malformed)?),
        X25519 => PublicKey::X25519(key.try_into().map_err(malformed)?),
        ELLIPTIC => point(explicit::curve(info.algorithm.parameters)?, key)?,
        RSA => PublicKey::Rsa(RsaPublicKey::of(&rsa::PublicKey::from_pkcs1_der(key).map_err(malformed)?)?),
        ML_KEM_512 => PublicKey::MlKem512(key.to_vec().try_into().map_err(malformed)?),
        ML_KEM_768 => PublicKey::MlKem768(key.to_vec().try_into().map_err(malformed)?),
        ML_KEM_1024 => PublicKey::MlKem1024(key.to_vec().try_into().map_err(malformed)?),
        _ => return Err(OTHER_ALGORITHM),
    })
}
