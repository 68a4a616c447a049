//! The Merkle tree of Certificate Transparency (RFC 6962 §2.1), on SHA-256, so that existing verifiers work.
//!
//! ```
//! use std::collections::BTreeMap;
//! use tamandua_primitives::rfc6962::{Tree, inclusion_path, leaf_hash};
//!
//! let (mut tree, mut nodes) = (Tree::default(), BTreeMap::new());
//! for leaf in ["a", "b", "c"] {
//!     tree.push(leaf_hash(leaf.as_bytes()), |id, hash| drop(nodes.insert(id, hash)));
//! }
//! let path = inclusion_path(1, 3, |id| nodes.get(&id).copied().ok_or("missing"))?;
//! assert!(tree.checkpoint().includes(1, leaf_hash(b"b"), &path));
//! # Ok::<(), &str>(())
//! ```

use borsh::{BorshDeserialize, BorshSerialize};
use sha2::{Digest, Sha256};

use crate::Hash;
use crate::history::{Frontier, subtree};
use crate::merkle::NodeId;

/// The leaves from the first number up to the second.
type Span = (u64, u64);

/// The hash of a leaf.
pub fn leaf_hash(leaf: &[u8]) -> Hash {
    Hash(Sha256::new_with_prefix([0]).chain_update(leaf).finalize().into())
}

fn parent(left: &Hash, right: &Hash) -> Hash {
    Hash(Sha256::new_with_prefix([1]).chain_update(left.0).chain_update(right.0).finalize().into())
}

/// A tree's size and its compact range: all that it takes to append.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Tree(Frontier);

impl Tree {
    /// The tree as it was at `size` leaves, from the subtrees that [`push`](Self::push) handed out.
    pub fn load<E>(size: u64, stored: impl FnMut(NodeId) -> Result<Hash, E>) -> Result<Self, E> {
        subtree((0, size), stored).map(Self)
    }

    /// The number of leaves.
    pub fn size(&self) -> u64 {
        self.0.count()
    }

    /// Its size and root.
    pub fn checkpoint(&self) -> Checkpoint {
        let root = self.0.top(parent).unwrap_or_else(|| Hash(Sha256::digest([]).into()));
        Checkpoint { size: self.size(), root }
    }

    /// Appends a leaf by its hash. `completed` hears of each subtree that this completes, the leaf first.
    pub fn push(&mut self, leaf: Hash, completed: impl FnMut(NodeId, Hash)) {
        self.0.push_with(leaf, parent, completed);
    }
}

/// What proofs are checked against.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Checkpoint {
    /// The number of leaves.
    pub size: u64,
    /// Their Merkle Tree Hash.
    pub root: Hash,
}

impl Checkpoint {
    /// Whether `path` shows that the leaf at `index` has the hash `leaf`.
    pub fn includes(&self, index: u64, leaf: Hash, path: &[Hash]) -> bool {
        let (siblings, _) = descend(self.size, index, is_leaf);
        let climb = |node, (&(first, _), sibling): (&Span, &Hash)| {
            if first < index { parent(sibling, &node) } else { parent(&node, sibling) }
        };
        index < self.size
            && path.len() == siblings.len()
            && siblings.iter().zip(path).fold(leaf, climb) == self.root
    }

    /// Whether `path` shows that this tree starts with the leaves of `old`.
    pub fn extends(&self, old: &Self, path: &[Hash]) -> bool {
        if old.size == 0 || old.size > self.size {
            return path.is_empty() && *old == Tree::default().checkpoint();
        }
        let (siblings, (first, _)) = descend(self.size, old.size - 1, |(_, end)| end == old.size);
        // A proof leaves out the shared subtree when that is the whole old tree.
        let start = if first == 0 { Some((&old.root, path)) } else { path.split_first() };
        let climb = |(before, after), (&(first, _), sibling): (&Span, &Hash)| {
            if first < old.size {
                (parent(sibling, &before), parent(sibling, &after))
            } else {
                (before, parent(&after, sibling))
            }
        };
        start.is_some_and(|(&shared, path)| {
            path.len() == siblings.len()
                && siblings.iter().zip(path).fold((shared, shared), climb) == (old.root, self.root)
        })
    }
}

/// The audit path of leaf `index` among the first `size`. It is empty if there is no such leaf.
pub fn inclusion_path<E>(
    index: u64,
    size: u64,
    stored: impl FnMut(NodeId) -> Result<Hash, E>,
) -> Result<Vec<Hash>, E> {
    roots(if index < size { descend(size, index, is_leaf).0 } else { Vec::new() }, stored)
}

/// The proof that the first `size` leaves start with the first `old`. It is empty unless `0 < old < size`.
pub fn consistency_path<E>(
    old: u64,
    size: u64,
    stored: impl FnMut(NodeId) -> Result<Hash, E>,
) -> Result<Vec<Hash>, E> {
    if old == 0 || old > size {
        return Ok(Vec::new());
    }
    let (siblings, shared) = descend(size, old - 1, |(_, end)| end == old);
    roots((shared.0 > 0).then_some(shared).into_iter().chain(siblings), stored)
}

fn is_leaf((first, end): Span) -> bool {
    end - first <= 1
}

/// Walks from the root towards leaf `index` until `is_goal`. Gives the siblings that it passed, the lowest first,
/// and the subtree that it stopped at.
fn descend(size: u64, index: u64, is_goal: impl Fn(Span) -> bool) -> (Vec<Span>, Span) {
    let (mut siblings, mut here) = (Vec::new(), (0, size));
    while !is_goal(here) {
        let (first, end) = here;
        let middle = first + (1 << (end - first - 1).ilog2());
        let (left, right) = ((first, middle), (middle, end));
        siblings.push(if index < middle { right } else { left });
        here = if index < middle { left } else { right };
    }
    siblings.reverse();
    (siblings, here)
}

fn roots<E>(
    spans: impl IntoIterator<Item = Span>,
    mut stored: impl FnMut(NodeId) -> Result<Hash, E>,
) -> Result<Vec<Hash>, E> {
    spans.into_iter().map(|span| Ok(Tree(subtree(span, &mut stored)?).checkpoint().root)).collect()
}
