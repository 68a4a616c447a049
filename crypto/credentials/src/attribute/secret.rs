//! The master secret: MasterKeyGen and PKGen.

use std::fmt;

use curve25519_dalek::{RistrettoPoint, Scalar};
use zeroize::Zeroizing;

use super::{MasterKey, Scheme, challenge, signing_challenge};
use crate::group::Expander;
use crate::voprf::SecretKey;
use crate::{Element, Error};

/// The secret from which every attribute's key follows. It is wiped when dropped, and absent from `Debug`.
pub struct MasterSecret {
    /// a₀.
    start: Zeroizing<Scalar>,
    /// The logarithm of h. With it every point of a proof is a power of g, which has a table.
    base: Zeroizing<Scalar>,
    /// aᵢ for each bit.
    factors: Zeroizing<Vec<Scalar>>,
    public: MasterKey,
}

impl MasterSecret {
    /// MasterKeyGen, from 32 secret and uniformly random bytes. They are all that needs to be kept.
    pub fn from_seed(scheme: Scheme, seed: &[u8; 32]) -> Self {
        let scalar = |place: usize| {
            let hash =
                Expander::new().bytes(seed).bytes(&scheme.header()).bytes(&(place as u16).to_be_bytes());
            hash.scalar(b"tamandua/credentials/key/master")
        };
        let (start, base) = (Zeroizing::new(scalar(0)), Zeroizing::new(scalar(1)));
        let factors = Zeroizing::new((2..2 + scheme.bits()).map(scalar).collect::<Vec<_>>());
        let powers: Vec<_> = factors.iter().map(|factor| half_power(*base * factor)).collect();
        let [public_start, public_base] =
            [&start, &base].map(|log| Element::new(RistrettoPoint::mul_base(log)));
        let public =
            MasterKey { scheme, start: public_start, base: public_base, powers: Element::doubles(&powers) };
        Self { start, base, factors, public }
    }

    /// The public half.
    pub fn public(&self) -> &MasterKey {
        &self.public
    }

    /// PKGen without a proof: the key of `attribute`.
    pub fn derive(&self, attribute: &[u8]) -> Result<SecretKey, Error> {
        let bits = self.public.scheme.set_bits(attribute)?;
        Ok(SecretKey::new(bits.iter().fold(*self.start, |product, &bit| product * self.factors[bit])))
    }

    /// PKGen: the key of `attribute`, and the proof that [`MasterKey::verify`] takes.
    ///
    /// Its nonces are hashes of the secret and the whole statement, as EdDSA's are, so it needs no randomness.
    pub fn derive_with_proof(&self, attribute: &[u8]) -> Result<(SecretKey, Vec<u8>), Error> {
        let (bits, statement) = (self.public.scheme.set_bits(attribute)?, self.public.statement(attribute));
        let nonce = |&bit: &usize| {
            let hash = Expander::new().bytes(self.factors[bit].as_bytes()).bytes(&statement);
            hash.scalar(b"tamandua/credentials/key/nonce")
        };
        let nonces = Zeroizing::new(bits.iter().map(nonce).collect::<Vec<_>>());
        let (mut product, mut halves) = (self.start.clone(), Vec::with_capacity(3 * bits.len()));
        for (&bit, nonce) in bits.iter().zip(nonces.iter()) {
            let next = *product * self.factors[bit];
            halves.extend([next, *self.base * nonce, *product * nonce].map(half_power));
            *product = next;
        }
        let transcript = Element::doubles(&halves);
        let challenge = challenge(&statement, &transcript);
        let mut proof = challenge.to_bytes().to_vec();
        for ((&bit, nonce), step) in bits.iter().zip(nonces.iter()).zip(transcript.chunks(3)) {
            proof.extend(step[0].as_bytes());
            proof.extend((nonce - challenge * self.factors[bit]).as_bytes());
        }
        Ok((SecretKey::new(*product), proof))
    }

    /// Signs `message`, to show that whoever publishes the master key holds its secret.
    pub fn sign(&self, message: &[u8]) -> [u8; 64] {
        let statement = self.public.statement(message);
        let nonce = Expander::new().bytes(self.start.as_bytes()).bytes(&statement);
        let nonce = Zeroizing::new(nonce.scalar(b"tamandua/credentials/key/signature-nonce"));
        let challenge = signing_challenge(&statement, RistrettoPoint::mul_base(&nonce));
        let mut signature = [0; 64];
        signature[..32].copy_from_slice(challenge.as_bytes());
        signature[32..].copy_from_slice((*nonce - challenge * *self.start).as_bytes());
        signature
    }
}

/// What [`Element::doubles`] makes g^`log` of.
fn half_power(log: Scalar) -> RistrettoPoint {
    RistrettoPoint::mul_base(&log.div_by_2())
}

impl fmt::Debug for MasterSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MasterSecret({:?})", self.public.scheme)
    }
}
