//! Verifiable encryption of keys, from MPC in the head (Takahashi and Zaverucha).
//!
//! An owner [seals](Sealed::new) a secret to a receiver's public key. Anyone can [verify](Sealed::verify) that
//! the receiver will get the secret of a stated public key, and learns nothing of it. What the verifier keeps is
//! a short [`Backup`], from which the receiver [recovers](Backup::recover) the secret.
//!
//! ```
//! use tamandua_verenc::{Binding, Kind, Scheme, Sealed, Secret};
//!
//! # fn main() -> Result<(), tamandua_verenc::Error> {
//! // Each array stands for 32 fresh random bytes.
//! let (key, vault) = (Secret::generate(Kind::P256, &[1; 32])?, Secret::generate(Kind::MlKem768, &[2; 32])?);
//! let scheme = Scheme::default_for(key.kind())?;
//! let sealed = Sealed::new(&key, vault.public_key()?, scheme, Binding::default(), &[3; 32])?;
//!
//! let backup = sealed.verify()?.keep_all();
//! assert_eq!(backup.recover(&vault)?.public_key()?, key.public_key()?);
//! # Ok(()) }
//! ```
//!
//! Nothing here does I/O, reads a clock or draws randomness, so every validator reaches the same verdict.
//! The code has not been audited, and `docs/concepts/escrow.md` lists the parts that have no published proof.

mod backup;
mod bounds;
mod choice;
mod claim;
mod curve;
mod encryption;
mod error;
mod files;
mod frame;
mod keys;
mod protocol;
mod quorum;
mod relations;
mod scheme;
mod sealed;
#[doc(hidden)]
pub mod trial;
mod whole;
mod xof;

pub use backup::Backup;
pub use bounds::Keeping;
pub use claim::{Binding, Claim, Statement};
pub use error::Error;
pub use files::{EscrowFile, Form, KeyFileError};
pub use keys::{Fingerprint, Kind, PublicKey, RsaPublicKey, Secret};
pub use quorum::{Partial, Quorum, Share};
pub use scheme::{Family, Scheme};
pub use sealed::{Sealed, Verified};
