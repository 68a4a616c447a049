//! When to offer a transaction again, and when to give up. It is told the time, and does nothing itself.

use std::collections::BTreeMap;
use std::time::Duration;

use tamandua_ledger::{ChainParams, Height, Transaction, TxId};

use super::ClientError;

/// An archive that gets nothing landed in this many block times is stalling.
const PATIENCE_BLOCKS: u64 = 5;
/// With no new block for this long, and for `PATIENCE_BLOCKS` twice over, waiting is given up.
pub(crate) const STANDSTILL: Duration = Duration::from_secs(30);

/// Transactions on their way into blocks. Each call of a client's `advance` takes them one round further, and more
/// may be added between any two rounds.
///
/// It is kept in memory. Save a transaction before you add it, and after a crash add it again.
#[derive(Debug, Default)]
pub struct Delivery {
    /// In the order that they were added.
    open: BTreeMap<u64, Open>,
    places: BTreeMap<TxId, u64>,
    added: u64,
    /// Those from this place on were never offered.
    offered: u64,
    /// There are none while nothing is open, so that idle time counts against nobody.
    timers: Option<Timers>,
}

#[derive(Debug)]
struct Open {
    transaction: Transaction,
    /// The height at which the current archive took it over.
    offered_at: Option<Height>,
    unproved: Option<Unproved>,
}

/// Its range is over, and no archive has shown what became of it. They may have pruned those blocks.
#[derive(Debug)]
struct Unproved {
    error: ClientError,
    since_ms: u64,
    due_ms: u64,
}

#[derive(Debug)]
struct Timers {
    /// The height up to which receipts were looked for, and when that was.
    height: Height,
    moved_ms: u64,
    /// When a receipt last came, or the archive was last changed.
    progress_ms: u64,
    /// When to offer again what the archive had no room for.
    retry_ms: Option<u64>,
    /// When the last round ended.
    ended_ms: u64,
}

pub(super) struct Offer {
    pub(super) transactions: Vec<Transaction>,
    pub(super) is_elsewhere: bool,
}

/// What a chain's parameters mean for waiting.
pub(super) struct Pace {
    block_time_ms: u64,
    patience_ms: u64,
    standstill_ms: u64,
    /// How many blocks an archive has to land a transaction. A trickle of other receipts does not extend it.
    turn_blocks: u64,
}

impl Pace {
    pub(super) fn of(params: &ChainParams) -> Self {
        let block_time_ms = params.block_time().as_millis() as u64;
        // A receipt is proved two blocks after the offer at the soonest.
        let turn_blocks = (params.tau() / 4).max(2);
        let patience_ms = block_time_ms * PATIENCE_BLOCKS;
        let standstill_ms = (STANDSTILL.as_millis() as u64).max(2 * patience_ms);
        Self { block_time_ms, patience_ms, standstill_ms, turn_blocks }
    }
}

impl Delivery {
    /// A delivery of nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a transaction, which leaves in the next round. Adding one that is pending changes nothing.
    pub fn add(&mut self, transaction: Transaction) {
        if self.is_done() {
            self.timers = None;
        }
        if *self.places.entry(transaction.id()).or_insert(self.added) == self.added {
            self.open.insert(self.added, Open { transaction, offered_at: None, unproved: None });
            self.added += 1;
        }
    }

    /// Stops following a transaction, and gives it back. If it has left, it may still land.
    pub fn remove(&mut self, id: TxId) -> Option<Transaction> {
        self.open.remove(&self.places.remove(&id)?).map(|open| open.transaction)
    }

    /// The transactions that have neither landed nor expired, the oldest first.
    pub fn pending(&self) -> impl ExactSizeIterator<Item = &Transaction> {
        self.open.values().map(|open| &open.transaction)
    }

    /// Whether none is pending.
    pub fn is_done(&self) -> bool {
        self.open.is_empty()
    }

