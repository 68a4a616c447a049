//! Which protocol a claim calls for.

use curve25519_dalek::EdwardsPoint;

use crate::curve::{Curve, Timing};
use crate::frame::InTheHead;
use crate::protocol::Protocol;
use crate::relations::montgomery::{Montgomery, to_edwards};
use crate::relations::{DiscreteLog, Exponent, Helium, Preimage, Robust};
use crate::{Claim, Error, Family, PublicKey, Statement};

/// The protocol for a claim, once its statement is found well-formed.
pub(crate) fn protocol_of(claim: &Claim, timing: Timing) -> Result<Box<dyn Protocol>, Error> {
    fn on_curve<C: Curve>(point: &[u8], family: Family, timing: Timing) -> Result<Box<dyn Protocol>, Error> {
        let point = C::key(point)?;
        Ok(match family {
            Family::Robust => Box::new(Robust { point, timing }),
            _ => Box::new(InTheHead(DiscreteLog { point, timing })),
        })
    }

    let (family, unfit) = (claim.scheme.family(), Error::WrongScheme(claim.scheme, claim.statement.kind()));
    match &claim.statement.proved() {
        statement if !claim.scheme.applies_to(statement.kind()) => Err(unfit),
        Statement::Key(PublicKey::Ed25519(point)) => on_curve::<EdwardsPoint>(point, family, timing),
        Statement::Key(PublicKey::P256(point)) => on_curve::<p256::ProjectivePoint>(point, family, timing),
        Statement::Key(PublicKey::Secp256k1(point)) => {
            on_curve::<k256::ProjectivePoint>(point, family, timing)
        }
        Statement::Key(PublicKey::P384(point)) => on_curve::<p384::ProjectivePoint>(point, family, timing),
        Statement::Key(PublicKey::X25519(u)) => {
            Ok(Box::new(Montgomery(on_curve::<EdwardsPoint>(&to_edwards(u)?, family, timing)?)))
        }
        Statement::Key(PublicKey::Rsa(key)) => Ok(Box::new(InTheHead(Exponent::new(key)?))),
        Statement::Key(_) | Statement::Whole { .. } => Err(unfit),
        Statement::RsaPlaintext(key, block) => Ok(Box::new(InTheHead(Preimage::new(key, block)?))),
        Statement::Aes128(blocks) | Statement::Aes256(blocks) => {
            Ok(Box::new(InTheHead(Helium::new(claim, *blocks))))
        }
    }
}
