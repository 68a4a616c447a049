//! The dictionary that every workload starts from.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use tamandua_dictionary::{Changes, Digest, Height, Key, Mirror, Snapshot, Source, Value, Verifier};
use tamandua_primitives::vector::Kzg;

use super::{BUCKET_SIZE, TAIL_BUCKETS, params, scheme};
use crate::Error;

/// Random keys of 32 bytes with values of 8.
pub(crate) struct Genesis {
    /// In order.
    pub(crate) keys: Vec<[u8; 32]>,
    pub(crate) mirror: Mirror<Kzg>,
    pub(crate) start: Start,
}

impl Genesis {
    pub(crate) fn new(count: usize) -> Result<Self, Error> {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut keys: Vec<[u8; 32]> = (0..count).map(|_| rng.random()).collect();
        keys.par_sort_unstable();
        let entry =
            |key: &[u8; 32]| (Key::new(key).expect("32 bytes fit a key"), Value::from(rng.random::<u64>()));
        let mirror = Mirror::genesis(scheme(), keys.iter().map(entry))?;
        Ok(Self { start: Start::of(&mirror, count as u64 + 1)?, keys, mirror })
    }
}

/// What a validator starts from.
#[derive(Clone, BorshSerialize, BorshDeserialize)]
pub(crate) struct Start {
    digest: Digest,
    snapshot: Snapshot,
}

impl Start {
    /// Takes the mirror's commitments, since making them again would double the wait.
    fn of(mirror: &Mirror<Kzg>, size: u64) -> Result<Self, Error> {
        let buckets = size.div_ceil(BUCKET_SIZE as u64);
        let (tail_start, changes) = (buckets.saturating_sub(TAIL_BUCKETS), Changes::default());
        let commitments = (0..buckets).map(|bucket| mirror.bucket(bucket).map(|b| b.commitment.to_point()));
        let tail = (tail_start..buckets).map(|bucket| mirror.slots(bucket));
        Ok(Self {
            digest: Digest {
                height: Height(0),
                size,
                tail_start,
                commitments: mirror.commitments_root(),
                changes: changes.hash(),
            },
            snapshot: Snapshot {
                commitments: commitments.collect::<Result<_, _>>()?,
                tail: tail.collect::<Result<Vec<_>, _>>()?.concat(),
                window: vec![Arc::new(changes)],
            },
        })
    }

    pub(crate) fn restore(self) -> Result<Verifier<Kzg>, Error> {
        Ok(Verifier::restore(scheme(), params(), &[self.digest], self.snapshot)?)
    }
}
