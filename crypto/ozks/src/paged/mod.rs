//! A tree whose leaves stay in a store (§7.1).
//!
//! Only its top is in memory, down to *pages* of about twenty leaves. A page is hashed again when a path enters it. No
//! branch is stored, and a leaf has its epoch, so one store serves the trees of all epochs.

mod open;

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tamandua_primitives::Hash;

pub use self::open::{OpenTree, PageCache};
use crate::leaf::{EMPTY, branch_hash, split, subtree_hash};
use crate::{Error, Leaf, Position};

/// A page that grows past this is split. With fewer the top takes more memory, and with more a cold path more time.
const MAX_PAGE_LEAVES: usize = 32;
const MAX_PAGE_DEPTH: u8 = 63;
/// A whole tree is read in 2⁸ parts.
const PART_DEPTH: u8 = 8;

/// The positions that start with some bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Prefix {
    /// Those bits, as the highest.
    first: u64,
    depth: u8,
}

impl Prefix {
    /// The first eight bytes of its lowest position, and of its highest.
    pub fn ends(self) -> [[u8; 8]; 2] {
        [self.first, self.first | u64::MAX.unbounded_shr(self.depth.into())].map(u64::to_be_bytes)
    }

    fn child(self, side: usize) -> Self {
        Self { first: self.first | (side as u64) << (63 - self.depth), depth: self.depth + 1 }
    }
}

/// What is kept of a page, so that a tree can be loaded without its leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Page {
    /// Where it is. When it is split, the first of its parts has the same lower end.
    pub prefix: Prefix,
    /// The last epoch that added to it.
    newest: u64,
    len: u32,
    hash: Hash,
}

/// One tree's leaves.
pub trait Leaves: Sync {
    /// Those under `prefix`, in order.
    fn under(&self, prefix: Prefix) -> Result<Vec<Leaf>, Error>;
}

/// The top of a tree. A clone costs nothing.
#[derive(Clone)]
pub struct PagedTree {
    hash: Hash,
    top: Top,
}

#[derive(Clone)]
enum Top {
    Page { len: u32 },
    Branch(Arc<Branch>),
}

struct Branch {
    len: u64,
    children: [PagedTree; 2],
}

impl Default for PagedTree {
    fn default() -> Self {
        Self { hash: EMPTY, top: Top::Page { len: 0 } }
    }
}

impl PagedTree {
    /// The pages of all of `leaves`, hashed on all cores.
    pub fn paginate(leaves: &impl Leaves) -> Result<Vec<Page>, Error> {
        let part = |number: u64| Prefix { first: number << (64 - PART_DEPTH), depth: PART_DEPTH };
        let mut pages = pages_of(&Vec::from_iter((0..1 << PART_DEPTH).map(part)), |&prefix| {
            Ok((prefix, leaves.under(prefix)?))
        })?;
        pages.retain(|page| page.len > 0);
        Ok(pages)
    }

    /// The tree of `epoch`, which has `leaves`, from the pages of that epoch or a later one.
    pub fn load(pages: &[Page], epoch: u64, leaves: &impl Leaves) -> Result<Self, Error> {
        let later = Vec::from_iter(pages.iter().filter(|page| page.newest > epoch).map(|page| page.prefix));
        Ok(Self::default()
            .with(pages)
            .with(&pages_of(&later, |&prefix| Ok((prefix, leaves.under(prefix)?)))?))
    }

    /// The pages that have `positions`, as `leaves` has them now.
    pub fn reread(&self, positions: &[Position], leaves: &impl Leaves) -> Result<Vec<Page>, Error> {
        let mut prefixes = Vec::from_iter(positions.iter().map(|position| self.page_of(position).0));
        prefixes.sort_unstable_by_key(|prefix| prefix.first);
        prefixes.dedup();
        pages_of(&prefixes, |&prefix| Ok((prefix, leaves.under(prefix)?)))
    }

    /// This tree with `pages`, which are in order, in the place of its own.
    pub fn with(&self, pages: &[Page]) -> Self {
        self.replacing(Prefix::default(), pages)
    }

    /// The same as that of a [`Tree`](crate::Tree) with its leaves.
    pub fn root(&self) -> Hash {
        self.hash
    }

    /// The number of leaves.
    pub fn leaves(&self) -> u64 {
        match &self.top {
            Top::Page { len } => (*len).into(),
            Top::Branch(branch) => branch.len,
        }
    }

    fn replacing(&self, prefix: Prefix, pages: &[Page]) -> Self {
        match pages {
            [] => self.clone(),
            [page, ..] if page.prefix.depth <= prefix.depth || prefix.depth == MAX_PAGE_DEPTH => {
                Self { hash: page.hash, top: Top::Page { len: page.len } }
            }
            _ => {
                let shares: [_; 2] = pages
                    .split_at(pages.partition_point(|page| page.prefix.first < prefix.child(1).first))
                    .into();
                let children = [0, 1].map(|side| match &self.top {
                    Top::Branch(branch) => branch.children[side].replacing(prefix.child(side), shares[side]),
                    Top::Page { .. } => Self::default().replacing(prefix.child(side), shares[side]),
                });
                let [left, right] = children.each_ref().map(Self::leaves);
                let hash = match left + right {
                    0 | 1 => children[usize::from(right == 1)].hash,
                    _ => branch_hash(&children.each_ref().map(Self::root)),
                };
                Self { hash, top: Top::Branch(Arc::new(Branch { len: left + right, children })) }
            }
        }
    }

    fn page_of(&self, position: &Position) -> (Prefix, &Self) {
        let (mut prefix, mut node) = (Prefix::default(), self);
        while let Top::Branch(branch) = &node.top {
            let side = position.side(prefix.depth.into());
            (prefix, node) = (prefix.child(side), &branch.children[side]);
        }
        (prefix, node)
    }

    /// Its children, if the hashes see a branch here: a subtree with one leaf is that leaf.
    fn children(&self) -> Option<&[Self; 2]> {
        if let Top::Branch(branch) = &self.top {
            Some(&branch.children).filter(|_| branch.len > 1)
        } else {
            None
        }
    }
}

/// The pages of the leaves that `read` gives for each of `parts`.
fn pages_of<T: Sync>(
    parts: &[T],
    read: impl Fn(&T) -> Result<(Prefix, Vec<Leaf>), Error> + Sync,
) -> Result<Vec<Page>, Error> {
    let pages = parts.par_iter().map(|part| read(part).map(|(prefix, leaves)| cut(prefix, &leaves)));
    Ok(pages.collect::<Result<Vec<_>, _>>()?.concat())
}

fn cut(prefix: Prefix, leaves: &[Leaf]) -> Vec<Page> {
    let depth = prefix.depth.into();
    if leaves.len() > MAX_PAGE_LEAVES && prefix.depth < MAX_PAGE_DEPTH {
        return [0, 1].map(|side| cut(prefix.child(side), split(leaves, depth)[side])).concat();
    }
    let newest = leaves.iter().map(|leaf| leaf.epoch).max().unwrap_or(0);
    vec![Page { prefix, newest, len: leaves.len() as u32, hash: subtree_hash(leaves, depth) }]
}
