//! Recent single proofs, carried forward by proof-update while their bucket has changed little.

use std::{num::NonZeroUsize, sync::Arc};

use lru::LruCache;
use parking_lot::Mutex;
use tamandua_primitives::vector::{Change, Opening, Scalar, VectorCommitment};

use crate::SlotIndex;

/// Each proof pins the vector that it was made for, so this is at most 16 MiB.
const CAPACITY: NonZeroUsize = NonZeroUsize::new(512).unwrap();

type Proved = (Opening, Arc<[Scalar]>);

pub(super) struct Openings(Mutex<LruCache<SlotIndex, Proved>>);

impl Default for Openings {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(CAPACITY)))
    }
}

impl Openings {
    pub(super) fn has(&self, index: SlotIndex) -> bool {
        self.0.lock().contains(&index)
    }

    pub(super) fn open(
        &self,
        scheme: &impl VectorCommitment,
        index: SlotIndex,
        scalars: Arc<[Scalar]>,
    ) -> Opening {
        let position = index.position(scheme.size());
        let known = self.0.lock().get(&index).cloned();
        let updated = known.and_then(|(opening, old)| {
            let changes = old.iter().zip(scalars.iter()).enumerate().filter(|(_, (old, new))| old != new);
            let changes: Vec<_> =
                changes.map(|(position, (&old, &new))| Change { position, old, new }).collect();
            (changes.len() <= scheme.size() / 2).then(|| scheme.update_opening(opening, position, &changes))
        });
        let opening = updated.unwrap_or_else(|| scheme.open(&scalars, position));
        self.0.lock().put(index, (opening, scalars));
        opening
    }
}
