//! A [Merkle tree](crate::merkle) that is never altered. An update gives a new tree, which shares with the old one
//! every subtree that did not change, so keeping many versions costs only their differences.

use std::sync::Arc;

use crate::Hash;
use crate::merkle::{MerklePath, counted_root, parent};

/// One version of a tree with a value at each leaf. Cloning it copies nothing.
#[derive(Clone)]
pub struct SharedTree<T> {
    leaf: fn(&T) -> Hash,
    count: u64,
    top: Option<Arc<Node<T>>>,
}

struct Node<T> {
    hash: Hash,
    below: Below<T>,
}

enum Below<T> {
    Value(T),
    Pair(Arc<Node<T>>, Arc<Node<T>>),
}

/// A node with its number of leaves.
type Subtree<'a, T> = (&'a Arc<Node<T>>, u64);

/// How many of `count` leaves, which are at least two, lie under the left child.
fn split(count: u64) -> u64 {
    count.next_power_of_two() / 2
}

fn children<T>((node, count): Subtree<'_, T>) -> Option<[Subtree<'_, T>; 2]> {
    let Below::Pair(left, right) = &node.below else { return None };
    Some([(left, split(count)), (right, count - split(count))])
}

impl<T: Clone> SharedTree<T> {
    /// The tree over `values`, whose leaves `leaf` gives.
    pub fn new(leaf: fn(&T) -> Hash, values: impl IntoIterator<Item = T>) -> Self {
        let values: Vec<_> = (0..).zip(values).collect();
        Self { leaf, count: 0, top: None }.updated(values.len() as u64, &values)
    }

    /// The number of leaves.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The root, which binds the number of leaves too.
    pub fn root(&self) -> Hash {
        counted_root(self.count, self.top.as_ref().map(|top| &top.hash))
    }

    /// The value at `index`, if there is such a leaf.
    pub fn get(&self, index: u64) -> Option<&T> {
        self.descend(index, |_| ())
    }

    /// The path of leaf `index`, if there is such a leaf.
    pub fn path(&self, index: u64) -> Option<MerklePath> {
        let mut siblings = Vec::new();
        self.descend(index, |sibling| siblings.push(sibling.hash))?;
        siblings.reverse();
        Some(MerklePath(siblings))
    }

    fn descend(&self, mut index: u64, mut pass: impl FnMut(&Node<T>)) -> Option<&T> {
        let mut subtree = (self.top.as_ref().filter(|_| index < self.count)?, self.count);
        while let Some([left, right]) = children(subtree) {
            if index < left.1 {
                pass(right.0);
                subtree = left;
            } else {
                pass(left.0);
                (subtree, index) = (right, index - left.1);
            }
        }
        let Below::Value(value) = &subtree.0.below else { return None };
        Some(value)
    }

    /// The tree of `count` leaves that has `values` in place of this one's. It hashes only what lies above them,
    /// on the calling thread.
    ///
    /// # Panics
    ///
    /// Unless `values` ascend by index, lie below `count`, and have every leaf past the old count.
    pub fn updated(&self, count: u64, values: &[(u64, T)]) -> Self {
        let old = self.top.as_ref().map(|top| (top, self.count));
        Self { leaf: self.leaf, count, top: (count > 0).then(|| self.build(old, 0, count, values)) }
    }

    /// The node over `count` leaves from `first` on. `old` starts at the same leaf.
    fn build(
        &self,
        old: Option<Subtree<'_, T>>,
        first: u64,
        count: u64,
        values: &[(u64, T)],
    ) -> Arc<Node<T>> {
        let olds = match (old, old.and_then(children), values) {
            (Some((node, old_count)), _, []) if old_count == count => return node.clone(),
            (_, Some([left, _]), _) if left.1 >= count => {
                return self.build(Some(left), first, count, values);
            }
            (.., [(index, value)]) if count == 1 && *index == first => {
                return Arc::new(Node { hash: (self.leaf)(value), below: Below::Value(value.clone()) });
            }
            _ if count == 1 => panic!("leaf {first} does not have one value"),
            (_, Some(halves), _) if halves[0].1 == split(count) => halves.map(Some),
            _ => [old, None],
        };
        let middle = first + split(count);
        let (low, high) = values.split_at(values.partition_point(|(index, _)| *index < middle));
        let left = self.build(olds[0], first, split(count), low);
        let right = self.build(olds[1], middle, count - split(count), high);
        Arc::new(Node { hash: parent(&left.hash, &right.hash), below: Below::Pair(left, right) })
    }
}
