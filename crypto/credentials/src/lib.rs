//! Anonymous credentials, after "DIT: De-Identified Authenticated Telemetry at Scale".
//!
//! A client blinds a random input, an issuer evaluates it under a secret key, and the client unblinds the
//! answer into an [`Output`](voprf::Output) that the issuer can compute again but has never seen. That is the
//! [`voprf`]. Its keys rotate by [`attribute`], and anyone can check each against one master key.
//!
//! ```
//! use rand::SeedableRng;
//! use tamandua_credentials::attribute::{MasterSecret, Scheme};
//! use tamandua_credentials::voprf::Blinded;
//!
//! let rng = &mut rand_chacha::ChaCha20Rng::from_seed([1; 32]); // Use the system's randomness.
//! let master = MasterSecret::from_seed(Scheme::plain(32)?, &[2; 32]);
//! let epoch = 7u32.to_be_bytes();
//! let (secret, proof) = master.derive_with_proof(&epoch)?;
//! master.public().verify(&epoch, secret.public(), &proof)?;
//!
//! let blinded = Blinded::new([b"a token"], rng)?;
//! let (evaluated, proof) = secret.evaluate_blinded(blinded.elements(), rng)?;
//! let outputs = blinded.finalize(secret.public(), &evaluated, &proof)?;
//! assert_eq!(outputs, [secret.evaluate(b"a token")?]);
//! # Ok::<(), tamandua_credentials::Error>(())
//! ```
//!
//! Nothing here does I/O or reads a clock, and randomness is the caller's.

pub mod attribute;
mod error;
mod group;
#[doc(hidden)]
pub mod pairing;
pub mod voprf;

pub use error::Error;
pub use group::Element;
