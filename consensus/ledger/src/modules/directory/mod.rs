//! Key transparency (OPTIKS). The chain is the bulletin board, and every validator audits every epoch.
//!
//! A directory's [`Record`] holds a VRF key and a root for each of its four [`Set`]s. An [`Epoch`] either adds
//! leaves, which validators replay from the old roots, or starts a period, with new trees for the two sets that
//! do not persist. The roots that a tree starts with are the operator's word; users check them by monitoring.

mod action;
mod epoch;
mod keys;
mod record;
mod sets;

pub use action::Action;
pub use epoch::{Change, Epoch, Step};
pub use keys::{record_key, recovery_key};
pub use record::{InvalidUrl, Period, Record, State, Url};
pub use sets::{Set, Sets};

use super::Failure;

/// The module's byte.
pub const PREFIX: u8 = super::Prefix::Directory as u8;

/// The shortest period.
pub const MIN_PERIOD_MS: u64 = 1000;

const NAME_TAKEN: Failure = Failure::new("name_taken");
const NO_SUCH_DIRECTORY: Failure = Failure::new("no_such_directory");
const NOT_THE_OPERATOR: Failure = Failure::new("not_the_operator");
const NOT_THE_RECOVERY_KEY: Failure = Failure::new("not_the_recovery_key");
const BAD_VRF_KEY: Failure = Failure::new("bad_vrf_key");
const PERIOD_TOO_SHORT: Failure = Failure::new("period_too_short");
const PERIOD_NOT_OVER: Failure = Failure::new("period_not_over");
const PERSISTENT_SET_CHANGED: Failure = Failure::new("persistent_set_changed");
const NOT_THE_NEXT_EPOCH: Failure = Failure::new("not_the_next_epoch");
const SECOND_EPOCH_IN_BLOCK: Failure = Failure::new("second_epoch_in_block");
const NOT_FROM_THE_ROOTS: Failure = Failure::new("not_from_the_current_roots");
const NOT_APPEND_ONLY: Failure = Failure::new("not_append_only");
