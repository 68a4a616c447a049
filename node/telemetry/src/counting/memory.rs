//! What the chain has already said, so that nobody can run up the tenant's fees by asking again.
//!
//! It only ever repeats an answer that can no longer change. Forgetting costs a fee and nothing else.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use lru::LruCache;
use tamandua_ledger::modules::telemetry::{Count, Counter, RequestId, Verdict};

use super::CounterId;
use crate::refusal::Refusal;

const REMEMBERED_COUNTERS: NonZeroUsize = NonZeroUsize::new(1 << 17).unwrap();
const REMEMBERED_REQUESTS: usize = 64;
/// Twice what the highest limit on reuse can need.
const MAX_WAITING_FOR_ONE: usize = 64;

#[derive(Default)]
struct Known {
    counted: Vec<RequestId>,
    /// The least amount that was over the limit. Totals only grow, so no more than that will ever fit.
    refused: Option<u16>,
    /// Whether `counted` has what other sites counted before that refusal.
    is_complete: bool,
}

pub(super) struct Memory {
    counters: LruCache<CounterId, Known>,
    waiting: HashMap<CounterId, usize>,
}

impl Memory {
    pub(super) fn new() -> Self {
        Self { counters: LruCache::new(REMEMBERED_COUNTERS), waiting: HashMap::new() }
    }

    /// The verdict that the chain would give, if that is known. `read` gives the counter as it is on chain.
    pub(super) fn recall(
        &mut self,
        id: &CounterId,
        count: &Count,
        read: impl FnOnce() -> Option<Counter>,
    ) -> Option<Verdict> {
        let known = self.counters.get_mut(id)?;
        let is_over = known.refused.is_some_and(|refused| count.amount >= refused);
        if is_over && !known.is_complete {
            (known.counted, known.is_complete) = (read()?.requests, true);
        }
        if known.counted.contains(&count.request) {
            Some(Verdict::Repeated)
        } else {
            is_over.then_some(Verdict::OverLimit)
        }
    }

    /// Notes that a count is going to the chain, unless too many are for its counter.
    pub(super) fn enter(&mut self, id: CounterId) -> Result<(), Refusal> {
        let waiting = self.waiting.entry(id).or_default();
        if *waiting >= MAX_WAITING_FOR_ONE {
            return Err(Refusal::Busy);
        }
        *waiting += 1;
        Ok(())
    }

    /// Notes how a count ended.
    pub(super) fn leave(&mut self, id: CounterId, count: &Count, verdict: Option<Verdict>) {
        if let Some(waiting) = self.waiting.remove(&id).filter(|waiting| *waiting > 1) {
            self.waiting.insert(id.clone(), waiting - 1);
        }
        let known = self.counters.get_or_insert_mut(id, Known::default);
        match verdict {
            Some(Verdict::Counted | Verdict::Repeated) if !known.counted.contains(&count.request) => {
                if known.counted.len() >= REMEMBERED_REQUESTS {
                    known.counted.remove(0);
                }
                known.counted.push(count.request);
            }
            Some(Verdict::OverLimit) if known.refused.is_none_or(|refused| count.amount < refused) => {
                (known.refused, known.is_complete) = (Some(count.amount), false);
            }
            _ => {}
        }
    }
}
