//! A bucket's slots, sent to lengthen the tail (Aardvark §V-C).

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;

use crate::{Height, Slot};

/// All slots of one bucket as of a height.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Refill {
    /// The height.
    pub height: Height,
    /// The bucket.
    pub bucket: u64,
    /// Its slots, by position.
    #[borsh(deserialize_with = "codec::bounded::<_, _, 1024>")]
    pub slots: Vec<Arc<Slot>>,
}

/// A refill that matched its bucket's commitment.
#[derive(Clone, Debug)]
pub struct VerifiedRefill(pub(crate) Refill);

impl VerifiedRefill {
    /// What was verified.
    pub fn refill(&self) -> &Refill {
        &self.0
    }
}
