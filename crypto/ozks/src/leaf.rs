//! Leaves, and the hash of any subtree.
//!
//! ```text
//! no leaf    32 zero bytes
//! one leaf   H("tamandua/ozks/leaf", position ‖ commitment ‖ epoch u64), at whatever depth
//! more       H("tamandua/ozks/branch", left ‖ right)
//! ```

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::{Hash, Hasher};

pub(crate) const EMPTY: Hash = Hash([0; 32]);
/// The bits of a position.
pub(crate) const MAX_DEPTH: usize = 256;

/// The way from the root to a leaf, first byte first and highest bit first. Zero is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct Position(pub [u8; 32]);

impl Position {
    pub(crate) fn of_output(output: &[u8; 64]) -> Self {
        Self(output.as_chunks().0[0])
    }

    /// The child to take from a branch at `depth`, which is below [`MAX_DEPTH`].
    pub(crate) fn side(&self, depth: usize) -> usize {
        usize::from(self.0[depth / 8] >> (7 - depth % 8) & 1)
    }

    /// How many leading bits the two have in common.
    pub(crate) fn shared_bits(&self, other: &Self) -> usize {
        let first = self.0.iter().zip(other.0).map(|(a, b)| a ^ b).enumerate().find(|&(_, bits)| bits != 0);
        first.map_or(MAX_DEPTH, |(byte, bits)| 8 * byte + bits.leading_zeros() as usize)
    }
}

/// One version of one label. It shows neither the label nor the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Leaf {
    /// The start of the VRF's output for the label and version.
    pub position: Position,
    /// A salted hash of the value.
    pub commitment: Hash,
    /// The epoch that added it.
    pub epoch: u64,
}

impl Leaf {
    pub(crate) fn hash(&self) -> Hash {
        let mut hasher = Hasher::new("tamandua/ozks/leaf");
        hasher.bytes(&self.position.0).bytes(&self.commitment.0).bytes(&self.epoch.to_le_bytes()).finish()
    }
}

/// The VRF's input for a version of a label.
pub(crate) fn input(label: &[u8], version: u32) -> Hash {
    Hash::of("tamandua/ozks/label", &(label, version))
}

pub(crate) fn commit(salt: &Hash, value: &[u8]) -> Hash {
    Hash::of("tamandua/ozks/value", &(salt, value))
}

pub(crate) fn branch_hash([left, right]: &[Hash; 2]) -> Hash {
    Hasher::new("tamandua/ozks/branch").bytes(&left.0).bytes(&right.0).finish()
}

/// The hash of the subtree at `depth` with these leaves. They are in order, distinct, and agree above it.
pub(crate) fn subtree_hash(leaves: &[Leaf], depth: usize) -> Hash {
    match leaves {
        [] => EMPTY,
        [leaf] => leaf.hash(),
        _ => branch_hash(&split(leaves, depth).map(|side| subtree_hash(side, depth + 1))),
    }
}

/// The leaves under each child of a branch at `depth`.
pub(crate) fn split(leaves: &[Leaf], depth: usize) -> [&[Leaf]; 2] {
    leaves.split_at(leaves.partition_point(|leaf| leaf.position.side(depth) == 0)).into()
}

/// Whether the positions are in order, and none is there twice.
pub(crate) fn are_ascending(leaves: &[Leaf]) -> bool {
    leaves.is_sorted_by(|a, b| a.position < b.position)
}

/// Both lists in order, unless they share a position.
pub(crate) fn merge(old: &[Leaf], new: &[Leaf]) -> Option<Vec<Leaf>> {
    let mut leaves = [old, new].concat();
    leaves.sort_by_key(|leaf| leaf.position);
    are_ascending(&leaves).then_some(leaves)
}
