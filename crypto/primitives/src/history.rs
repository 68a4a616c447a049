//! An append-only [Merkle tree](crate::merkle) whose writer keeps only its peaks.
//!
//! The writer hands out each complete subtree's root once. Whoever stores those can prove any leaf against
//! the root as it was at any later count.

use std::io::{self, Read};

use borsh::{BorshDeserialize, BorshSerialize};

pub use crate::merkle::NodeId;
use crate::merkle::{MerklePath, counted_root, parent};
use crate::{Hash, codec};

/// The complete subtrees that make up the leaves `first..end`, largest first. `first` is a multiple of the
/// largest one's size.
fn peak_ids(first: u64, end: u64) -> impl DoubleEndedIterator<Item = NodeId> {
    let levels = (0..64u8).rev().filter(move |level| ((end - first) >> level) & 1 == 1);
    levels.map(move |level| NodeId { level, index: (end >> level) - 1 })
}

/// The hash of an inner node.
type Parent = fn(&Hash, &Hash) -> Hash;

fn join_peaks(peaks: &[Hash], parent: Parent) -> Option<Hash> {
    peaks.iter().rev().copied().reduce(|right, left| parent(&left, &right))
}

/// The stored subtrees that make up the leaves `first..end`, as a tree of their own.
pub(crate) fn subtree<E>(
    (first, end): (u64, u64),
    stored: impl FnMut(NodeId) -> Result<Hash, E>,
) -> Result<Frontier, E> {
    Ok(Frontier { count: end - first, peaks: peak_ids(first, end).map(stored).collect::<Result<_, _>>()? })
}

/// The roots of a tree's largest complete subtrees: all that it takes to append and to know the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize)]
pub struct Frontier {
    count: u64,
    peaks: Vec<Hash>,
}

impl Frontier {
    /// The number of leaves.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The tree's root.
    pub fn root(&self) -> Hash {
        counted_root(self.count, self.top(parent).as_ref())
    }

    pub(crate) fn top(&self, parent: Parent) -> Option<Hash> {
        join_peaks(&self.peaks, parent)
    }

    /// The peaks with their names.
    pub fn peaks(&self) -> impl Iterator<Item = (NodeId, Hash)> {
        peak_ids(0, self.count).zip(self.peaks.iter().copied())
    }

    /// Appends a leaf, and returns the subtrees that it completes, the leaf itself first.
    pub fn push(&mut self, leaf: Hash) -> Vec<(NodeId, Hash)> {
        let mut completed = Vec::new();
        self.push_with(leaf, parent, |id, node| completed.push((id, node)));
        completed
    }

    pub(crate) fn push_with(&mut self, leaf: Hash, parent: Parent, mut completed: impl FnMut(NodeId, Hash)) {
        let (mut id, mut node) = (NodeId { level: 0, index: self.count }, leaf);
        completed(id, node);
        while let Some(left) = self.peaks.pop_if(|_| id.index % 2 == 1) {
            (id, node) = (NodeId { level: id.level + 1, index: id.index / 2 }, parent(&left, &node));
            completed(id, node);
        }
        self.peaks.push(node);
        self.count += 1;
    }
}

impl BorshDeserialize for Frontier {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let count = u64::deserialize_reader(reader)?;
        let peaks = codec::bounded::<_, Hash, 64>(reader)?;
        if count > i64::MAX as u64 || peaks.len() != count.count_ones() as usize {
            return Err(codec::invalid("the peaks do not match the number of leaves"));
        }
        Ok(Self { count, peaks })
    }
}

/// The path of leaf `index` in the tree as it was at `count` leaves, read from stored subtree roots.
pub fn path<E>(
    index: u64,
    count: u64,
    mut stored: impl FnMut(NodeId) -> Result<Hash, E>,
) -> Result<MerklePath, E> {
    let mut siblings = Vec::new();
    for level in 0..64 {
        let first = ((index >> level) ^ 1) << level;
        if first < count {
            let end = count.min(first.saturating_add(1 << level));
            siblings.extend(subtree((first, end), &mut stored)?.top(parent));
        }
    }
    Ok(MerklePath(siblings))
}
