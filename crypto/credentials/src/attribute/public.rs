//! The master public key, and PKVerify.

use curve25519_dalek::RistrettoPoint;
use curve25519_dalek::ristretto::VartimeRistrettoPrecomputation;
use curve25519_dalek::traits::{VartimeMultiscalarMul, VartimePrecomputedMultiscalarMul};

use super::{STEP_BYTES, Scheme, challenge, signing_challenge};
use crate::group::{self, Expander};
use crate::{Element, Error};

/// What fixes every attribute's public key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MasterKey {
    pub(super) scheme: Scheme,
    /// g^a₀.
    pub(super) start: Element,
    /// h.
    pub(super) base: Element,
    /// h^aᵢ for each bit.
    pub(super) powers: Vec<Element>,
}

impl MasterKey {
    /// Decodes what [`to_bytes`](Self::to_bytes) gives. No element is the identity, so no derived key is.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let [1, is_hashed @ (0 | 1), length, rest @ ..] = bytes else { return Err(Error::MasterKey) };
        let scheme = Scheme::new(*is_hashed == 1, 8 * usize::from(*length)).map_err(|_| Error::MasterKey)?;
        let element = |bytes| Element::from_bytes(bytes).map_err(|_| Error::MasterKey);
        match rest.as_chunks() {
            ([start, base, powers @ ..], []) if powers.len() == scheme.bits() => Ok(Self {
                scheme,
                start: element(start)?,
                base: element(base)?,
                powers: powers.iter().map(element).collect::<Result<_, _>>()?,
            }),
            _ => Err(Error::MasterKey),
        }
    }

    /// The canonical encoding.
    pub fn to_bytes(&self) -> Vec<u8> {
        let elements = [&self.start, &self.base].into_iter().chain(&self.powers);
        self.scheme.header().into_iter().chain(elements.flat_map(|element| *element.as_bytes())).collect()
    }

    /// Its scheme.
    pub fn scheme(&self) -> Scheme {
        self.scheme
    }

    /// PKVerify: checks that `key` is the public key of `attribute`.
    pub fn verify(&self, attribute: &[u8], key: &Element, proof: &[u8]) -> Result<(), Error> {
        let bits = self.scheme.set_bits(attribute)?;
        let end = self.walk(attribute, &bits, proof);
        end.filter(|end| end == key).map(drop).ok_or(Error::Derivation)
    }

    /// Whether the holder of the master secret signed `message`.
    pub fn has_signed(&self, message: &[u8], signature: &[u8; 64]) -> bool {
        group::scalar(&signature[..32]).zip(group::scalar(&signature[32..])).is_some_and(
            |(claimed, response)| {
                let commitment = RistrettoPoint::vartime_double_scalar_mul_basepoint(
                    &claimed,
                    &self.start.point,
                    &response,
                );
                signing_challenge(&self.statement(message), commitment) == claimed
            },
        )
    }

    /// Where the proof's steps lead, if they all hold.
    fn walk(&self, attribute: &[u8], bits: &[usize], proof: &[u8]) -> Option<Element> {
        let (claimed, steps) = proof.split_at_checked(32)?;
        let claimed = group::scalar(claimed).filter(|_| steps.len() == STEP_BYTES * bits.len())?;
        let base = VartimeRistrettoPrecomputation::new([self.base.point]);
        let (mut before, mut transcript) = (self.start, Vec::with_capacity(3 * bits.len()));
        for (&bit, step) in bits.iter().zip(steps.chunks(STEP_BYTES)) {
            let (after, response) = step.split_first_chunk()?;
            let (after, response) = (Element::from_bytes(after).ok()?, group::scalar(response)?);
            let of_base = base.vartime_mixed_multiscalar_mul([response], [claimed], [self.powers[bit].point]);
            let of_key =
                RistrettoPoint::vartime_multiscalar_mul([response, claimed], [before.point, after.point]);
            transcript.extend([after, Element::new(of_base), Element::new(of_key)]);
            before = after;
        }
        (challenge(&self.statement(attribute), &transcript) == claimed).then_some(before)
    }

    /// A digest of this key and an attribute or a message. The key's header gives its length.
    pub(super) fn statement(&self, attribute: &[u8]) -> [u8; 64] {
        *Expander::new()
            .bytes(&self.to_bytes())
            .bytes(attribute)
            .finish(b"tamandua/credentials/key/statement")
    }
}
