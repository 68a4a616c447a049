//! OPTIKS's ordered zero-knowledge set (§3), and the history of versions that it builds on one (§4).
//!
//! Each version of a label is a [`Leaf`] of a sparse Merkle [`Tree`]. A VRF of the label and the version picks
//! its position, and it holds a hiding commitment to the value, with its epoch. So the tree can be shown to
//! anyone: an auditor replays [`Insertions`] from the old root, and learns only how many there were.
//!
//! This crate does no I/O, reads no clock and draws no randomness.
//!
//! ```
//! use tamandua_ozks::{Anchor, MemoryStore, Prover, Reveal, Tree};
//!
//! let (prover, mut store, before) = (Prover::new(&[7; 32], 100), MemoryStore::default(), Tree::default());
//! let entries = prover.entries(1, &[(b"alice", 1, b"her key")]);
//! let leaves = vec![entries[0].leaf];
//! store.put(b"alice", 1, entries[0].clone());
//! let after = before.insert(leaves.clone())?;
//!
//! // An auditor holds two roots.
//! assert_eq!(before.prove_insertions(&leaves).replay(1)?, (before.root(), after.root()));
//!
//! // A client holds the newer one, and the VRF's public key.
//! let proof = prover.versions(&after, &store, b"alice", 0, Reveal::Latest)?;
//! let anchor = Anchor { key: prover.public_key(), root: after.root() };
//! assert_eq!(proof.verify(&anchor, b"alice", 0, Reveal::Latest, 0..=1)?[0].value, b"her key");
//! # Ok::<(), tamandua_ozks::Error>(())
//! ```

mod audit;
mod cache;
mod error;
mod leaf;
mod names;
#[doc(hidden)]
pub mod paged;
mod path;
mod proof;
mod prover;
mod store;
mod tree;
mod vrf;

pub use audit::{Insertions, MAX_INSERTIONS};
pub use error::Error;
pub use leaf::{Leaf, Position};
pub use names::{Device, InvalidName, Username};
pub use proof::{Anchor, MAX_VALUE_BYTES, MAX_VERSIONS, PresenceProof, Reveal, Version, VersionsProof};
pub use prover::Prover;
pub use store::{Entry, MemoryStore, Store};
pub use tree::Tree;
pub use vrf::VrfPublicKey;
#[doc(hidden)]
pub use vrf::{VrfKey, VrfProof};
