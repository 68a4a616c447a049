//! Seed trees: all of a repetition's seeds but one are opened with ⌈log₂ N⌉ of the tree's nodes.
//!
//! Nodes are in heap order. Node k has the children 2k + 1 and 2k + 2, and party i owns the i-th leaf.

use zeroize::Zeroizing;

use crate::protocol::Run;

pub(crate) const SEED_LEN: usize = 16;
pub(crate) type Seed = [u8; SEED_LEN];

pub(super) struct Tree {
    parties: usize,
    /// `None` where the seed is not known.
    nodes: Zeroizing<Vec<Option<Seed>>>,
}

impl Tree {
    pub(super) fn path_len(parties: usize) -> usize {
        SEED_LEN * parties.next_power_of_two().ilog2() as usize
    }

    pub(super) fn from_root(run: &Run, repetition: usize, root: Seed) -> Self {
        let mut tree = Self::empty(run);
        tree.nodes[0] = Some(root);
        tree.grow(run, repetition)
    }

    /// The tree that [`path`](Self::path) opens. A node above no party must be zero, since nothing else binds it.
    pub(super) fn from_path(run: &Run, repetition: usize, hidden: usize, path: &[u8]) -> Option<Self> {
        let mut tree = Self::empty(run);
        for (node, seed) in tree.siblings(hidden).zip(path.as_chunks::<SEED_LEN>().0) {
            if tree.is_used(node) {
                tree.nodes[node] = Some(*seed);
            } else if *seed != Seed::default() {
                return None;
            }
        }
        Some(tree.grow(run, repetition))
    }

    /// What opens every party but `hidden`, leaf level first.
    pub(super) fn path(&self, hidden: usize) -> Vec<u8> {
        let seed = |node: usize| self.nodes[node].filter(|_| self.is_used(node)).unwrap_or_default();
        self.siblings(hidden).flat_map(seed).collect()
    }

    /// Each party whose seed is known.
    pub(super) fn seeds(&self) -> Zeroizing<Vec<(usize, Seed)>> {
        let leaves = self.nodes[self.first_leaf()..].iter().take(self.parties).enumerate();
        let mut seeds = Zeroizing::new(Vec::with_capacity(self.parties));
        seeds.extend(leaves.filter_map(|(party, seed)| Some((party, (*seed)?))));
        seeds
    }

    fn empty(run: &Run) -> Self {
        let parties = run.scheme.parties();
        Self { parties, nodes: Zeroizing::new(vec![None; 2 * parties.next_power_of_two() - 1]) }
    }

    fn grow(mut self, run: &Run, repetition: usize) -> Self {
        for node in 0..self.first_leaf() {
            if let Some(seed) = self.nodes[node] {
                let mut children = run.hash("tree").index(repetition).index(node).put(seed).stream();
                self.nodes[2 * node + 1] = Some(children.array());
                self.nodes[2 * node + 2] = Some(children.array());
            }
        }
        self
    }

    fn first_leaf(&self) -> usize {
        self.nodes.len() / 2
    }

    fn is_used(&self, mut node: usize) -> bool {
        while node < self.first_leaf() {
            node = 2 * node + 1;
        }
        node - self.first_leaf() < self.parties
    }

    fn siblings(&self, party: usize) -> impl Iterator<Item = usize> + use<> {
        let upward =
            std::iter::successors(Some(self.first_leaf() + party), |node| Some(node.checked_sub(1)? / 2));
        upward.take_while(|&node| node > 0).map(|node| if node % 2 == 1 { node + 1 } else { node - 1 })
    }
}
