//! The tree in memory. It is never changed in place: an insertion copies the paths that it touches and shares
//! the rest. So threads insert without locks, and a reader keeps a whole epoch for as long as it needs.

use std::hint::black_box;
use std::sync::Arc;

use rayon::slice::ParallelSliceMut;
use tamandua_primitives::Hash;

use crate::leaf::{EMPTY, are_ascending, branch_hash, merge, split, subtree_hash};
use crate::path::{Path, Paths};
use crate::{Error, Leaf, Position};

/// A subtree with no more leaves than this is kept as a list, and hashed again when a proof enters it. That
/// spares three branches in four, for about five hashes a path.
const MAX_LISTED: usize = 4;
/// Below this another thread costs more than it saves.
const MIN_PARALLEL: usize = 128;
/// The paths of this many leaves stay in the processor's nearer caches until they are copied.
const MAX_PRELOADED: usize = 64;

/// A sparse Merkle tree in which a subtree with one leaf is that leaf. A clone costs nothing.
#[derive(Clone)]
pub struct Tree {
    root: Hash,
    top: Node,
    len: u64,
}

#[derive(Clone)]
pub(crate) enum Node {
    Listed(Arc<[Leaf]>),
    Branch(Arc<Branch>),
}

/// With its children's hashes at hand, a proof reads one node a level.
pub(crate) struct Branch {
    hashes: [Hash; 2],
    children: [Node; 2],
}

impl Default for Tree {
    fn default() -> Self {
        Self { root: EMPTY, top: Node::Listed(Arc::new([])), len: 0 }
    }
}

impl Tree {
    /// The hash of all of it. It depends on the leaves alone, not on the order in which they came.
    pub fn root(&self) -> Hash {
        self.root
    }

    /// The number of leaves.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether it has no leaves.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// This tree with `leaves` as well, built on all cores.
    pub fn insert(&self, mut leaves: Vec<Leaf>) -> Result<Self, Error> {
        leaves.par_sort_unstable_by_key(|leaf| leaf.position);
        if !are_ascending(&leaves) {
            return Err(Error::Occupied);
        }
        if leaves.len() <= MAX_PRELOADED {
            self.top.preload(&leaves, 0);
        }
        let (root, top) = self.top.insert(self.root, &leaves, 0)?;
        Ok(Self { root, top, len: self.len + leaves.len() as u64 })
    }

    pub(crate) fn top(&self) -> Subtree<'_> {
        self.top.subtree()
    }
}

impl Paths for Tree {
    fn path(&self, position: &Position) -> Result<(Path, Option<Leaf>), Error> {
        Ok(self.top().follow(Path::new(self.len), position))
    }
}

impl Node {
    pub(crate) fn subtree(&self) -> Subtree<'_> {
        match self {
            Self::Listed(leaves) => Subtree::Listed(leaves),
            Self::Branch(branch) => Subtree::Branch(branch),
        }
    }

    fn insert(&self, hash: Hash, leaves: &[Leaf], depth: usize) -> Result<(Hash, Self), Error> {
        match self {
            _ if leaves.is_empty() => Ok((hash, self.clone())),
            Self::Listed(old) if old.is_empty() => Self::build(leaves, depth),
            Self::Listed(old) => Self::build(&merge(old, leaves).ok_or(Error::Occupied)?, depth),
            Self::Branch(old) => Self::branch(leaves, depth, |side, share| {
                if leaves.len() > MAX_PRELOADED && share.len() <= MAX_PRELOADED {
                    old.children[side].preload(share, depth + 1);
                }
                old.children[side].insert(old.hashes[side], share, depth + 1)
            }),
        }
    }

    /// Reads all that inserting `leaves` will touch. In a large tree that is mostly waiting for memory, and going
    /// down all paths a level at a time lets the processor wait for many nodes at once.
    fn preload(&self, leaves: &[Leaf], mut depth: usize) {
        let mut level: Vec<_> = leaves.iter().map(|leaf| (self, &leaf.position)).collect();
        while !level.is_empty() {
            level.retain_mut(|(node, position)| match node {
                Self::Listed(old) => {
                    black_box(old.iter().fold(0, |read, leaf| read ^ leaf.epoch));
                    false
                }
                Self::Branch(old) => {
                    black_box((old.hashes[0].0[0], old.children.each_ref().map(Self::owners)));
                    *node = &old.children[position.side(depth)];
                    true
                }
            });
            depth += 1;
        }
    }

    /// The count that a clone writes to.
    fn owners(&self) -> usize {
        match self {
            Self::Listed(leaves) => Arc::strong_count(leaves),
            Self::Branch(branch) => Arc::strong_count(branch),
        }
    }

    pub(crate) fn build(leaves: &[Leaf], depth: usize) -> Result<(Hash, Self), Error> {
        if leaves.len() <= MAX_LISTED {
            return Ok((subtree_hash(leaves, depth), Self::Listed(leaves.into())));
        }
        Self::branch(leaves, depth, |_, leaves| Self::build(leaves, depth + 1))
    }

    /// The branch whose children `child` makes, each from its share of `leaves`.
    fn branch(
        leaves: &[Leaf],
        depth: usize,
        child: impl Fn(usize, &[Leaf]) -> Result<(Hash, Self), Error> + Sync,
    ) -> Result<(Hash, Self), Error> {
        let sides = split(leaves, depth);
        let (left, right) = (|| child(0, sides[0]), || child(1, sides[1]));
        let (left, right) =
            if leaves.len() < MIN_PARALLEL { (left(), right()) } else { rayon::join(left, right) };
        let (left, right) = (left?, right?);
        let branch = Branch { hashes: [left.0, right.0], children: [left.1, right.1] };
        Ok((branch_hash(&branch.hashes), Self::Branch(Arc::new(branch))))
    }
}

/// A part of the tree, as its hashes see it: a list of several leaves is a branch too.
#[derive(Clone, Copy)]
pub(crate) enum Subtree<'a> {
    Listed(&'a [Leaf]),
    Branch(&'a Branch),
}

impl Subtree<'_> {
    /// Goes on with `path`, which has come to here, and gives the leaf that it ends at.
    pub(crate) fn follow(mut self, mut path: Path, position: &Position) -> (Path, Option<Leaf>) {
        loop {
            if let Subtree::Listed(leaves @ ([] | [_])) = self {
                return (path, leaves.first().copied());
            }
            let (depth, side) = (path.depth(), position.side(path.depth()));
            path.push(self.child_hash(1 - side, depth));
            self = self.child(side, depth);
        }
    }

    /// Appends its leaves, in order.
    pub(crate) fn gather(self, leaves: &mut Vec<Leaf>) {
        match self {
            Self::Listed(own) => leaves.extend(own),
            Self::Branch(branch) => branch.children.iter().for_each(|child| child.subtree().gather(leaves)),
        }
    }

    pub(crate) fn child(self, side: usize, depth: usize) -> Self {
        match self {
            Self::Listed(leaves) => Self::Listed(split(leaves, depth)[side]),
            Self::Branch(branch) => branch.children[side].subtree(),
        }
    }

    pub(crate) fn child_hash(self, side: usize, depth: usize) -> Hash {
        match self {
            Self::Listed(leaves) => subtree_hash(split(leaves, depth)[side], depth + 1),
            Self::Branch(branch) => branch.hashes[side],
        }
    }
}
