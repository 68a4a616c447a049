//! What the chain has said, or is about to, so that nobody can run up the tenant's fees by asking again.
//!
//! It only ever repeats an answer that can no longer change. Forgetting costs a fee and nothing else.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use lru::LruCache;
use tamandua_client::{Client, Head};
use tamandua_ledger::modules::read_record;
use tamandua_ledger::modules::telemetry::{
    Count, Counter, Epoch, RequestId, Tally, Verdict, counter_key, epoch_key,
};

use super::CounterId;

const REMEMBERED_COUNTERS: NonZeroUsize = NonZeroUsize::new(1 << 17).unwrap();
const REMEMBERED_REQUESTS: usize = 64;

#[derive(Default)]
struct Known {
    counted: Vec<RequestId>,
    /// The most that could still be added when the counter was last read. Totals only grow, so a larger
    /// request that was not counted by then never will be, at any site.
    room: Option<u32>,
    /// Whether the chain has refused a count since.
    wants_reading: bool,
}

pub(super) struct Memory {
    counters: LruCache<CounterId, Known>,
    on_their_way: HashMap<CounterId, Vec<RequestId>>,
}

impl Memory {
    pub(super) fn new() -> Self {
        Self { counters: LruCache::new(REMEMBERED_COUNTERS), on_their_way: HashMap::new() }
    }

    /// The verdict that the chain would give, if that is known. `read` gives the counter on chain, and its limit.
    pub(super) fn recall(
        &mut self,
        id: &CounterId,
        count: &Count,
        read: impl FnOnce() -> Option<(Counter, u32)>,
    ) -> Option<Verdict> {
        let known = self.counters.get_mut(id)?;
        if known.wants_reading {
            let (counter, limit) = read()?;
            *known = Known {
                room: Some(limit.saturating_sub(counter.total)),
                counted: counter.requests,
                wants_reading: false,
            };
        }
        if known.counted.contains(&count.request) {
            return Some(Verdict::Repeated);
        }
        known.room.filter(|room| u32::from(count.amount) > *room).map(|_| Verdict::OverLimit)
    }

    /// Notes that a count is going to the chain, unless it had better wait for the verdict on a copy of itself,
    /// or on the `at_once` others for its counter.
    pub(super) fn enter(&mut self, id: CounterId, count: &Count, at_once: u32) -> bool {
        let others = self.on_their_way.entry(id).or_default();
        let may_go = others.len() < at_once.max(1) as usize && !others.contains(&count.request);
        others.extend(may_go.then_some(count.request));
        may_go
    }

    /// Notes how a count ended.
    pub(super) fn leave(&mut self, id: CounterId, count: &Count, verdict: Option<Verdict>) {
        let mut others = self.on_their_way.remove(&id).unwrap_or_default();
        others.retain(|request| *request != count.request);
        if !others.is_empty() {
            self.on_their_way.insert(id.clone(), others);
        }
        let known = self.counters.get_or_insert_mut(id, Known::default);
        known.wants_reading |= verdict == Some(Verdict::OverLimit);
        if matches!(verdict, Some(Verdict::Counted | Verdict::Repeated))
            && !known.counted.contains(&count.request)
        {
            if known.counted.len() >= REMEMBERED_REQUESTS {
                known.counted.remove(0);
            }
            known.counted.push(count.request);
        }
    }
}

/// A counter as it is on chain, with its epoch's limit for it.
pub(super) fn read_counter(
    client: &mut Client,
    head: &Head,
    ((name, epoch), tag): &CounterId,
    tally: Tally,
) -> Option<(Counter, u32)> {
    let values =
        client.values(head, &[epoch_key(name, *epoch), counter_key(name, *epoch, tally, tag)]).ok()?;
    let [Some(epoch), counter] = &values[..] else { return None };
    let (epoch, counter): (Epoch, _) =
        (read_record(epoch)?, counter.as_ref().map_or(Some(Counter::default()), read_record)?);
    Some((counter, if tally == Tally::Issued { epoch.quota } else { epoch.reuse }))
}
