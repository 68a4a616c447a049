//! A store in memory, for tests and the simulation.

use std::{collections::BTreeMap, ops::Bound, sync::Arc};

use parking_lot::{Mutex, RwLock};

use crate::{Batch, Direction, Span, Step, Store, StoreError};

type Entries = BTreeMap<Vec<u8>, Vec<u8>>;

/// The two ways in which a crash can meet a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The write fails and changes nothing.
    BeforeWrite,
    /// The write takes effect, and then reports a failure.
    AfterWrite,
}

/// A handle onto entries in memory. Clones share them, so one can stand for the disk across a restart.
#[derive(Clone, Default)]
pub struct MemoryStore(Arc<Shared>);

#[derive(Default)]
struct Shared {
    // Read recursively: a plain read inside a scan would queue behind a writer that waits for that scan.
    entries: RwLock<Entries>,
    fault: Mutex<Option<Fault>>,
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the next write fail, and only that one.
    pub fn fail_next_write(&self, fault: Fault) {
        *self.0.fault.lock() = Some(fault);
    }
}

impl Store for MemoryStore {
    fn get(&self, key: &[u8]) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.0.entries.read_recursive().get(key).cloned())
    }

    fn scan(
        &self,
        range: (Bound<&[u8]>, Bound<&[u8]>),
        direction: Direction,
        visit: &mut dyn FnMut(&[u8], &[u8]) -> Step,
    ) -> Result<(), StoreError> {
        let entries = self.0.entries.read_recursive();
        let mut rest = Span::new(range);
        while let Some(span) = rest {
            rest = walk(&entries, &span, direction, visit).and_then(|target| span.seek(target, direction));
        }
        Ok(())
    }

    fn write(&self, batch: Batch) -> Result<(), StoreError> {
        let fault = self.0.fault.lock().take();
        if fault != Some(Fault::BeforeWrite) {
            let mut entries = self.0.entries.write();
            for (key, value) in batch.changes {
                match value {
                    Some(value) => entries.insert(key, value),
                    None => entries.remove(&key),
                };
            }
        }
        fault.map_or(Ok(()), |_| Err(StoreError::Injected))
    }
}

/// Visits `span` up to the first seek, whose target it returns.
fn walk(
    entries: &Entries,
    span: &Span,
    direction: Direction,
    visit: &mut dyn FnMut(&[u8], &[u8]) -> Step,
) -> Option<Vec<u8>> {
    let end = span.beyond.as_deref().map_or(Bound::Unbounded, Bound::Excluded);
    let mut range = entries.range::<[u8], _>((Bound::Included(span.lowest.as_slice()), end));
    loop {
        let (key, value) = match direction {
            Direction::Forward => range.next()?,
            Direction::Backward => range.next_back()?,
        };
        match visit(key, value) {
            Step::Seek(target) if direction.is_ahead(&target, key) => return Some(target),
            Step::Next | Step::Seek(_) => {}
            Step::Stop => return None,
        }
    }
}
