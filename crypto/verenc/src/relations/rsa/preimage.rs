//! An RSA plaintext: c = mᵉ. The shares multiply to m, and each party broadcasts its own to the e.

use crypto_bigint::modular::BoxedMontyForm;
use zeroize::Zeroizing;

use crate::frame::{Inferred, Lengths, Opened, Relation};
use crate::keys::{Inner, Ring};
use crate::protocol::{Candidate, Run};
use crate::xof::Stream;
use crate::{Error, RsaPublicKey, Secret};

pub(crate) struct Preimage {
    ring: Ring,
    image: BoxedMontyForm,
}

impl Preimage {
    pub(crate) fn new(key: &RsaPublicKey, image: &[u8]) -> Result<Self, Error> {
        let ring = key.ring()?;
        let image = ring.decode(image).filter(|image| image.invert_vartime().is_some().into());
        Ok(Self {
            image: image.ok_or(Error::InvalidKey("the RSA ciphertext is not a unit of its key"))?,
            ring,
        })
    }

    fn product(&self, factors: &[BoxedMontyForm]) -> BoxedMontyForm {
        factors.iter().fold(self.ring.one(), |product, factor| Zeroizing::new(product).mul(factor))
    }
}

impl Relation for Preimage {
    type Witness = Zeroizing<BoxedMontyForm>;
    type Share = BoxedMontyForm;

    fn lengths(&self) -> Lengths {
        Lengths::seeded(self.ring.len(), self.ring.len())
    }

    fn witness(&self, secret: &Secret) -> Option<Self::Witness> {
        let Inner::RsaPlaintext(_, block) = &secret.0 else { return None };
        self.ring.decode(block).map(Zeroizing::new)
    }

    /// It is a unit, unless it factors the modulus.
    fn share(&self, mut tape: Stream) -> BoxedMontyForm {
        self.ring.sample(&mut tape)
    }

    fn offsets(&self, witness: &Self::Witness, shares: &[BoxedMontyForm]) -> Option<Vec<u8>> {
        let inverse = Zeroizing::new(Zeroizing::new(self.product(shares)).invert().into_option()?);
        Some(self.ring.encode(&witness.mul(&inverse)))
    }

    fn broadcasts(&self, shares: &[BoxedMontyForm]) -> Vec<u8> {
        shares.iter().flat_map(|share| self.ring.encode(&self.ring.raise(share))).collect()
    }

    fn infer(&self, opened: &Opened<'_, BoxedMontyForm>) -> Option<Inferred> {
        let remainder = self.ring.decode(opened.offsets)?.mul(&self.product(&opened.shares));
        let hidden = self.image.mul(&self.ring.raise(&remainder).invert_vartime().into_option()?);
        Some(Inferred { broadcast: self.ring.encode(&hidden), remainder: self.ring.encode(&remainder) })
    }

    fn open(&self, run: &Run, body: &[u8], pad: Stream) -> Candidate {
        let (share, remainder) = self.unmask(run, body, pad)?;
        let plaintext = Zeroizing::new(self.ring.decode(remainder)?.mul(&share));
        Some(Ok(Secret(Inner::RsaPlaintext(self.ring.key().clone(), self.ring.encode(&plaintext)))))
    }
}
