//! A counted Merkle tree: the shape of RFC 6962's, with the number of leaves hashed into the root.
//!
//! Leaves are digests that the caller made under a domain of its own. A node with no sibling moves up a
//! level unchanged. Since the count fixes every leaf's depth, an inner node cannot pass for a leaf.
//!
//! ```
//! use tamandua_primitives::{Hash, merkle::MerkleTree};
//!
//! let leaves: Vec<Hash> = (0..5u8).map(|n| Hash::of("example", &n)).collect();
//! let tree = MerkleTree::new(leaves.clone());
//! let path = tree.path(3).unwrap();
//! assert_eq!(path.root(leaves[3], 3, 5), Some(tree.root()));
//! ```

use borsh::{BorshDeserialize, BorshSerialize};

use crate::{Hash, Hasher, codec};

pub(crate) fn parent(left: &Hash, right: &Hash) -> Hash {
    Hasher::new("tamandua/merkle/node").bytes(&left.0).bytes(&right.0).finish()
}

pub(crate) fn counted_root(count: u64, top: Option<&Hash>) -> Hash {
    Hash::of("tamandua/merkle/root", &(count, top))
}

/// Names the complete subtree over the leaves `index · 2^level .. (index + 1) · 2^level`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId {
    /// Zero for a leaf.
    pub level: u8,
    /// The place within the level.
    pub index: u64,
}

/// A whole tree in memory.
#[derive(Clone, Debug)]
pub struct MerkleTree {
    /// The leaves first. The last level has one node, or none if the tree is empty.
    levels: Vec<Vec<Hash>>,
}

impl MerkleTree {
    /// Builds the tree over `leaves`.
    pub fn new(leaves: Vec<Hash>) -> Self {
        let mut levels = vec![leaves];
        while let Some(below) = levels.last().filter(|below| below.len() > 1) {
            let above = |pair: &[Hash]| pair.get(1).map_or(pair[0], |right| parent(&pair[0], right));
            levels.push(below.chunks(2).map(above).collect());
        }
        Self { levels }
    }

    /// The root, which binds the number of leaves too.
    pub fn root(&self) -> Hash {
        counted_root(self.levels[0].len() as u64, self.levels.last().and_then(|top| top.first()))
    }

    /// The path of leaf `index`, if there is such a leaf.
    pub fn path(&self, index: usize) -> Option<MerklePath> {
        self.levels[0].get(index)?;
        let siblings =
            self.levels.iter().zip(0..).filter_map(|(nodes, level)| nodes.get((index >> level) ^ 1));
        Some(MerklePath(siblings.copied().collect()))
    }
}

/// The siblings on the way from a leaf to the root.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct MerklePath(#[borsh(deserialize_with = "codec::bounded::<_, _, 64>")] pub(crate) Vec<Hash>);

impl MerklePath {
    /// The root of the tree of `count` leaves that has `leaf` at `index`, or `None` if this path has the
    /// wrong shape for that place.
    pub fn root(&self, leaf: Hash, mut index: u64, count: u64) -> Option<Hash> {
        if index >= count {
            return None;
        }
        let (mut node, mut width, mut siblings) = (leaf, count, self.0.iter());
        while width > 1 {
            if index % 2 == 1 {
                node = parent(siblings.next()?, &node);
            } else if index + 1 < width {
                node = parent(&node, siblings.next()?);
            }
            (index, width) = (index / 2, width.div_ceil(2));
        }
        siblings.next().is_none().then(|| counted_root(count, Some(&node)))
    }
}
