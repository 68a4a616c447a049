//! The issuer's side.

use std::fmt;

use curve25519_dalek::{RistrettoPoint, Scalar};
use rand::CryptoRng;
use zeroize::Zeroizing;

use super::{Output, Proof, check_batch, check_input, domain, hash_to_group};
use crate::group::{self, Expander};
use crate::{Element, Error};

/// A secret key. It is wiped when dropped, and `Debug` shows only its public half.
#[derive(Clone)]
pub struct SecretKey {
    secret: Zeroizing<Scalar>,
    public: Element,
}

impl SecretKey {
    pub(crate) fn new(secret: Scalar) -> Self {
        Self { public: Element::new(RistrettoPoint::mul_base(&secret)), secret: Zeroizing::new(secret) }
    }

    /// The standard's `DeriveKeyPair`, for a key that stands alone.
    pub fn from_seed(seed: &[u8; 32], info: &[u8]) -> Result<Self, Error> {
        check_input(info)?;
        let attempt = |counter| {
            Expander::new().bytes(seed).framed(info).bytes(&[counter]).scalar(domain!("DeriveKeyPair"))
        };
        (0..=u8::MAX).map(attempt).find(|secret| *secret != Scalar::ZERO).map(Self::new).ok_or(Error::Element)
    }

    /// The public half.
    pub fn public(&self) -> &Element {
        &self.public
    }

    /// Evaluates a client's blinded batch, and proves that all of it is under this key.
    pub fn evaluate_blinded(
        &self,
        blinded: &[Element],
        rng: &mut dyn CryptoRng,
    ) -> Result<(Vec<Element>, Proof), Error> {
        check_batch(blinded.len())?;
        let half = Zeroizing::new(self.secret.div_by_2());
        let halves: Vec<_> = blinded.iter().map(|element| element.point * *half).collect();
        let evaluated = Element::doubles(&halves);
        let nonce = Zeroizing::new(group::random_scalar(rng));
        let proof = Proof::new((&self.secret, &self.public), blinded, &evaluated, &nonce);
        Ok((evaluated, proof))
    }

    /// The output that a client has for `input`, if it got one under this key.
    pub fn evaluate(&self, input: &[u8]) -> Result<Output, Error> {
        Ok(Output::of(input, &Element::new(hash_to_group(input)? * *self.secret)))
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SecretKey({:?})", self.public)
    }
}
