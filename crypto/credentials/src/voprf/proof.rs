//! One proof that a whole batch was evaluated under one key (RFC 9497 §2.2): the batch is folded into a
//! single pair with hashed weights, and that pair gets a Chaum–Pedersen proof.

use curve25519_dalek::traits::VartimeMultiscalarMul;
use curve25519_dalek::{RistrettoPoint, Scalar};
use sha2::{Digest, Sha512};

use super::domain;
use crate::Element;
use crate::group::{self, Expander};

/// A challenge and a response. Whether the bytes are scalars is found out when it is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proof(pub [u8; 64]);

impl Proof {
    pub(super) fn new(
        (secret, public): (&Scalar, &Element),
        blinded: &[Element],
        evaluated: &[Element],
        nonce: &Scalar,
    ) -> Self {
        let halved: Vec<_> = weights(public, blinded, evaluated).iter().map(Scalar::div_by_2).collect();
        let half = fold(&halved, blinded);
        let halves = [half, half * secret, RistrettoPoint::mul_base(&nonce.div_by_2()), half * nonce];
        let challenge = challenge(public, &Element::doubles(&halves));
        let mut bytes = [0; 64];
        bytes[..32].copy_from_slice(challenge.as_bytes());
        bytes[32..].copy_from_slice((nonce - challenge * secret).as_bytes());
        Self(bytes)
    }

    pub(super) fn holds(&self, public: &Element, blinded: &[Element], evaluated: &[Element]) -> bool {
        let (Some(claimed), Some(response)) = (group::scalar(&self.0[..32]), group::scalar(&self.0[32..]))
        else {
            return false;
        };
        if blinded.len() != evaluated.len() {
            return false;
        }
        let weights = weights(public, blinded, evaluated);
        let (before, after) = (fold(&weights, blinded), fold(&weights, evaluated));
        let points = [
            before,
            after,
            RistrettoPoint::vartime_double_scalar_mul_basepoint(&claimed, &public.point, &response),
            RistrettoPoint::vartime_multiscalar_mul([response, claimed], [before, after]),
        ];
        challenge(public, &points.map(Element::new)) == claimed
    }
}

/// Weights and elements are public, so this may take variable time.
fn fold(weights: &[Scalar], elements: &[Element]) -> RistrettoPoint {
    RistrettoPoint::vartime_multiscalar_mul(weights, elements.iter().map(|element| element.point))
}

fn weights(public: &Element, blinded: &[Element], evaluated: &[Element]) -> Vec<Scalar> {
    let tag = domain!("Seed-");
    let seed = Sha512::new_with_prefix([0, 32]).chain_update(public.as_bytes());
    let seed = seed.chain_update([0, tag.len() as u8]).chain_update(tag).finalize();
    let weight = |((blinded, evaluated), place): ((&Element, &Element), u16)| {
        let hash = Expander::new().framed(&seed).bytes(&place.to_be_bytes());
        let hash = hash.framed(blinded.as_bytes()).framed(evaluated.as_bytes());
        hash.bytes(b"Composite").scalar(domain!("HashToScalar-"))
    };
    blinded.iter().zip(evaluated).zip(0..=u16::MAX).map(weight).collect()
}

fn challenge(public: &Element, transcript: &[Element]) -> Scalar {
    let start = Expander::new().framed(public.as_bytes());
    let hash = transcript.iter().fold(start, |hash, element| hash.framed(element.as_bytes()));
    hash.bytes(b"Challenge").scalar(domain!("HashToScalar-"))
}
