//! The start of a period (§5), prepared beside the updates.
//!
//! Its leaves have the number of its first epoch, so that number must be chosen before the new trees are hashed:
//!
//! 1. Carry each account over, with a VRF evaluation for each leaf. This is most of the work.
//! 2. Choose the first epoch, some way ahead, and hash. If updates get there first, go twice as far ahead.
//! 3. Redo the accounts that have changed, until the epoch before it. Epochs that no update needs are empty.

mod carry;
mod shadow;
mod turner;

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tamandua_os::process::give_way;

pub(crate) use self::carry::Carry;
pub(crate) use self::shadow::{Shadow, carried};
pub(crate) use self::turner::Turner;
use crate::ServiceError;

/// What the operator is preparing, so that replicas can do the same meanwhile.
#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub(crate) struct Coming {
    pub(crate) period: u64,
    /// Once it is chosen.
    pub(crate) first_epoch: Option<u64>,
}

/// Threads that leave the cores to look-ups and updates.
pub(crate) fn background() -> Result<ThreadPool, ServiceError> {
    ThreadPoolBuilder::new()
        .start_handler(|_| give_way())
        .build()
        .map_err(|error| ServiceError::System(error.to_string()))
}