    /// What to offer now: the new transactions, or all if the archive had no room or has lost its turn.
    pub(super) fn offer(&mut self, pace: &Pace, now_ms: u64) -> Offer {
        let started = Timers {
            height: Height(0),
            moved_ms: now_ms,
            progress_ms: now_ms,
            retry_ms: None,
            ended_ms: now_ms,
        };
        let timers = self.timers.get_or_insert(started);
        // However long the caller stayed away, it counts as one block time at most.
        let away_ms = now_ms.saturating_sub(timers.ended_ms + pace.block_time_ms);
        (timers.moved_ms, timers.progress_ms) = (timers.moved_ms + away_ms, timers.progress_ms + away_ms);
        let oldest = self.open.values().find(|open| open.unproved.is_none()).and_then(|open| open.offered_at);
        let is_elsewhere = oldest.is_some_and(|height| timers.height >= height.plus(pace.turn_blocks))
            || now_ms >= timers.progress_ms + pace.patience_ms;
        if is_elsewhere {
            timers.progress_ms = now_ms;
            self.open.values_mut().for_each(|open| open.offered_at = None);
        }
        let is_retry = timers.retry_ms.take_if(|due_ms| is_elsewhere || now_ms >= *due_ms).is_some();
        let first = if is_elsewhere || is_retry { 0 } else { self.offered };
        self.offered = self.added;
        let transactions = self.open.range(first..).map(|(_, open)| open.transaction.clone()).collect();
        Offer { transactions, is_elsewhere }
    }

    pub(super) fn was_turned_away(&mut self, pace: &Pace, now_ms: u64) {
        if let Some(timers) = &mut self.timers {
            timers.retry_ms.get_or_insert(now_ms + pace.block_time_ms);
        }
    }

    /// Notes the head's height, and tells whether there are new blocks to search.
    pub(super) fn sees(&mut self, height: Height) -> bool {
        let undated = self.open.values_mut().rev().take_while(|open| open.offered_at.is_none());
        undated.for_each(|open| open.offered_at = Some(height));
        self.timers.as_ref().is_some_and(|timers| height > timers.height)
    }

    pub(super) fn has_searched(&mut self, height: Height, now_ms: u64) {
        if let Some(timers) = &mut self.timers {
            (timers.height, timers.moved_ms) = (height, now_ms);
        }
    }

    pub(super) fn has_landed(&mut self, id: TxId, now_ms: u64) -> Option<Transaction> {
        if let Some(timers) = &mut self.timers {
            timers.progress_ms = now_ms;
        }
        self.remove(id)
    }

    /// The transactions whose range is over at `height`, but for those whose proof failed a moment ago.
    pub(super) fn due_for_proof(&self, height: Height, now_ms: u64) -> Vec<Transaction> {
        let due =
            self.open.values().filter(|open| open.unproved.as_ref().is_none_or(|last| now_ms >= last.due_ms));
        due.map(|open| &open.transaction)
            .filter(|transaction| transaction.body().last <= height)
            .cloned()
            .collect()
    }

    /// The wait before the next try doubles, so that one transaction cannot hold up the rest.
    pub(super) fn was_not_proved(&mut self, id: TxId, error: ClientError, pace: &Pace, now_ms: u64) {
        let Some(open) = self.places.get(&id).and_then(|place| self.open.get_mut(place)) else { return };
        let since_ms = open.unproved.as_ref().map_or(now_ms, |last| last.since_ms);
        let wait_ms = now_ms.saturating_sub(since_ms).clamp(2 * pace.block_time_ms, pace.standstill_ms);
        open.unproved = Some(Unproved { error, since_ms, due_ms: now_ms + wait_ms });
    }

    /// Fails if nothing is left that could land, and a proof has been wanting for as long as a standstill.
    pub(super) fn check_provable(&self, pace: &Pace, now_ms: u64) -> Result<(), ClientError> {
        let height = self.timers.as_ref().map_or(Height(0), |timers| timers.height);
        if self.pending().any(|transaction| transaction.body().last > height) {
            return Ok(());
        }
        let mut unproved = self.open.values().filter_map(|open| open.unproved.as_ref());
        unproved
            .find(|last| now_ms >= last.since_ms + pace.standstill_ms)
            .map_or(Ok(()), |last| Err(last.error.clone()))
    }

    pub(super) fn end_round(&mut self, now_ms: u64) {
        if let Some(timers) = &mut self.timers {
            timers.ended_ms = now_ms;
        }
    }

    pub(super) fn is_at_standstill(&self, pace: &Pace, now_ms: u64) -> bool {
        self.timers.as_ref().is_some_and(|timers| now_ms >= timers.moved_ms + pace.standstill_ms)
    }
}
