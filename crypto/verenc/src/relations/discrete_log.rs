//! DKG in the head (§5.1.1): Y = xG. Each party broadcasts xᵢG, and those add up to Y less the offset's point.

use zeroize::Zeroizing;

use crate::Secret;
use crate::curve::{Curve, Timing};
use crate::frame::{Inferred, Lengths, Opened, Relation, Seed};
use crate::protocol::{Candidate, Run};
use crate::xof::Stream;

pub(crate) struct DiscreteLog<C> {
    pub(crate) point: C,
    pub(crate) timing: Timing,
}

impl<C: Curve> Relation for DiscreteLog<C> {
    type Witness = Zeroizing<C::Scalar>;
    type Share = C::Scalar;

    fn lengths(&self) -> Lengths {
        Lengths { masked: C::SCALAR_LEN, offsets: C::SCALAR_LEN, response: 0, body: C::SCALAR_LEN }
    }

    fn witness(&self, secret: &Secret) -> Option<Self::Witness> {
        C::scalar_of(secret).copied().map(Zeroizing::new)
    }

    fn share(&self, mut tape: Stream) -> C::Scalar {
        tape.scalar()
    }

    fn offsets(&self, witness: &Self::Witness, shares: &[C::Scalar]) -> Option<Vec<u8>> {
        Some(C::encode_scalar(&(**witness - shares.iter().sum::<C::Scalar>())))
    }

    fn broadcasts(&self, shares: &[C::Scalar]) -> Vec<u8> {
        let table = C::generator_table(self.timing);
        C::encode_all(&shares.iter().map(|share| table.mul(share)).collect::<Vec<_>>())
    }

    fn infer(&self, opened: &Opened<'_, C::Scalar>) -> Option<Inferred> {
        let remainder = C::decode_scalar(opened.offsets)? + opened.shares.iter().sum::<C::Scalar>();
        let point = self.point - C::generator_table(self.timing).mul(&remainder);
        (point != C::identity())
            .then(|| Inferred { broadcast: C::encode_all(&[point]), remainder: C::encode_scalar(&remainder) })
    }

    fn mask(&self, _: &Seed, share: &C::Scalar, mut pad: Stream) -> Vec<u8> {
        C::encode_scalar(&(pad.scalar::<C::Scalar>() + share))
    }

    /// Adding the remainder under the pad leaves an encryption of x itself.
    fn compress(&self, _: usize, _: usize, masked: &[u8], remainder: &[u8]) -> Option<Vec<u8>> {
        Some(C::encode_scalar(&(C::decode_scalar(masked)? + C::decode_scalar(remainder)?)))
    }

    fn open(&self, _: &Run, body: &[u8], mut pad: Stream) -> Candidate {
        Some(Ok(C::secret_of(C::decode_scalar(body)? - pad.scalar::<C::Scalar>())))
    }
}
