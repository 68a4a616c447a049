//! The counting service. A batch is answered item by item, and a request that comes again counts once.
//!
//! Of all the transactions that carry one request, from whichever sites, exactly one is told
//! [`Verdict::Counted`]. Its sender stores the report, so a counter need not say who that was.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;

use super::{Epoch, INVALID_COUNTS, Tally, Tenant, UNOPENED_EPOCH, counter_key, epoch_key};
use crate::Address;
use crate::limits::MAX_TRANSACTION_KEYS;
use crate::modules::{Failure, Label, View};

/// The most counts, or swept counters, in one action. Its payer, tenant and epoch take the other keys.
pub const MAX_COUNTS: usize = MAX_TRANSACTION_KEYS - 3;
pub(super) const REMEMBERED_REQUESTS: usize = 32;

/// Stands for a client or a token in one epoch. It is a hash under a key of the tenant's.
pub type Tag = [u8; 16];
/// Stands for one fetch or one upload, however often it is tried.
pub type RequestId = [u8; 16];

/// One client's tokens, or one token's uses.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Counter {
    /// The sum of what was counted.
    pub total: u32,
    /// The last 32 requests that were. A fetch that is retried after as many others counts again.
    pub requests: Vec<RequestId>,
}

/// A request to add to a counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, BorshSerialize, BorshDeserialize)]
pub struct Count {
    /// The counter.
    pub tag: Tag,
    /// The request.
    pub request: RequestId,
    /// How many tokens are issued. A use is 1.
    pub amount: u16,
}

/// A batch of counts.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Counts {
    /// The tokens' epoch.
    pub epoch: u32,
    /// What is counted.
    pub tally: Tally,
    /// In ascending order. Tags look random, so that is a shuffle which hides the order of arrival, and which
    /// validators can check.
    #[borsh(deserialize_with = "codec::bounded::<_, _, MAX_COUNTS>")]
    pub counts: Vec<Count>,
}

/// What became of one count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Verdict {
    /// It was added.
    Counted,
    /// It had been added before.
    Repeated,
    /// It would take its counter past the quota, or past the limit on reuse.
    OverLimit,
    /// The epoch's issued tokens cannot account for another use, so some token was never counted.
    OverTotal,
}

/// The verdict on each count, from the output of [`Action::Count`](super::Action::Count).
pub fn verdicts(output: &[u8]) -> Option<Vec<Verdict>> {
    codec::decode(output, 4 + MAX_COUNTS).ok()
}

impl Counts {
    pub(super) fn check(&self) -> Result<(), Failure> {
        let most = if self.tally == Tally::Used { 1 } else { u16::MAX };
        let are_valid =
            self.counts.is_sorted() && self.counts.iter().all(|count| (1..=most).contains(&count.amount));
        are_valid.then_some(()).ok_or(INVALID_COUNTS)
    }

    pub(super) fn apply(
        &self,
        view: &mut View<'_>,
        name: &Label,
        signer: &Address,
        time_ms: u64,
    ) -> Result<Vec<Verdict>, Failure> {
        Tenant::read(view, name)?.admit(self.tally, signer, self.epoch, time_ms)?;
        let record = epoch_key(name, self.epoch);
        let mut epoch: Epoch = view.record(&record)?.ok_or(UNOPENED_EPOCH)?;
        let mut verdicts = Vec::with_capacity(self.counts.len());
        for count in &self.counts {
            let key = counter_key(name, self.epoch, self.tally, &count.tag);
            let mut counter = view.record(&key)?.unwrap_or_default();
            let verdict = add(&mut epoch, &mut counter, self.tally, count);
            if verdict == Verdict::Counted {
                view.put_record(&key, &counter)?;
            }
            verdicts.push(verdict);
        }
        view.put_record(&record, &epoch)?;
        Ok(verdicts)
    }
}

fn add(epoch: &mut Epoch, counter: &mut Counter, tally: Tally, count: &Count) -> Verdict {
    let (limit, ceiling, sum) = match tally {
        Tally::Issued => (epoch.quota, u64::MAX, &mut epoch.issued),
        Tally::Used => (epoch.reuse, epoch.issued.saturating_mul(epoch.reuse.into()), &mut epoch.used),
    };
    if counter.requests.contains(&count.request) {
        return Verdict::Repeated;
    }
    let Some(total) = counter.total.checked_add(count.amount.into()).filter(|total| *total <= limit) else {
        return Verdict::OverLimit;
    };
    let Some(new_sum) = sum.checked_add(count.amount.into()).filter(|sum| *sum <= ceiling) else {
        return Verdict::OverTotal;
    };
    epoch.counters = epoch.counters.saturating_add((counter.total == 0).into());
    (counter.total, *sum) = (total, new_sum);
    if counter.requests.len() >= REMEMBERED_REQUESTS {
        counter.requests.remove(0);
    }
    counter.requests.push(count.request);
    Verdict::Counted
}
