//! The Aardvark authenticated dictionary: a verifier that executes reads and writes without the data.
//!
//! Keys and values live in [`Slot`]s, packed without gaps into buckets. The [`Verifier`] keeps one commitment
//! for each bucket, the changes of the last τ blocks (the *window*) and the last few buckets' slots (the
//! *tail*). Whoever holds the data, a [`Source`], uses the [`Prover`] to make a [`Witness`] for some keys,
//! and that witness stays usable for τ blocks whatever happens to them meanwhile. A reader that knows only
//! a [`Digest`] checks a [`ReadProof`].
//!
//! ```
//! use tamandua_dictionary::{Access, Key, KeySet, Mirror, Params, Prover, Value, Verifier};
//! use tamandua_primitives::vector::Kzg;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let scheme = Kzg::new(8)?;
//! let entries = [(Key::new(b"ant")?, Value::new(b"6 legs")?)];
//! let mut verifier = Verifier::genesis(scheme.clone(), Params::new(10, 2)?, entries.clone())?;
//! let mirror = Mirror::genesis(scheme.clone(), entries)?;
//!
//! let (bee, wings) = (Key::new(b"bee")?, Value::new(b"4 wings")?);
//! let keys = KeySet::from_iter([(bee.clone(), Access::Write)]);
//! let witness = verifier.verify(&Prover::new(scheme).witness(&mirror, &keys)?)?;
//! let (result, changes) = verifier.apply_block(|block| block.put(&bee, wings, &witness));
//! result?;
//! assert_eq!(changes.writes.len(), 2); // The new slot, and its predecessor.
//! # Ok(())
//! # }
//! ```

mod changes;
mod commitments;
mod digest;
mod error;
mod genesis;
mod key_set;
mod params;
mod prover;
mod read;
mod refill;
mod shared;
mod slot;
mod units;
mod verifier;
mod witness;

pub use changes::{Changes, Write};
pub use digest::{Digest, commitment_tree};
pub use error::Error;
pub use genesis::genesis_buckets;
pub use key_set::{Access, KeySet};
pub use params::Params;
pub use prover::{Bucket, Mirror, Prover, Source};
pub use read::{Listing, MAX_LISTING, ReadProof, VerifiedRead};
pub use refill::{Refill, VerifiedRefill};
pub use shared::{MAX_SHARED, SharedProof};
pub use slot::{Key, Placed, Slot, Value};
pub use units::{Height, SlotIndex};
pub use verifier::{Block, Snapshot, Verifier};
pub use witness::{VerifiedWitness, Witness, WitnessProof};
#[doc(hidden)]
pub use {commitments::CommitmentTree, digest::commitment_leaf, prover::Unproved, verifier::Detached};
