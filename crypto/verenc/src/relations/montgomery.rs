//! An X25519 key, as the discrete logarithm of the edwards25519 point that has its u and a positive x.

use curve25519_dalek::{EdwardsPoint, MontgomeryPoint, Scalar, scalar::clamp_integer};
use zeroize::Zeroizing;

use crate::curve::Curve;
use crate::keys::Inner;
use crate::protocol::{Candidate, Committer, Protocol, Run};
use crate::xof::{Stream, Xof};
use crate::{Error, Secret};

/// A protocol for that point.
pub(crate) struct Montgomery(pub(crate) Box<dyn Protocol>);

/// The encoding of that point, if `u` is in its one encoding.
pub(crate) fn to_edwards(u: &[u8; 32]) -> Result<[u8; 32], Error> {
    let point = MontgomeryPoint(*u).to_edwards(0).filter(|point| point.to_montgomery().0 == *u);
    point
        .map(|point| point.compress().0)
        .ok_or(Error::InvalidKey("the public key is not a point of Curve25519"))
}

/// The clamped key that is `scalar` or its negative. All but a 2⁻¹²⁶ share of scalars have one. A prover can choose one
/// of the rest, which then comes back as it is.
fn clamped(scalar: &Scalar) -> Option<[u8; 32]> {
    let eighth = Zeroizing::new(scalar * Scalar::from(8u8).invert());
    [*eighth, -*eighth].into_iter().find_map(|eighth| {
        let bytes = Zeroizing::new(eighth.to_bytes());
        let key = std::array::from_fn(|place| {
            bytes[place] << 3 | place.checked_sub(1).map_or(0, |lower| bytes[lower] >> 5)
        });
        (clamp_integer(key) == key).then_some(key)
    })
}

impl Protocol for Montgomery {
    fn transcript_len(&self, run: &Run) -> usize {
        self.0.transcript_len(run)
    }

    fn body_len(&self) -> usize {
        self.0.body_len()
    }

    fn prove(&self, committer: &Committer<'_>, secret: &Secret, coins: Xof) -> Option<Vec<u8>> {
        let Inner::X25519(key) = &secret.0 else { return None };
        let scalar = Zeroizing::new(Scalar::from_bytes_mod_order(*key));
        let sign = EdwardsPoint::mul_base(&scalar).compress().0[31] >> 7;
        let signed = *scalar - *scalar * Scalar::from(2 * sign);
        self.0.prove(committer, &EdwardsPoint::secret_of(signed), coins)
    }

    fn verify(&self, committer: &Committer<'_>, transcript: &[u8]) -> Option<Vec<Vec<u8>>> {
        self.0.verify(committer, transcript)
    }

    fn open(&self, run: &Run, body: &[u8], pad: Stream) -> Candidate {
        let secret = self.0.open(run, body, pad)?.ok()?;
        let scalar = EdwardsPoint::scalar_of(&secret)?;
        Some(Ok(Secret(Inner::X25519(clamped(scalar).unwrap_or(scalar.to_bytes())))))
    }
}
