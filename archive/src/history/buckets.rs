//! Buckets' scalars. Every proof reads whole buckets, and a thousand slots are slow to load and hash, so a
//! cached bucket is carried to the wanted height through the log of its changes.

use std::{ops::Bound, sync::Arc};

use tamandua_dictionary::{Bucket, Error, Source};
use tamandua_ledger::Height;
use tamandua_primitives::vector::{Commitment, Scalar};
use tamandua_replica::store::{Direction, Step};

use super::State;
use super::tables::{self, BucketChange, decode, missing};
use crate::ArchiveError;

/// Past this many changed scalars, loading the bucket afresh is cheaper.
const MAX_REPLAYED: usize = 4096;

#[derive(Clone)]
pub(super) struct CachedBucket {
    height: Height,
    bucket: Bucket,
}

impl State<'_> {
    pub(super) fn cached_bucket(&self, number: u64) -> Result<Bucket, ArchiveError> {
        self.check_bucket(number)?;
        let (height, cached) = (self.height(), self.history.buckets.get(&number));
        let carried = cached.as_ref().map(|cached| self.carry(number, cached)).transpose()?.flatten();
        let bucket = match carried {
            Some(bucket) => bucket,
            None => self.with_commitment(
                number,
                Bucket::scalars_of(&self.slots(number)?, self.history.bucket_size),
            )?,
        };
        // A question about the past must not push out what the bundler needs.
        if cached.is_none_or(|cached| cached.height < height) {
            self.history.buckets.put(
                number,
                CachedBucket { height, bucket: bucket.clone() },
                size_of_val(&*bucket.scalars),
            );
        }
        Ok(bucket)
    }

    /// The bucket at this height, unless it has changed too much from `cached`.
    fn carry(&self, number: u64, cached: &CachedBucket) -> Result<Option<Bucket>, ArchiveError> {
        let (older, newer) = (cached.height.min(self.height()), cached.height.max(self.height()));
        let (log, mut newest_first) = (tables::bucket(number), Vec::new());
        self.history.tables.scan(
            (&log.at(newer), Bound::Excluded(&log.at(older))),
            Direction::Forward,
            |_, change| {
                newest_first.extend(decode::<BucketChange>(change)?.scalars);
                Ok(if newest_first.len() > MAX_REPLAYED { Step::Stop } else { Step::Next })
            },
        )?;
        if newest_first.is_empty() || newest_first.len() > MAX_REPLAYED {
            return Ok(newest_first.is_empty().then(|| cached.bucket.clone()));
        }
        let mut scalars = cached.bucket.scalars.to_vec();
        let mut set =
            |position: u16, scalar| scalars.get_mut(usize::from(position)).map(|place| *place = scalar);
        let applied = if newer == self.height() {
            newest_first.into_iter().rev().try_for_each(|(position, _, new)| set(position, new))
        } else {
            newest_first.into_iter().try_for_each(|(position, old, _)| set(position, old))
        };
        applied.ok_or_else(|| missing("a changed position"))?;
        self.with_commitment(number, scalars.into()).map(Some)
    }

    fn with_commitment(&self, number: u64, scalars: Arc<[Scalar]>) -> Result<Bucket, ArchiveError> {
        let change: Option<BucketChange> =
            self.history.tables.version(&tables::bucket(number), self.height())?;
        let point = change.ok_or_else(|| missing("a commitment"))?.commitment;
        Ok(Bucket { commitment: Commitment::from_trusted_point(&point).map_err(Error::from)?, scalars })
    }
}
