//! The dictionary's fixed parameters. The bucket size B is the commitment scheme's.

use crate::{Error, Height};

/// How much a verifier remembers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Params {
    tau: u64,
    tail_buckets: u64,
}

impl Params {
    /// A witness lives for `tau` blocks. The tail is refilled up to `tail_buckets` (the paper's L), and cut
    /// back once it has over twice as many.
    pub fn new(tau: u64, tail_buckets: u64) -> Result<Self, Error> {
        if !(2..=10_000).contains(&tau) {
            return Err(Error::InvalidParams("tau must be from 2 to 10,000 blocks"));
        }
        if !(1..=64).contains(&tail_buckets) {
            return Err(Error::InvalidParams("the tail must be from 1 to 64 buckets"));
        }
        Ok(Self { tau, tail_buckets })
    }

    /// τ, the number of blocks for which a witness is accepted.
    pub fn tau(&self) -> u64 {
        self.tau
    }

    /// L, the number of buckets that the tail is refilled to.
    pub fn tail_buckets(&self) -> u64 {
        self.tail_buckets
    }

    /// The oldest block whose changes are still needed once block `latest` is done.
    pub fn window_start(&self, latest: Height) -> Height {
        latest.plus(2).minus(self.tau)
    }

    /// Whether the block after `latest` accepts a proof made at `height`.
    pub(crate) fn check_age(&self, height: Height, latest: Height) -> Result<(), Error> {
        let oldest = latest.next().minus(self.tau);
        if height > latest {
            Err(Error::FromFuture { height, latest })
        } else if height < oldest {
            Err(Error::TooOld { height, oldest })
        } else {
            Ok(())
        }
    }
}
