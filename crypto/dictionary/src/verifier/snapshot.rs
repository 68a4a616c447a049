//! The ways a verifier comes to be: from the first entries, or from another's snapshot.

use std::collections::VecDeque;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;
use tamandua_primitives::vector::{Commitment, Evidence, Point, VectorCommitment};

use super::window::{PastBlock, Window};
use super::{Commitments, Tail, Verifier};
use crate::{Changes, Digest, Error, Height, Key, Params, Slot, SlotIndex, Value};
use crate::{commitment_tree, genesis_buckets};

/// How many buckets of a new dictionary are in memory at once.
const GENESIS_CHUNK: usize = 32;

/// All that a verifier holds.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Snapshot {
    /// Each bucket's commitment.
    pub commitments: Vec<Point>,
    /// The tail's slots, by index.
    pub tail: Vec<Arc<Slot>>,
    /// The window's blocks, oldest first. Genesis counts as a block with no writes.
    pub window: Vec<Arc<Changes>>,
}

impl<S: VectorCommitment> Verifier<S> {
    /// The verifier of a dictionary that starts with `entries`, which must ascend by key.
    pub fn genesis(
        scheme: S,
        params: Params,
        entries: impl IntoIterator<Item = (Key, Value)>,
    ) -> Result<Self, Error> {
        let mut buckets = genesis_buckets(entries, scheme.size()).peekable();
        let (mut commitments, mut tail) = (Vec::new(), VecDeque::new());
        while buckets.peek().is_some() {
            let chunk: Vec<_> = buckets.by_ref().take(GENESIS_CHUNK).collect::<Result<_, _>>()?;
            let commit =
                |slots: &Vec<Arc<Slot>>| scheme.commit(&slots.iter().map(|s| s.scalar()).collect::<Vec<_>>());
            commitments.par_extend(chunk.par_iter().map(commit));
            tail.extend(chunk);
            tail.drain(..tail.len().saturating_sub(params.tail_buckets() as usize));
        }
        let tail_start = (commitments.len() - tail.len()) as u64;
        let tail = Tail::new(scheme.size(), tail_start, tail.into_iter().flatten().collect());
        let (commitments, changes) = (Commitments::new(commitments), Changes::default());
        let size = tail.end().0;
        let digest = Digest {
            height: Height(0),
            size,
            tail_start,
            commitments: commitments.root(),
            changes: changes.hash(),
        };
        let window =
            Window::replay(vec![PastBlock { changes: Arc::new(changes), old_commitments: Vec::new() }]);
        Ok(Self { scheme, params, digest, commitments, window, tail, replaced: Vec::new() })
    }

    /// A copy of the state.
    pub fn snapshot(&self) -> Snapshot {
        Snapshot {
            commitments: self.commitments.points(),
            tail: self.tail.slots().iter().cloned().collect(),
            window: self.window().cloned().collect(),
        }
    }

    /// Rebuilds a verifier from anyone's snapshot, checking all of it. `trusted` has the digest of each
    /// height from [`Params::window_start`] to the snapshot's.
    pub fn restore(scheme: S, params: Params, trusted: &[Digest], snapshot: Snapshot) -> Result<Self, Error> {
        let digest = *trusted.last().ok_or(Error::BadSnapshot("window"))?;
        let heights = (params.window_start(digest.height).0..=digest.height.0).map(Height);
        let matches = |(changes, digest): (&Arc<Changes>, &Digest)| changes.hash() == digest.changes;
        if !trusted.iter().map(|digest| digest.height).eq(heights)
            || snapshot.window.len() != trusted.len()
            || !snapshot.window.par_iter().zip(trusted).all(matches)
        {
            return Err(Error::BadSnapshot("window"));
        }
        if commitment_tree(&snapshot.commitments).root() != digest.commitments {
            return Err(Error::BadSnapshot("list of commitments"));
        }
        let commitments = Commitment::from_trusted_points(&snapshot.commitments)?;
        check_tail(&scheme, &digest, &commitments, &snapshot.tail)?;

        let past_block = |changes: Arc<Changes>| {
            let points: Vec<_> = changes.old_commitments.iter().map(|(_, point)| *point).collect();
            Ok(PastBlock { changes, old_commitments: Commitment::from_trusted_points(&points)? })
        };
        let window =
            Window::replay(snapshot.window.into_iter().map(past_block).collect::<Result<_, Error>>()?);
        let tail = Tail::new(scheme.size(), digest.tail_start, snapshot.tail);
        let commitments = Commitments::new(commitments);
        Ok(Self { scheme, params, digest, commitments, window, tail, replaced: Vec::new() })
    }
}

fn check_tail(
    scheme: &impl VectorCommitment,
    digest: &Digest,
    commitments: &[Commitment],
    tail: &[Arc<Slot>],
) -> Result<(), Error> {
    let expected = digest.size.checked_sub(SlotIndex::first_of(digest.tail_start, scheme.size()).0);
    if expected != Some(tail.len() as u64) || tail.iter().any(|slot| slot.precedes(&Key::default())) {
        return Err(Error::BadSnapshot("tail"));
    }
    let preimage = |(slots, &commitment): (&[Arc<Slot>], &Commitment)| Evidence::Preimage {
        commitment,
        values: slots.iter().map(|slot| slot.scalar()).collect(),
    };
    let commitments = commitments.iter().skip(digest.tail_start as usize);
    let evidence: Vec<_> = tail.chunks(scheme.size()).zip(commitments).map(preimage).collect();
    scheme.verify_batch(&evidence.iter().collect::<Vec<_>>()).then_some(()).ok_or(Error::BadSnapshot("tail"))
}
