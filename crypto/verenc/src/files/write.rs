//! Writing secrets, in the forms that `openssl` reads wherever there is one.

use curve25519_dalek::scalar::clamp_integer;
use pkcs8::der::asn1::OctetStringRef;
use pkcs8::{AlgorithmIdentifierRef, EncodePrivateKey, ObjectIdentifier, PrivateKeyInfoRef, SecretDocument};
use zeroize::Zeroizing;

use super::{ED25519, ML_KEM_512, ML_KEM_768, ML_KEM_1024, SCALAR, SCALAR_VERSION, X25519, encrypted, pem};
use crate::keys::Inner;
use crate::{Error, Secret};

impl Secret {
    /// A file's contents: PKCS#8 in PEM for a private key, a line of hex for an AES key, and an RSA plaintext's
    /// own bytes. No standard holds an Ed25519 scalar without its seed, so that has a PEM label of its own.
    pub fn to_file(&self) -> Result<Zeroizing<Vec<u8>>, Error> {
        let text = match &self.0 {
            Inner::RsaPlaintext(_, block) => return Ok(Zeroizing::new(block.clone())),
            Inner::Aes128(_) | Inner::Aes256(_) => {
                Zeroizing::new([&Zeroizing::new(hex::encode(self.material())), "\n"].concat())
            }
            Inner::Ed25519(scalar, None) => {
                let public_key = curve25519_dalek::EdwardsPoint::mul_base(scalar).compress().0;
                pem::encode(
                    SCALAR,
                    &Zeroizing::new([&[SCALAR_VERSION][..], scalar.as_bytes(), &public_key].concat()),
                )
            }
            Inner::X25519(key) if clamp_integer(*key) != *key => {
                pem::encode("TAMANDUA UNCLAMPED X25519 SCALAR", key)
            }
            _ => pem::encode("PRIVATE KEY", self.to_pkcs8().ok_or(self.no_pkcs8())?.as_bytes()),
        };
        Ok(Zeroizing::new(text.as_bytes().to_vec()))
    }

    /// Encrypted PKCS#8 in PEM. `entropy` must be fresh.
    pub fn to_encrypted_file(
        &self,
        passphrase: &str,
        entropy: &[u8; 32],
    ) -> Result<Zeroizing<Vec<u8>>, Error> {
        let encrypt = |der: SecretDocument| {
            encrypted::encrypt_pkcs8(der.as_bytes(), passphrase, &mut self.rng("file", entropy))
        };
        let der = self.to_pkcs8().and_then(encrypt).ok_or(self.no_pkcs8())?;
        Ok(Zeroizing::new(pem::encode("ENCRYPTED PRIVATE KEY", der.as_bytes()).as_bytes().to_vec()))
    }

    fn to_pkcs8(&self) -> Option<SecretDocument> {
        match &self.0 {
            Inner::Ed25519(_, seed) => seeded(ED25519, 0x04, seed.as_ref()?),
            Inner::P256(scalar) => p256::SecretKey::from_scalar(*scalar).into_option()?.to_pkcs8_der().ok(),
            Inner::Secp256k1(scalar) => {
                k256::SecretKey::from_scalar(*scalar).into_option()?.to_pkcs8_der().ok()
            }
            Inner::P384(scalar) => p384::SecretKey::from_scalar(*scalar).into_option()?.to_pkcs8_der().ok(),
            Inner::X25519(key) => seeded(X25519, 0x04, key).filter(|_| clamp_integer(*key) == *key),
            Inner::Rsa(key) => key.to_pkcs8_der().ok(),
            Inner::MlKem512(seed) => seeded(ML_KEM_512, 0x80, seed),
            Inner::MlKem768(seed) => seeded(ML_KEM_768, 0x80, seed),
            Inner::MlKem1024(seed) => seeded(ML_KEM_1024, 0x80, seed),
            Inner::Aes128(_) | Inner::Aes256(_) | Inner::RsaPlaintext(..) => None,
        }
    }

    fn no_pkcs8(&self) -> Error {
        Error::Unable { kind: self.kind(), action: "be written as PKCS#8 in this form" }
    }
}

/// A key whose private part is its seed under one DER tag.
fn seeded(oid: ObjectIdentifier, tag: u8, seed: &[u8]) -> Option<SecretDocument> {
    let key = Zeroizing::new([&[tag, seed.len() as u8], seed].concat());
    let algorithm = AlgorithmIdentifierRef { oid, parameters: None };
    SecretDocument::encode_msg(&PrivateKeyInfoRef::new(algorithm, OctetStringRef::new(&key).ok()?)).ok()
}
