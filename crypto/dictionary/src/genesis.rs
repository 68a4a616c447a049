//! The layout of a new dictionary: the sentinel, then the entries in order of key.

use std::{iter, mem, sync::Arc};

use crate::{Error, Key, Slot, Value};

/// The buckets of a dictionary that starts with `entries`, which must ascend by key. It holds one bucket in
/// memory at a time, and stops after an error.
pub fn genesis_buckets(
    entries: impl IntoIterator<Item = (Key, Value)>,
    bucket_size: usize,
) -> impl Iterator<Item = Result<Vec<Arc<Slot>>, Error>> {
    let mut entries = entries.into_iter();
    let mut unlinked = Some(Slot::default());
    let mut slots = iter::from_fn(move || {
        let mut slot = mem::take(&mut unlinked)?;
        if let Some((key, value)) = entries.next() {
            if key <= slot.key {
                return Some(Err(if key.is_empty() { Error::EmptyKey } else { Error::OutOfOrder(key) }));
            }
            slot.next = Some(key.clone());
            unlinked = Some(Slot { key, value, next: None });
        }
        Some(Ok(Arc::new(slot)))
    })
    .peekable();
    iter::from_fn(move || slots.peek().is_some().then(|| slots.by_ref().take(bucket_size).collect()))
}
