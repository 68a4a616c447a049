//! The commitments' tree of any height.
//!
//! Recent heights have the ledger's own trees. An older one is made from the earliest of those, and from the rows in
//! which each block left the commitments that it replaced. Each such row also has a stripe of other commitments, and
//! the stripes go round all buckets. So a reader has met every bucket after a number of rows that depends on the size
//! of the state, however old its height is.

use std::collections::BTreeMap;
use std::ops::Bound;

use borsh::{BorshDeserialize, BorshSerialize};
use parking_lot::Mutex;
use tamandua_dictionary::{Changes, CommitmentTree};
use tamandua_ledger::{Height, Summary};
use tamandua_primitives::{codec::Varint, vector::Point};
use tamandua_replica::RecentTrees;
use tamandua_store::{Direction, Step};

use super::History;
use super::cache::Cache;
use super::tables::{self, decode};
use crate::ArchiveError;

const RECENT_TREES: usize = 16;
/// A stripe has one commitment for every this many that its block replaced.
const REPLACED_PER_STRIPED: usize = 4;
/// A leaf and an inner node.
const TREE_BYTES_PER_BUCKET: usize = 224;

pub(super) struct Commitments {
    pub(super) recent: RecentTrees,
    old: Cache<Height, CommitmentTree>,
    /// Old trees are made one at a time, so that questions about the past take at most one core.
    building: Mutex<()>,
}

/// Commitments as they were before one block.
#[derive(BorshSerialize, BorshDeserialize)]
pub(super) struct OldCommitments {
    replaced: Vec<(Varint, Point)>,
    stripe_start: u64,
    stripe: Vec<Point>,
}

impl Commitments {
    pub(super) fn new(cache_bytes: usize) -> Self {
        Self {
            recent: RecentTrees::new(RECENT_TREES),
            old: Cache::new(cache_bytes),
            building: Mutex::default(),
        }
    }
}

impl OldCommitments {
    /// The row of a block that was applied to `before`. The last stripe ended at `stripe_end`.
    pub(super) fn new(changes: &Changes, before: &CommitmentTree, stripe_end: u64) -> Self {
        let replaced =
            Vec::from_iter(changes.old_commitments.iter().map(|&(bucket, old)| (Varint(bucket), old)));
        let stripe_start = if stripe_end < before.count() { stripe_end } else { 0 };
        let stripe = (stripe_start..).map_while(|bucket| before.get(bucket).copied());
        Self {
            stripe: stripe.take(replaced.len().div_ceil(REPLACED_PER_STRIPED)).collect(),
            replaced,
            stripe_start,
        }
    }

    pub(super) fn replaced(&self) -> impl Iterator<Item = (u64, Point)> {
        self.replaced.iter().map(|&(Varint(bucket), old)| (bucket, old))
    }

    pub(super) fn stripe(&self) -> impl Iterator<Item = (u64, Point)> {
        (self.stripe_start..self.stripe_end()).zip(self.stripe.iter().copied())
    }

    pub(super) fn stripe_end(&self) -> u64 {
        self.stripe_start.saturating_add(self.stripe.len() as u64)
    }
}

/// `tree` with `commitments` in place of its own, if that gives the tree of `summary`.
pub(super) fn tree_with(
    tree: &CommitmentTree,
    commitments: impl Iterator<Item = (u64, Point)>,
    summary: &Summary,
    bucket_size: usize,
) -> Result<CommitmentTree, ArchiveError> {
    let buckets = summary.dictionary.buckets(bucket_size);
    let differs =
        |(bucket, commitment): &(u64, Point)| *bucket < buckets && tree.get(*bucket) != Some(commitment);
    let changed: Vec<_> = commitments.filter(differs).collect();
    let added = changed.iter().filter(|(bucket, _)| *bucket >= tree.count()).count() as u64;
    let fits = changed.is_sorted_by(|a, b| a.0 < b.0) && added == buckets.saturating_sub(tree.count());
    let tree = fits.then(|| tree.updated(buckets, &changed));
    tree.filter(|tree| tree.root() == summary.dictionary.commitments).ok_or_else(|| {
        ArchiveError::Damaged(format!("the commitments of height {} are wrong", summary.height()))
    })
}

impl History {
    pub(super) fn commitment_tree(&self, summary: &Summary) -> Result<CommitmentTree, ArchiveError> {
        let (height, Commitments { recent, old, building }) = (summary.height(), &self.commitments);
        let (later, tree) = recent.from(height).ok_or(ArchiveError::NoState)?;
        if later == height {
            return Ok(tree);
        }
        // Whoever had the turn before may have made this very tree.
        let turn = old.get(&height).is_none().then(|| building.lock());
        if let Some(tree) = old.get(&height) {
            return Ok(tree);
        }
        let _turn = turn.unwrap_or_else(|| building.lock());
        let (buckets, mut found) = (summary.dictionary.buckets(self.bucket_size), BTreeMap::new());
        let (low, high) = (tables::old_commitments(height.next()), tables::old_commitments(later));
        self.tables.scan((&low, Bound::Included(&high)), Direction::Forward, |_, row| {
            let row: OldCommitments = decode(row)?;
            for (bucket, commitment) in
                row.replaced().chain(row.stripe()).filter(|(bucket, _)| *bucket < buckets)
            {
                found.entry(bucket).or_insert(commitment);
            }
            Ok(if (found.len() as u64) < buckets { Step::Next } else { Step::Stop })
        })?;
        self.check_kept(height)?;
        let tree = tree_with(&tree, found.into_iter(), summary, self.bucket_size)?;
        old.put(height, tree.clone(), TREE_BYTES_PER_BUCKET * buckets as usize);
        Ok(tree)
    }
}
