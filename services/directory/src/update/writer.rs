//! The one thread that writes epochs.

use std::sync::Arc;
use std::time::Duration;

use tamandua_client::modules::directory::{MAX_UPDATES, UpdateResult};
use tamandua_ledger::limits::MAX_TRANSACTION_BYTES;
use tamandua_ozks::MAX_INSERTIONS;
use tamandua_primitives::codec;

use super::carry_over;
use super::plan::{Plan, Planner};
use crate::ServiceError;
use crate::folder::random;
use crate::shared::Shared;
use crate::store::{Added, Written};
use crate::view::{Staged, View};

/// The most epochs that are written ahead of the chain. Past it, updates wait.
const MAX_BACKLOG: usize = 16;
/// While an epoch is on its way, updates gather for the next one until it is full or they have waited this long.
const MAX_GATHERING: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(250);
/// Leaves room for the rest of the transaction.
const MAX_EPOCH_BYTES: usize = MAX_TRANSACTION_BYTES - 1024;
/// The most updates that are looked at for one epoch, however few leaves they come to.
const MAX_PLANNED: usize = 4 * MAX_INSERTIONS;

pub(crate) struct Writer(pub(crate) Arc<Shared>);

impl Writer {
    pub(crate) fn run(&self) -> Result<(), ServiceError> {
        while self.0.wait(TICK, || self.has_updates() || self.period_is_over()) {
            if self.has_updates() {
                self.write_updates()?;
            }
            if self.period_is_over() {
                self.begin_period()?;
            }
        }
        Ok(())
    }

    /// Nothing is acknowledged until the chain has shown that this store is not an old one.
    fn may_write(&self) -> bool {
        self.0.periods_over().is_some() && self.0.epochs.backlog() < MAX_BACKLOG
    }

    fn has_updates(&self) -> bool {
        let is_due =
            |age| self.0.epochs.backlog() == 0 || age >= MAX_GATHERING || self.0.queue.len() >= MAX_UPDATES;
        self.may_write() && self.0.queue.age().is_some_and(is_due)
    }

    fn period_is_over(&self) -> bool {
        self.may_write() && self.0.periods_over() > Some(self.0.epochs.tip().state.period)
    }

    fn write_updates(&self) -> Result<(), ServiceError> {
        let (Shared { epochs, queue, metrics, .. }, tip) = (&*self.0, self.0.epochs.tip());
        let (_timer, mut planner) = (metrics.time("write"), Planner::new(&epochs.disk, &tip)?);
        // Each update comes with the number of drafts up to and with its own.
        let (mut planned, mut drafts) = (Vec::new(), Vec::new());
        while drafts.len() < MAX_INSERTIONS && planned.len() < MAX_PLANNED {
            let Some(waiting) = queue.pop() else { break };
            let result = match planner.plan(&waiting.update)? {
                Plan::Add(own) => {
                    let epoch = tip.state.epoch + u64::from(!own.is_empty());
                    drafts.extend(own);
                    Some(UpdateResult::Epoch(epoch))
                }
                Plan::Refuse(code, message) => Some(UpdateResult::Error { code: code.into(), message }),
                Plan::Later => None,
            };
            planned.push((waiting, result, drafts.len()));
        }

        let mut added = tip.current.provers.seal(tip.state.epoch + 1, drafts);
        let ends: Vec<_> = planned.iter().map(|(.., end)| *end).collect();
        let staged = fit(&tip, &mut added, &ends)?;
        let count = added.len();
        if count > 0 {
            let written = Written { state: staged.view.state, added };
            epochs.write(staged, &written)?;
            self.0.wake();
        }

        let mut later = Vec::new();
        for (waiting, result, end) in planned {
            match result.filter(|_| end <= count) {
                Some(result) => {
                    metrics.count_update(&result);
                    waiting.reply.send(result).ok();
                }
                None => later.push(waiting),
            }
        }
        queue.put_back(later);
        Ok(())
    }

    fn begin_period(&self) -> Result<(), ServiceError> {
        let (epochs, tip, _timer) = (&self.0.epochs, self.0.epochs.tip(), self.0.metrics.time("period"));
        if carry_over(&epochs.disk, &tip, &*random()?, || self.0.is_stopping())? {
            let staged = tip.next_period(&epochs.disk)?;
            let written = Written { state: staged.view.state, added: Vec::new() };
            epochs.write(staged, &written)?;
            self.0.wake();
        }
        Ok(())
    }
}

/// The epoch with as much of `added` as a transaction takes, cut only at one of `ends`: where an update ends.
fn fit(tip: &View, added: &mut Vec<Added>, ends: &[usize]) -> Result<Staged, ServiceError> {
    let mut room = MAX_INSERTIONS;
    loop {
        added.truncate(ends.iter().copied().rfind(|&end| end <= room).unwrap_or(0));
        let staged = tip.adding(added)?;
        match codec::encoded_len(&staged.epoch) {
            ..=MAX_EPOCH_BYTES => return Ok(staged),
            // Fewer leaves share fewer siblings, so the cut goes a little further than the proportion.
            bytes => room = added.len() * (MAX_EPOCH_BYTES - MAX_EPOCH_BYTES / 32) / bytes,
        }
    }
}
