//! ECVRF-EDWARDS25519-SHA512-ELL2 (RFC 9381, §5).
//!
//! The inputs are secret, and of the two suites on this curve only this one hashes to it in constant time.

use std::fmt;

use borsh::{BorshDeserialize, BorshSerialize};
use curve25519_dalek::edwards::{CompressedEdwardsY, EdwardsPoint};
use curve25519_dalek::scalar::{Scalar, clamp_integer};
use curve25519_dalek::traits::VartimeMultiscalarMul;
use sha2::{Digest, Sha512};
use zeroize::{ZeroizeOnDrop, Zeroizing};

const SUITE: u8 = 4;
const HASH_TO_CURVE: &[u8] = b"ECVRF_edwards25519_XMD:SHA-512_ELL2_NU_";

/// A public key's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct VrfPublicKey(pub [u8; 32]);

/// The RFC's `pi`: `Gamma (32) ‖ c (16) ‖ s (32)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct VrfProof {
    gamma: [u8; 32],
    challenge: [u8; 16],
    response: [u8; 32],
}

/// A secret key. It is wiped when dropped, and `Debug` shows only its public half.
#[derive(ZeroizeOnDrop)]
pub struct VrfKey {
    scalar: Scalar,
    nonce_key: [u8; 32],
    #[zeroize(skip)]
    public: VrfPublicKey,
}

impl VrfKey {
    /// The key with this RFC 8032 seed.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        let expanded = Zeroizing::new(<[u8; 64]>::from(Sha512::digest(seed)));
        let (halves, _) = expanded.as_chunks::<32>();
        let scalar = Scalar::from_bytes_mod_order(clamp_integer(halves[0]));
        Self {
            scalar,
            nonce_key: halves[1],
            public: VrfPublicKey(EdwardsPoint::mul_base(&scalar).compress().0),
        }
    }

    /// The public half.
    pub fn public_key(&self) -> VrfPublicKey {
        self.public
    }

    /// The outputs for `inputs`, without proofs. They share one field inversion.
    pub fn outputs<I: AsRef<[u8]>>(&self, inputs: impl IntoIterator<Item = I>) -> Vec<[u8; 64]> {
        // A hashed point has prime order, so the cofactor can go into the scalar.
        let scalar = Zeroizing::new(self.scalar * Scalar::from(8u8));
        let cleared = |input: I| self.public.to_curve(input.as_ref()) * *scalar;
        let points: Vec<_> = inputs.into_iter().map(cleared).collect();
        EdwardsPoint::compress_batch_alloc(&points).iter().map(output).collect()
    }

    /// The output for `input`, and its proof.
    pub fn prove(&self, input: &[u8]) -> ([u8; 64], VrfProof) {
        let point = self.public.to_curve(input);
        let gamma = point * self.scalar;
        let [hashed, gamma, cleared] = EdwardsPoint::compress_batch(&[point, gamma, gamma.mul_by_cofactor()]);
        let wide = Sha512::new().chain_update(self.nonce_key).chain_update(hashed.0).finalize();
        let nonce = Zeroizing::new(Scalar::from_bytes_mod_order_wide(&Zeroizing::new(wide.into())));
        let [u, v] = EdwardsPoint::compress_batch(&[EdwardsPoint::mul_base(&nonce), point * *nonce]);
        let challenge = challenge([self.public.0, hashed.0, gamma.0, u.0, v.0]);
        let response = (*nonce + widen(challenge) * self.scalar).to_bytes();
        (output(&cleared), VrfProof { gamma: gamma.0, challenge, response })
    }
}

impl fmt::Debug for VrfKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("VrfKey").field(&self.public).finish()
    }
}

impl VrfPublicKey {
    /// Whether it is a point in its one encoding, and not of small order (§5.4.5). Only then does an input have
    /// one output, whoever made the key.
    pub fn is_valid(&self) -> bool {
        self.point().is_some_and(|point| point.compress().0 == self.0)
    }

    /// The output for `input`, if the key is valid and `proof` is right.
    #[doc(hidden)]
    pub fn verify(&self, input: &[u8], proof: &VrfProof) -> Option<[u8; 64]> {
        let (key, gamma) = (self.point()?, CompressedEdwardsY(proof.gamma).decompress()?);
        let (c, s) = (widen(proof.challenge), Scalar::from_canonical_bytes(proof.response).into_option()?);
        let point = self.to_curve(input);
        // The points are negated, not the scalar: they may have a part of small order.
        let u = EdwardsPoint::vartime_double_scalar_mul_basepoint(&c, &-key, &s);
        let v = EdwardsPoint::vartime_multiscalar_mul([s, c], [point, -gamma]);
        let [key, hashed, gamma, u, v, cleared] =
            EdwardsPoint::compress_batch(&[key, point, gamma, u, v, gamma.mul_by_cofactor()]);
        let is_canonical = key.0 == self.0 && gamma.0 == proof.gamma;
        (is_canonical && challenge([key.0, hashed.0, gamma.0, u.0, v.0]) == proof.challenge)
            .then(|| output(&cleared))
    }

    fn point(&self) -> Option<EdwardsPoint> {
        CompressedEdwardsY(self.0).decompress().filter(|point| !point.is_small_order())
    }

    fn to_curve(self, input: &[u8]) -> EdwardsPoint {
        EdwardsPoint::encode_to_curve::<Sha512>(&[&self.0, input], &[HASH_TO_CURVE, &[SUITE]])
    }
}

fn tagged(tag: u8, bytes: &[u8]) -> [u8; 64] {
    Sha512::new().chain_update([SUITE, tag]).chain_update(bytes).chain_update([0]).finalize().into()
}

fn challenge(points: [[u8; 32]; 5]) -> [u8; 16] {
    tagged(2, points.as_flattened()).as_chunks().0[0]
}

fn output(cleared: &CompressedEdwardsY) -> [u8; 64] {
    tagged(3, &cleared.0)
}

fn widen(challenge: [u8; 16]) -> Scalar {
    Scalar::from(u128::from_le_bytes(challenge))
}
