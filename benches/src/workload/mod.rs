//! The workload of Aardvark §VII-B: blocks of one kind of operation on random keys.
//!
//! A [`Chain`] makes the blocks as an archive would, from a [`Genesis`]. A [`Replay`] of its [`Recording`]
//! is what a validator does, and is what gets timed.

mod block;
mod chain;
mod genesis;
mod recording;

use rand::{RngExt, seq::index};
use rand_chacha::ChaCha8Rng;
use tamandua_dictionary::Params;
use tamandua_primitives::vector::Kzg;

pub(crate) use self::block::{Bundle, Operation, key_set};
pub(crate) use self::recording::{Recording, Replay, replay_file};
pub(crate) use self::{chain::Chain, genesis::Genesis};
use crate::timing::ROUNDS;

pub(crate) const BUCKET_SIZE: usize = 1024;
pub(crate) const BUNDLE_OPS: usize = 2_000;
const BLOCK_OPS: usize = 10_000;
const TAU: usize = 10;
const TAIL_BUCKETS: u64 = 15;
/// The first τ blocks fill the window, and each of the rest is one round.
const BLOCKS: usize = TAU + ROUNDS;
/// A block has at most one operation for this many keys, so that deletions cannot run out of them.
const KEYS_PER_OP: usize = 20;
const _: () = assert!(BLOCKS < KEYS_PER_OP);

pub(crate) fn scheme() -> Kzg {
    Kzg::new(BUCKET_SIZE).expect("the size is valid")
}

fn params() -> Params {
    Params::new(TAU as u64, TAIL_BUCKETS).expect("the parameters are valid")
}

/// What every operation of a workload does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Modify,
    Create,
    Delete,
    /// Modifies only keys of the first bucket.
    OneBucket,
}

impl Kind {
    /// The kinds that the paper measures.
    pub(crate) const PAPER: [Self; 3] = [Self::Modify, Self::Create, Self::Delete];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Modify => "modify",
            Self::Create => "create",
            Self::Delete => "delete",
            Self::OneBucket => "modify in one bucket",
        }
    }

    /// `count` operations on a dictionary that starts with `keys`.
    pub(crate) fn draw(self, keys: &[[u8; 32]], count: usize, rng: &mut ChaCha8Rng) -> Vec<Operation> {
        let keys = match self {
            // The sentinel has the first position.
            Self::OneBucket => &keys[..BUCKET_SIZE - 1],
            _ => keys,
        };
        let put = |key, value| Operation { key, value: Some(value) };
        match self {
            Self::Modify | Self::OneBucket => {
                (0..count).map(|_| put(keys[rng.random_range(..keys.len())], rng.random())).collect()
            }
            Self::Create => (0..count).map(|_| put(rng.random(), rng.random())).collect(),
            Self::Delete => {
                let doomed = index::sample(rng, keys.len(), count);
                doomed.iter().map(|index| Operation { key: keys[index], value: None }).collect()
            }
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Workload {
    pub(crate) kind: Kind,
    pub(crate) block_ops: usize,
}

impl Workload {
    /// The paper's blocks, or smaller ones if there are few `keys`.
    pub(crate) fn new(kind: Kind, keys: usize) -> Self {
        Self { kind, block_ops: BLOCK_OPS.min(keys / KEYS_PER_OP) }
    }

    pub(crate) fn bundle_ops(self) -> usize {
        BUNDLE_OPS.min(self.block_ops)
    }
}
