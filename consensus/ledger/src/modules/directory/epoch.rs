//! An epoch, and its audit. Validators and outsiders run the same code.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::Height;
use tamandua_ozks::{Anchor, Insertions};
use tamandua_primitives::{Hash, codec};

use super::{
    BAD_VRF_KEY, NOT_APPEND_ONLY, NOT_FROM_THE_ROOTS, NOT_THE_NEXT_EPOCH, PERIOD_NOT_OVER,
    PERSISTENT_SET_CHANGED, Record, SECOND_EPOCH_IN_BLOCK, Set, Sets,
};
use crate::{Failure, Weight, blob_hash};

/// About a fifth of a microsecond.
const HASH: u64 = 2;
/// How many bytes of a blob are hashed for one unit.
const BLOB_BYTES_PER_UNIT: u64 = 32;
/// Checking four VRF keys, and keeping the record before in a blob.
pub(super) const FIXED: u64 = 1500;

/// What an operator publishes.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Epoch {
    /// One more than the record's.
    pub number: u64,
    /// The sets as it leaves them. Validators compute these themselves where they can, so an operator whose
    /// trees have gone wrong is stopped before the chain has roots that it cannot serve.
    pub anchors: Sets<Anchor>,
    /// How they came about.
    pub change: Change,
}

/// The two kinds of epoch.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Change {
    /// New leaves for each set.
    Insertions(Box<Sets<Insertions>>),
    /// A new period, which follows from these roots.
    Period(Box<Sets<Hash>>),
}

/// An epoch whose insertions have been replayed.
pub(crate) struct Replayed {
    number: u64,
    before: Sets<Hash>,
    anchors: Sets<Anchor>,
    is_new_period: bool,
    encoded: Vec<u8>,
}

impl Epoch {
    /// The number of leaves that it adds.
    pub fn leaves(&self) -> usize {
        self.insertions().map(Insertions::len).sum()
    }

    fn insertions(&self) -> impl Iterator<Item = &Insertions> {
        let sets = if let Change::Insertions(sets) = &self.change { Some(sets.iter()) } else { None };
        sets.into_iter().flatten()
    }

    pub(super) fn weight(&self) -> Weight {
        let hashes: u64 = self.insertions().map(Insertions::max_hashes).sum();
        Weight(FIXED + HASH * hashes + codec::encoded_len(self) as u64 / BLOB_BYTES_PER_UNIT)
    }

    pub(super) fn replay(&self) -> Result<Replayed, Failure> {
        let before = match &self.change {
            Change::Insertions(sets) => Sets::try_new(|set| match sets[set].replay(self.number) {
                Ok((before, after)) if after == self.anchors[set].root => Ok(before),
                _ => Err(NOT_APPEND_ONLY),
            })?,
            Change::Period(before) => check_keys(&self.anchors).map(|()| **before)?,
        };
        let is_new_period = matches!(self.change, Change::Period(_));
        Ok(Replayed {
            number: self.number,
            before,
            anchors: self.anchors,
            is_new_period,
            encoded: codec::encode(self),
        })
    }
}

pub(super) fn check_keys(anchors: &Sets<Anchor>) -> Result<(), Failure> {
    anchors.iter().all(|anchor| anchor.key.is_valid()).then_some(()).ok_or(BAD_VRF_KEY)
}

impl Replayed {
    /// The record that follows `record` in a block, and the encoding of their [`Step`].
    pub(super) fn advance(
        &self,
        record: &Record,
        height: Height,
        time_ms: u64,
    ) -> Result<(Record, Vec<u8>), Failure> {
        let (old, new) = (&record.state.anchors, &self.anchors);
        let require = |holds: bool, failure| holds.then_some(()).ok_or(failure);
        require(record.state.epoch.checked_add(1) == Some(self.number), NOT_THE_NEXT_EPOCH)?;
        require(Sets::new(|set| old[set].root) == self.before, NOT_FROM_THE_ROOTS)?;
        // So each epoch is the state of some height, where a client can read it. A record that came
        // from a predecessor has a height of that chain, which may be any.
        require(height != record.height, SECOND_EPOCH_IN_BLOCK)?;
        let mut next = record.clone();
        if self.is_new_period {
            require(time_ms >= record.period_end_ms(), PERIOD_NOT_OVER)?;
            for set in Set::ALL {
                match set.is_persistent() {
                    true => require(new[set] == old[set], PERSISTENT_SET_CHANGED)?,
                    false => require(old.iter().all(|old| old.key != new[set].key), BAD_VRF_KEY)?,
                }
            }
            (next.state, next.period_start_ms) = (record.state.next_period(*new), time_ms);
        } else {
            // Under another key every label would be somewhere else, and so absent.
            require(Set::ALL.iter().all(|&set| new[set].key == old[set].key), BAD_VRF_KEY)?;
            next.state = record.state.next_epoch(*new);
        }
        let step = [&codec::encode(record)[..], &self.encoded].concat();
        (next.height, next.step) = (height, Some(blob_hash(&step)));
        Ok((next, step))
    }
}

/// An epoch with the record that it was applied to. Archives keep each as a blob, and each names the one before.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Step {
    /// The record before.
    pub before: Record,
    /// The epoch.
    pub epoch: Epoch,
}

impl Step {
    /// The record that validators must have made of it in the block of `height` and `time_ms`.
    pub fn audit(&self, height: Height, time_ms: u64) -> Result<Record, Failure> {
        Ok(self.epoch.replay()?.advance(&self.before, height, time_ms)?.0)
    }
}
