//! The proof that an epoch only adds leaves.
//!
//! It is the new leaves, and as much of the old tree as lies on their paths. The auditor walks that once, and
//! hashes each node both without the new leaves and with them. It stamps the leaves itself, and never sees a
//! node of the new tree that it did not compute. So nothing that was there can change or go.

use std::slice::Iter;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::{Hash, codec};

use crate::leaf::{EMPTY, MAX_DEPTH, are_ascending, branch_hash, merge, split, subtree_hash};
use crate::tree::Subtree;
use crate::{Error, Leaf, Position, Tree};

/// The most leaves in one [`Insertions`].
pub const MAX_INSERTIONS: usize = 2500;
/// Enough for the paths of that many leaves in a tree of 2⁴⁰.
const MAX_NODES: usize = 64 * MAX_INSERTIONS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
enum Node {
    Empty,
    /// A subtree that gets no new leaf. It is the next of `siblings`.
    Sibling,
    /// A leaf that new ones push down. It is the next of `neighbours`.
    Neighbour,
    /// Its left and right children follow.
    Branch,
}

/// New leaves, with what it takes to insert them into a tree of which only the root is known.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Insertions {
    /// Positions, in order, with their commitments.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_INSERTIONS>")]
    leaves: Vec<(Position, Hash)>,
    /// The old tree, depth first.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_NODES>")]
    nodes: Vec<Node>,
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_NODES>")]
    siblings: Vec<Hash>,
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_INSERTIONS>")]
    neighbours: Vec<Leaf>,
}

impl Tree {
    /// The proof for adding `leaves` to this tree. Their epochs are left to the auditor.
    pub fn prove_insertions(&self, leaves: &[Leaf]) -> Insertions {
        let (mut proof, leaves) = Insertions::begin(leaves);
        proof.describe(self.top(), &|| self.root(), &leaves, 0);
        proof
    }
}

impl Insertions {
    /// One that describes no tree yet, and `leaves` in order.
    pub(crate) fn begin(leaves: &[Leaf]) -> (Self, Vec<Leaf>) {
        let mut sorted = leaves.to_vec();
        sorted.sort_unstable_by_key(|leaf| leaf.position);
        let leaves = sorted.iter().map(|leaf| (leaf.position, leaf.commitment)).collect();
        (Self { leaves, nodes: Vec::new(), siblings: Vec::new(), neighbours: Vec::new() }, sorted)
    }

    /// The new leaves, as `epoch` stamps them.
    #[doc(hidden)]
    pub fn leaves(&self, epoch: u64) -> Vec<Leaf> {
        self.leaves.iter().map(|&(position, commitment)| Leaf { position, commitment, epoch }).collect()
    }

    /// The number of new leaves.
    pub fn len(&self) -> usize {
        self.leaves.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.leaves.is_empty()
    }

    /// The tree's root before the insertions, and after them with each leaf stamped `epoch`. It proves something
    /// only once the first is found to be the root that the auditor holds.
    pub fn replay(&self, epoch: u64) -> Result<(Hash, Hash), Error> {
        let leaves = self.leaves(epoch);
        if !are_ascending(&leaves) {
            return Err(Error::Malformed);
        }
        let mut rest = Replay {
            nodes: self.nodes.iter(),
            siblings: self.siblings.iter(),
            neighbours: self.neighbours.iter(),
        };
        let roots = rest.subtree(&leaves, 0)?;
        let unused = rest.nodes.len() + rest.siblings.len() + rest.neighbours.len();
        if unused == 0 { Ok(roots) } else { Err(Error::Malformed) }
    }

    /// At least as many hashes as [`replay`](Self::replay) computes. Positions are the prover's choice, and two
    /// that start alike take a branch for each bit that they share.
    #[doc(hidden)]
    pub fn max_hashes(&self) -> u64 {
        let new = self.leaves.iter().map(|(position, _)| position);
        let mut positions: Vec<_> = new.chain(self.neighbours.iter().map(|leaf| &leaf.position)).collect();
        positions.sort();
        let (mut joining, mut previous) = (0, 0);
        for shared in positions.windows(2).map(|pair| pair[0].shared_bits(pair[1])) {
            joining += shared.saturating_sub(previous) + 1;
            previous = shared;
        }
        let branches = self.nodes.iter().filter(|node| **node == Node::Branch).count();
        (2 * branches + joining + positions.len() + self.neighbours.len()) as u64
    }

    /// The next node is a branch that gets new leaves.
    pub(crate) fn enter(&mut self) {
        self.nodes.push(Node::Branch);
    }

    /// The next node is not empty, and gets none.
    pub(crate) fn pass(&mut self, hash: Hash) {
        self.nodes.push(Node::Sibling);
        self.siblings.push(hash);
    }

    pub(crate) fn describe(
        &mut self,
        subtree: Subtree<'_>,
        hash: &dyn Fn() -> Hash,
        leaves: &[Leaf],
        depth: usize,
    ) {
        match subtree {
            Subtree::Listed([]) => self.nodes.push(Node::Empty),
            _ if leaves.is_empty() => self.pass(hash()),
            Subtree::Listed([neighbour]) => {
                self.nodes.push(Node::Neighbour);
                self.neighbours.push(*neighbour);
            }
            _ => {
                self.enter();
                for (side, leaves) in split(leaves, depth).into_iter().enumerate() {
                    self.describe(
                        subtree.child(side, depth),
                        &|| subtree.child_hash(side, depth),
                        leaves,
                        depth + 1,
                    );
                }
            }
        }
    }
}

struct Replay<'a> {
    nodes: Iter<'a, Node>,
    siblings: Iter<'a, Hash>,
    neighbours: Iter<'a, Leaf>,
}

impl Replay<'_> {
    /// The next subtree's hash without `leaves` and with them.
    fn subtree(&mut self, leaves: &[Leaf], depth: usize) -> Result<(Hash, Hash), Error> {
        match (self.nodes.next(), leaves.first()) {
            (Some(Node::Empty), _) => Ok((EMPTY, subtree_hash(leaves, depth))),
            (Some(Node::Sibling), None) => {
                let sibling = *self.siblings.next().filter(|hash| **hash != EMPTY).ok_or(Error::Malformed)?;
                Ok((sibling, sibling))
            }
            (Some(Node::Neighbour), Some(first)) => {
                let is_here = |old: &&Leaf| old.position.shared_bits(&first.position) >= depth;
                let old = self.neighbours.next().filter(is_here).ok_or(Error::Malformed)?;
                Ok((old.hash(), subtree_hash(&merge(&[*old], leaves).ok_or(Error::Occupied)?, depth)))
            }
            (Some(Node::Branch), Some(_)) if depth < MAX_DEPTH => {
                let [left, right] = split(leaves, depth);
                let (left, right) = (self.subtree(left, depth + 1)?, self.subtree(right, depth + 1)?);
                Ok((branch_hash(&[left.0, right.0]), branch_hash(&[left.1, right.1])))
            }
            _ => Err(Error::Malformed),
        }
    }
}
