//! Secrets: those that are backed up, and those that open backups.

use std::fmt;

use curve25519_dalek::{EdwardsPoint, MontgomeryPoint, scalar::clamp_integer};
use group::ff::Field;
use rand_chacha::{ChaCha20Rng, rand_core::SeedableRng};
use rsa::traits::PrivateKeyParts;
use tamandua_primitives::SigningKey;
use zeroize::{Zeroize, Zeroizing};

use super::{Kind, PublicKey, RsaPublicKey};
use crate::curve::Curve;
use crate::encryption::lattice::{ml_kem_512, ml_kem_768, ml_kem_1024};
use crate::relations::helium;
use crate::xof::Xof;
use crate::{Binding, Error, Statement};

/// A private key, an AES key or an RSA plaintext. It is wiped when dropped, and `Debug` shows only its kind.
pub struct Secret(pub(crate) Inner);

pub(crate) enum Inner {
    /// The signing scalar, and the seed if it is known. A proof covers only the scalar.
    Ed25519(curve25519_dalek::Scalar, Option<[u8; 32]>),
    P256(p256::Scalar),
    Secp256k1(k256::Scalar),
    Rsa(Box<rsa::PrivateKey>),
    MlKem512([u8; 64]),
    MlKem768([u8; 64]),
    MlKem1024([u8; 64]),
    Aes128([u8; 16]),
    RsaPlaintext(RsaPublicKey, Vec<u8>),
    P384(p384::Scalar),
    /// Clamped.
    /// Clamped, unless no clamped key has its public key.
    X25519([u8; 32]),
    Aes256([u8; 32]),
}

impl Secret {
    /// A new key of any kind but RSA's. `entropy` must be fresh and secret.
    pub fn generate(kind: Kind, entropy: &[u8; 32]) -> Result<Self, Error> {
        let mut stream = Xof::new("generate").put(kind.name()).put(entropy).stream();
        Ok(Self(match kind {
            Kind::Ed25519 => return Ok(Self::from(&SigningKey::from_seed(&Zeroizing::new(stream.array())))),
            Kind::P256 => Inner::P256(stream.scalar()),
            Kind::Secp256k1 => Inner::Secp256k1(stream.scalar()),
            Kind::MlKem512 => Inner::MlKem512(stream.array()),
            Kind::MlKem768 => Inner::MlKem768(stream.array()),
            Kind::MlKem1024 => Inner::MlKem1024(stream.array()),
            Kind::Aes128 => Inner::Aes128(stream.array()),
            Kind::P384 => Inner::P384(stream.scalar()),
            Kind::X25519 => Inner::X25519(clamp_integer(stream.array())),
            Kind::Aes256 => Inner::Aes256(stream.array()),
            Kind::Rsa | Kind::RsaPlaintext => {
                return Err(Error::Unable { kind, action: "be generated here" });
            }
        }))
    }

    /// An AES-128 key.
    pub fn aes128(key: &[u8; 16]) -> Self {
        Self(Inner::Aes128(*key))
    }

    /// An AES-256 key.
    pub fn aes256(key: &[u8; 32]) -> Self {
        Self(Inner::Aes256(*key))
    }

    /// A block that raw RSA takes under `key`: a padded message, or a signature. Its ciphertext becomes public,
    /// so a short number, which anyone could find from that, is refused.
    pub fn rsa_plaintext(key: &RsaPublicKey, block: &[u8]) -> Result<Self, Error> {
        let is_short = block[..block.len() / 2].iter().all(|&byte| byte == 0);
        if key.ring()?.decode(block).map(Zeroizing::new).is_none() || is_short {
            return Err(Error::InvalidKey(
                "an RSA plaintext is a padded block, as long as the modulus and below it",
            ));
        }
        Ok(Self(Inner::RsaPlaintext(key.clone(), block.to_vec())))
    }

    /// Its kind.
    pub fn kind(&self) -> Kind {
        match self.0 {
            Inner::Ed25519(..) => Kind::Ed25519,
            Inner::P256(_) => Kind::P256,
            Inner::Secp256k1(_) => Kind::Secp256k1,
            Inner::Rsa(_) => Kind::Rsa,
            Inner::MlKem512(_) => Kind::MlKem512,
            Inner::MlKem768(_) => Kind::MlKem768,
            Inner::MlKem1024(_) => Kind::MlKem1024,
            Inner::Aes128(_) => Kind::Aes128,
            Inner::RsaPlaintext(..) => Kind::RsaPlaintext,
            Inner::P384(_) => Kind::P384,
            Inner::X25519(_) => Kind::X25519,
            Inner::Aes256(_) => Kind::Aes256,
        }
    }

