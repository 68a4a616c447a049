//! A bucket's slots, sent to lengthen the tail (Aardvark §V-C).

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;
use tamandua_primitives::vector::{Commitment, Evidence};

use crate::{Error, Height, Key, Slot};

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

impl Refill {
    /// What must hold for this refill to be true, given its bucket's commitment at its height.
    pub(crate) fn evidence(&self, commitment: Commitment) -> Result<Evidence, Error> {
        // An empty `next` would hash like none, and mean something else.
        if self.slots.iter().any(|slot| slot.precedes(&Key::default())) {
            return Err(Error::EmptyKey);
        }
        Ok(Evidence::Preimage { commitment, values: self.slots.iter().map(|slot| slot.scalar()).collect() })
    }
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
