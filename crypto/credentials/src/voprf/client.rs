//! The client's side.

use curve25519_dalek::Scalar;
use rand::CryptoRng;
use zeroize::Zeroizing;

use super::{Output, Proof, check_batch, hash_to_group};
use crate::{Element, Error, group};

/// A batch of inputs on its way to the issuer. Its blinds would tie the batch to its uses, so they are wiped.
pub struct Blinded {
    inputs: Zeroizing<Vec<Vec<u8>>>,
    blinds: Zeroizing<Vec<Scalar>>,
    elements: Vec<Element>,
}

impl Blinded {
    /// Blinds each of `inputs`.
    pub fn new(inputs: impl IntoIterator<Item: AsRef<[u8]>>, rng: &mut dyn CryptoRng) -> Result<Self, Error> {
        Self::of(Zeroizing::new(inputs.into_iter().map(|input| input.as_ref().to_vec()).collect()), rng)
    }

    fn of(inputs: Zeroizing<Vec<Vec<u8>>>, rng: &mut dyn CryptoRng) -> Result<Self, Error> {
        check_batch(inputs.len())?;
        let blinds = Zeroizing::new(inputs.iter().map(|_| group::random_scalar(rng)).collect::<Vec<_>>());
        let half = |(input, blind): (&Vec<u8>, &Scalar)| Ok(hash_to_group(input)? * blind.div_by_2());
        let halves = inputs.iter().zip(blinds.iter()).map(half).collect::<Result<Vec<_>, Error>>()?;
        Ok(Self { elements: Element::doubles(&halves), inputs, blinds })
    }

    /// What to send to the issuer.
    pub fn elements(&self) -> &[Element] {
        &self.elements
    }

    /// Each input's output, once `proof` shows that the issuer used the secret half of `key`.
    pub fn finalize(
        &self,
        key: &Element,
        evaluated: &[Element],
        proof: &Proof,
    ) -> Result<Vec<Output>, Error> {
        if !proof.holds(key, &self.elements, evaluated) {
            return Err(Error::Evaluation);
        }
        let mut inverses = self.blinds.clone();
        Scalar::invert_batch_alloc(&mut inverses);
        let halves = evaluated
            .iter()
            .zip(inverses.iter())
            .map(|(element, inverse)| element.point * inverse.div_by_2());
        let unblinded = Element::doubles(&Zeroizing::new(halves.collect::<Vec<_>>()));
        Ok(self.inputs.iter().zip(&unblinded).map(|(input, element)| Output::of(input, element)).collect())
    }
}