    /// The public half of a private key.
    pub fn public_key(&self) -> Result<PublicKey, Error> {
        fn point<C: Curve, const LEN: usize>(scalar: &C::Scalar) -> Result<[u8; LEN], Error> {
            let point =
                (!bool::from(scalar.is_zero())).then(|| C::encode_all(&[C::mul_by_generator(scalar)]));
            point.and_then(|point| point.try_into().ok()).ok_or(Error::InvalidKey("the private key is zero"))
        }

        Ok(match &self.0 {
            Inner::Ed25519(scalar, _) => PublicKey::Ed25519(point::<EdwardsPoint, _>(scalar)?),
            Inner::P256(scalar) => PublicKey::P256(point::<p256::ProjectivePoint, _>(scalar)?),
            Inner::Secp256k1(scalar) => PublicKey::Secp256k1(point::<k256::ProjectivePoint, _>(scalar)?),
            Inner::Rsa(key) => PublicKey::Rsa(RsaPublicKey::of(&**key)?),
            Inner::MlKem512(seed) => PublicKey::MlKem512(ml_kem_512::public_key(seed)),
            Inner::MlKem768(seed) => PublicKey::MlKem768(ml_kem_768::public_key(seed)),
            Inner::MlKem1024(seed) => PublicKey::MlKem1024(ml_kem_1024::public_key(seed)),
            Inner::P384(scalar) => PublicKey::P384(point::<p384::ProjectivePoint, _>(scalar)?),
            Inner::X25519(key) => PublicKey::X25519(
                MontgomeryPoint::mul_base(&curve25519_dalek::Scalar::from_bytes_mod_order(*key)).0,
            ),
            Inner::Aes128(_) | Inner::Aes256(_) | Inner::RsaPlaintext(..) => {
                return Err(Error::Unable { kind: self.kind(), action: "serve here: it has no public key" });
            }
        })
    }

    /// What pins it in a claim. Only an AES key's depends on the binding and the receiver.
    pub fn statement(&self, binding: &Binding, receiver: &PublicKey) -> Result<Statement, Error> {
        Ok(match &self.0 {
            Inner::Aes128(key) => {
                Statement::Aes128(helium::ciphertexts::<aes::Aes128>(key.into(), binding, receiver))
            }
            Inner::Aes256(key) => {
                Statement::Aes256(helium::ciphertexts::<aes::Aes256>(key.into(), binding, receiver))
            }
            Inner::RsaPlaintext(key, block) => {
                let ring = key.ring()?;
                let block = Zeroizing::new(ring.decode(block).expect("it was decoded when it was made"));
                Statement::RsaPlaintext(key.clone(), ring.encode(&ring.raise(&block)))
            }
            _ => Statement::Key(self.public_key()?),
        })
    }

    /// An Ed25519 key, to sign with.
    pub fn signing_key(&self) -> Option<SigningKey> {
        match &self.0 {
            Inner::Ed25519(_, Some(seed)) => Some(SigningKey::from_seed(seed)),
            Inner::Ed25519(scalar, None) => SigningKey::from_scalar(scalar.as_bytes()),
            _ => None,
        }
    }

    /// Bytes that only its holder knows, to hash into randomness.
    pub(crate) fn material(&self) -> Zeroizing<Vec<u8>> {
        Zeroizing::new(match &self.0 {
            Inner::Ed25519(scalar, _) => scalar.as_bytes().to_vec(),
            Inner::P256(scalar) => scalar.to_bytes().to_vec(),
            Inner::Secp256k1(scalar) => scalar.to_bytes().to_vec(),
            Inner::Rsa(key) => key.d().to_be_bytes().into(),
            Inner::MlKem512(seed) | Inner::MlKem768(seed) | Inner::MlKem1024(seed) => seed.to_vec(),
            Inner::Aes128(key) => key.to_vec(),
            Inner::P384(scalar) => scalar.to_bytes().to_vec(),
            Inner::X25519(key) | Inner::Aes256(key) => key.to_vec(),
            Inner::RsaPlaintext(_, block) => block.clone(),
        })
    }

    /// A generator that nobody else can predict, and that differs for each purpose and input.
    pub(crate) fn rng(&self, purpose: &str, input: &[u8]) -> ChaCha20Rng {
        ChaCha20Rng::from_seed(Xof::new("rng").put(purpose).put(self.material()).put(input).digest())
    }
}

impl From<&SigningKey> for Secret {
    fn from(key: &SigningKey) -> Self {
        let scalar = curve25519_dalek::Scalar::from_bytes_mod_order(*key.scalar());
        Self(Inner::Ed25519(scalar, key.seed().map(|seed| *seed)))
    }
}

impl Drop for Secret {
    fn drop(&mut self) {
        match &mut self.0 {
            Inner::Ed25519(scalar, seed) => {
                scalar.zeroize();
                seed.zeroize();
            }
            Inner::P256(scalar) => scalar.zeroize(),
            Inner::Secp256k1(scalar) => scalar.zeroize(),
            // It wipes itself.
            Inner::Rsa(_) => {}
            Inner::MlKem512(seed) | Inner::MlKem768(seed) | Inner::MlKem1024(seed) => seed.zeroize(),
            Inner::Aes128(key) => key.zeroize(),
            Inner::P384(scalar) => scalar.zeroize(),
            Inner::X25519(key) | Inner::Aes256(key) => key.zeroize(),
            Inner::RsaPlaintext(_, block) => block.zeroize(),
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secret({})", self.kind().name())
    }
}
