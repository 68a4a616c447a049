//! Keys that rotate in public: the Naor–Reingold construction of DIT §IV-B.
//!
//! The master secret is a₀, …, aₙ, and an attribute's key is a₀ times the aᵢ of its set bits. The master
//! public key is g^a₀, h, and every h^aᵢ. A proof walks from g^a₀ to the attribute's public key, and shows of
//! each step that it raises to the same power as takes h to h^aᵢ. So an attribute has exactly one key, and an
//! issuer cannot tell clients apart by giving each its own.
//!
//! The paper proves all n steps, each with its own challenge. A clear bit's step changes nothing and is left
//! out here, and the others share one challenge.
//!
//! ```text
//! master key = 0x01 ‖ hashed u8 ‖ n/8 u8 ‖ g^a₀ ‖ h ‖ h^a₁ … h^aₙ
//! proof      = challenge ‖ (partial key ‖ response) for each set bit
//! signature  = challenge ‖ response
//! ```

mod public;
mod scheme;
mod secret;

use curve25519_dalek::{RistrettoPoint, Scalar};

pub use self::public::MasterKey;
pub use self::scheme::Scheme;
pub use self::secret::MasterSecret;
use crate::Element;
use crate::group::Expander;

/// The longest encoded master public key.
pub const MAX_MASTER_KEY_BYTES: usize = 3 + 32 * (2 + Scheme::MAX_BITS);
/// The longest proof of a key.
pub const MAX_PROOF_BYTES: usize = 32 + STEP_BYTES * Scheme::MAX_BITS;

const STEP_BYTES: usize = 64;

/// The challenge over each step's partial key and two commitments. `statement` binds all the rest.
fn challenge(statement: &[u8; 64], steps: &[Element]) -> Scalar {
    let hash =
        steps.iter().fold(Expander::new().bytes(statement), |hash, element| hash.bytes(element.as_bytes()));
    hash.scalar(b"tamandua/credentials/key/challenge")
}

/// The challenge of a Schnorr signature under a₀. `statement` binds the whole master key and the message.
fn signing_challenge(statement: &[u8; 64], commitment: RistrettoPoint) -> Scalar {
    let hash = Expander::new().bytes(statement).bytes(Element::new(commitment).as_bytes());
    hash.scalar(b"tamandua/credentials/key/signature")
}
