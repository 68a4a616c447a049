//! Proof that somebody holds a receiver's secret. A backup's proof says only what its holder could do.
//!
//! A curve key gives a Schnorr proof, and an RSA key a PSS signature. An ML-KEM key cannot sign, and proves
//! itself only to someone who sends it a challenge; a chain has no secret to challenge it with.

use crypto_bigint::BoxedUint;
use curve25519_dalek::EdwardsPoint;
use rand_chacha::rand_core::Rng;
use sha2::Sha256;
use tamandua_primitives::codec;
use zeroize::Zeroizing;

use super::{Inner, PublicKey, Secret};
use crate::Error;
use crate::curve::Curve;
use crate::xof::{Digest, Xof};

fn message(key: &PublicKey, context: &[u8]) -> Digest {
    Xof::new("possession").put(codec::encode(key)).put(context).digest()
}

fn challenge<C: Curve>(message: &Digest, commitment: &[u8]) -> C::Scalar {
    Xof::new("possession/challenge").put(message).put(commitment).stream().scalar()
}

fn prove<C: Curve>(secret: &C::Scalar, message: &Digest, rng: &mut impl Rng) -> Vec<u8> {
    let mut coins = Zeroizing::new([0; 32]);
    rng.fill_bytes(&mut *coins);
    let nonce: Zeroizing<C::Scalar> =
        Zeroizing::new(Xof::new("possession/nonce").put(&coins).stream().scalar());
    let commitment = C::encode_all(&[C::mul_by_generator(&nonce)]);
    let response = *nonce + challenge::<C>(message, &commitment) * secret;
    [commitment.as_slice(), &C::encode_scalar(&response)].concat()
}

fn holds<C: Curve>(key: &[u8], message: &Digest, proof: &[u8]) -> Option<bool> {
    let (commitment, response) = proof.split_at_checked(C::POINT_LEN)?;
    let terms = [
        (C::generator(), C::decode_scalar(response)?),
        (C::decode(key)?, -challenge::<C>(message, commitment)),
    ];
    Some(C::sum_of_products(&terms) == C::decode(commitment)?)
}

impl Secret {
    /// Proves, for `context` alone, that this key is held. The proof of an ML-KEM key is empty.
    pub fn prove_possession(&self, context: &[u8]) -> Result<Vec<u8>, Error> {
        let message = message(&self.public_key()?, context);
        let rng = &mut self.rng("possession", &message);
        Ok(match &self.0 {
            Inner::Ed25519(scalar, _) => prove::<EdwardsPoint>(scalar, &message, rng),
            Inner::P256(scalar) => prove::<p256::ProjectivePoint>(scalar, &message, rng),
            Inner::Secp256k1(scalar) => prove::<k256::ProjectivePoint>(scalar, &message, rng),
            Inner::Rsa(key) => (key.pss_sign_with_rng::<Sha256, _>(rng, &message))
                .map_err(|_| Error::InvalidKey("the RSA key cannot sign"))?,
            _ => Vec::new(),
        })
    }
}

impl PublicKey {
    /// The longest proof of possession.
    #[doc(hidden)]
    pub const MAX_POSSESSION_BYTES: usize = super::RsaPublicKey::MAX_BYTES;

    /// Whether its kind can prove possession.
    pub fn proves_possession(&self) -> bool {
        !matches!(self, Self::MlKem512(_) | Self::MlKem768(_) | Self::MlKem1024(_))
    }

    /// Checks that it can receive, and what [`Secret::prove_possession`] gave for `context`.
    pub fn check_possession(&self, context: &[u8], proof: &[u8]) -> Result<(), Error> {
        self.check_receiver()?;
        let message = message(self, context);
        let holds = match self {
            Self::Ed25519(key) => holds::<EdwardsPoint>(key, &message, proof),
            Self::P256(key) => holds::<p256::ProjectivePoint>(key, &message, proof),
            Self::Secp256k1(key) => holds::<k256::ProjectivePoint>(key, &message, proof),
            Self::Rsa(key) => {
                let key =
                    rsa::PublicKey::new(BoxedUint::from_be_slice_vartime(&key.modulus), key.exponent.into());
                key.ok().map(|key| key.pss_verify::<Sha256>(&message, proof).is_ok())
            }
            Self::MlKem512(_) | Self::MlKem768(_) | Self::MlKem1024(_) => Some(proof.is_empty()),
            Self::P384(_) | Self::X25519(_) => None,
        };
        (holds == Some(true)).then_some(()).ok_or(Error::InvalidProof)
    }
}
