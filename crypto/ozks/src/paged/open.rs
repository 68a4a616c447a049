//! All that needs a paged tree's leaves.

use super::{Leaves, MAX_PAGE_LEAVES, Page, PagedTree, Prefix, pages_of};
use crate::cache::Cache;
use crate::leaf::{are_ascending, merge, split};
use crate::path::{Path, Paths};
use crate::tree::Node;
use crate::{Error, Insertions, Leaf, Position, PresenceProof, Prover, Reveal, Store, VersionsProof};

/// With its share of a page's branches.
const LEAF_BYTES: usize = 132;

/// The pages that were last used, of any trees. They are found by their hashes, so none goes stale.
pub struct PageCache(Cache<Node>);

impl PageCache {
    /// One that takes at most about `bytes`.
    pub fn new(bytes: usize) -> Self {
        Self(Cache::new(bytes / (MAX_PAGE_LEAVES * LEAF_BYTES)))
    }
}

/// A tree with the store that has its leaves and values.
pub struct OpenTree<'a, S> {
    tree: &'a PagedTree,
    cache: &'a PageCache,
    store: S,
}

impl PagedTree {
    /// Joins it to its `store`.
    pub fn open<'a, S: Leaves + Store>(&'a self, cache: &'a PageCache, store: S) -> OpenTree<'a, S> {
        OpenTree { tree: self, cache, store }
    }
}

impl<S: Leaves + Store> OpenTree<'_, S> {
    /// As [`Prover::presence`].
    pub fn presence(&self, prover: &Prover, label: &[u8]) -> Result<PresenceProof, Error> {
        prover.presence_in(self, &self.store, label)
    }

    /// As [`Prover::versions`].
    pub fn versions(
        &self,
        prover: &Prover,
        label: &[u8],
        known: u32,
        reveal: Reveal,
    ) -> Result<VersionsProof, Error> {
        prover.versions_in(self, &self.store, label, known, reveal)
    }

    /// Whether a leaf is there.
    pub fn has(&self, position: &Position) -> Result<bool, Error> {
        Ok(self.path(position)?.1.is_some_and(|leaf| leaf.position == *position))
    }

    /// The proof for adding `leaves`, and the pages that this changes.
    pub fn insert(&self, leaves: &[Leaf]) -> Result<(Insertions, Vec<Page>), Error> {
        let (mut proof, leaves) = Insertions::begin(leaves);
        if !are_ascending(&leaves) {
            return Err(Error::Occupied);
        }
        let page_of = |leaf: &Leaf| self.tree.page_of(&leaf.position);
        let pages = pages_of(&Vec::from_iter(leaves.chunk_by(|a, b| page_of(a).0 == page_of(b).0)), |new| {
            let ((prefix, page), mut old) = (page_of(&new[0]), Vec::new());
            self.read(prefix, page)?.subtree().gather(&mut old);
            Ok((prefix, merge(&old, new).ok_or(Error::Occupied)?))
        })?;
        self.describe(&mut proof, Prefix::default(), self.tree, &leaves)?;
        Ok((proof, pages))
    }

    fn describe(
        &self,
        proof: &mut Insertions,
        prefix: Prefix,
        node: &PagedTree,
        leaves: &[Leaf],
    ) -> Result<(), Error> {
        let depth = prefix.depth.into();
        match node.children() {
            _ if leaves.is_empty() && node.leaves() > 0 => proof.pass(node.hash),
            None => proof.describe(self.read(prefix, node)?.subtree(), &|| node.hash, leaves, depth),
            Some(children) => {
                proof.enter();
                for (side, leaves) in split(leaves, depth).into_iter().enumerate() {
                    self.describe(proof, prefix.child(side), &children[side], leaves)?;
                }
            }
        }
        Ok(())
    }

    fn read(&self, prefix: Prefix, page: &PagedTree) -> Result<Node, Error> {
        self.cache.0.get(page.hash, || {
            let leaves = if page.leaves() == 0 { Vec::new() } else { self.store.under(prefix)? };
            let (hash, node) = Node::build(&leaves, prefix.depth.into())?;
            let damaged = || Error::Store("the stored leaves of a page do not have its hash".into());
            (hash == page.hash).then_some(node).ok_or_else(damaged)
        })
    }
}

impl<S: Leaves + Store> Paths for OpenTree<'_, S> {
    fn path(&self, position: &Position) -> Result<(Path, Option<Leaf>), Error> {
        let (mut path, mut prefix, mut node) = (Path::new(self.tree.leaves()), Prefix::default(), self.tree);
        while let Some(children) = node.children() {
            let side = position.side(path.depth());
            path.push(children[1 - side].hash);
            (prefix, node) = (prefix.child(side), &children[side]);
        }
        Ok(self.read(prefix, node)?.subtree().follow(path, position))
    }
}
