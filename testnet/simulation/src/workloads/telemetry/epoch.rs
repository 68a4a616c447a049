//! One epoch's counters, restated as the list of all that was counted.

use tamandua_dictionary::Key;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::{
    Count, RequestId, Settings, Tag, Tally, Verdict, counter_key, epoch_key,
};
use tamandua_primitives::codec;

use crate::workloads::State;

pub(super) const REMEMBERED_REQUESTS: usize = 32;

#[derive(Clone)]
pub(super) struct Epoch {
    key: [u8; 32],
    quota: u32,
    reuse: u32,
    counted: Vec<(Tally, Count)>,
    /// Those that are in the dictionary.
    pub(super) counters: Vec<(Tally, Tag)>,
    /// What this block's sweeps named, if it had any. Nothing reads an expired epoch, so they can wait for its end.
    swept: Option<Vec<(Tally, Tag)>>,
}

impl Epoch {
    pub(super) fn new(key: [u8; 32], &Settings { quota, reuse, .. }: &Settings) -> Self {
        Self { key, quota, reuse, counted: Vec::new(), counters: Vec::new(), swept: None }
    }

    fn counts(&self, tally: Tally) -> impl Iterator<Item = &Count> {
        self.counted.iter().filter(move |(own, _)| *own == tally).map(|(_, count)| count)
    }

    fn sum(&self, tally: Tally) -> u64 {
        self.counts(tally).map(|count| u64::from(count.amount)).sum()
    }

    /// A counter's total, and the requests that it remembers.
    fn counter(&self, tally: Tally, tag: &Tag) -> (u32, Vec<RequestId>) {
        let own: Vec<_> = self.counts(tally).filter(|count| count.tag == *tag).collect();
        let recent = own[own.len().saturating_sub(REMEMBERED_REQUESTS)..].iter().map(|count| count.request);
        (own.iter().map(|count| u32::from(count.amount)).sum(), recent.collect())
    }

    pub(super) fn count(&mut self, tally: Tally, count: &Count) -> Verdict {
        let ((total, requests), is_use) = (self.counter(tally, &count.tag), tally == Tally::Used);
        if requests.contains(&count.request) {
            Verdict::Repeated
        } else if total + u32::from(count.amount) > if is_use { self.reuse } else { self.quota } {
            Verdict::OverLimit
        } else if is_use && self.sum(Tally::Used) == self.sum(Tally::Issued) * u64::from(self.reuse) {
            Verdict::OverTotal
        } else {
            self.counters.extend(requests.is_empty().then_some((tally, count.tag)));
            self.counted.push((tally, *count));
            Verdict::Counted
        }
    }

    pub(super) fn sweep(&mut self, counters: &[(Tally, Tag)]) {
        self.swept.get_or_insert_default().extend(counters);
    }

    /// Takes back what the sweeps could not delete, for want of a tail.
    pub(super) fn excuse_leftovers(&mut self, state: &State, name: &Label, number: u32) {
        let Some(swept) = self.swept.take() else { return };
        let stays = |(tally, tag): &(Tally, Tag)| state.contains_key(&counter_key(name, number, *tally, tag));
        self.counters.retain(|counter| !swept.contains(counter) || stays(counter));
        self.swept = (!state.contains_key(&epoch_key(name, number))).then(Vec::new);
    }

    /// Carries out the block's sweeps, and tells whether the epoch is still there.
    pub(super) fn end_block(&mut self) -> bool {
        let Some(swept) = self.swept.take() else { return true };
        self.counters.retain(|counter| !swept.contains(counter));
        !self.counters.is_empty()
    }

    pub(super) fn entries(&self, name: &Label, number: u32) -> Vec<(Key, Vec<u8>)> {
        let sums = [Tally::Issued, Tally::Used].map(|tally| self.sum(tally));
        let record = codec::encode(&(self.key, self.quota, self.reuse, sums, self.counters.len()));
        let entry = |(tally, tag): &(Tally, Tag)| {
            (counter_key(name, number, *tally, tag), codec::encode(&self.counter(*tally, tag)))
        };
        self.counters.iter().map(entry).chain([(epoch_key(name, number), record)]).collect()
    }
}
