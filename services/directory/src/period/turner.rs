//! The operator's thread that begins each period.

use std::sync::Arc;
use std::time::Duration;

use rayon::ThreadPool;
use tamandua_ledger::modules::directory::Sets;

use super::{Carry, Coming, background};
use crate::ServiceError;
use crate::folder::random;
use crate::shared::Shared;

const TICK: Duration = Duration::from_millis(250);
/// For a replica that is slower, or has gone.
const PATIENCE: Duration = Duration::from_secs(3600);

pub(crate) struct Turner {
    pub(crate) shared: Arc<Shared>,
    pub(crate) waits_for_replica: bool,
}

impl Turner {
    pub(crate) fn run(&self) -> Result<(), ServiceError> {
        let (shared, pool) = (&self.shared, background()?);
        let is_due = || shared.may_write() && shared.periods_over() > Some(shared.epochs.tip().state.period);
        while shared.wait(TICK, is_due) {
            if is_due() {
                let _timer = shared.metrics.time("period");
                if let Some((carry, first_epoch)) = self.prepare(&pool)? {
                    self.switch(carry, first_epoch)?;
                }
            }
        }
        Ok(())
    }

    /// The new trees, and the epoch that is kept free for them. Nothing, if the service is stopping.
    fn prepare(&self, pool: &ThreadPool) -> Result<Option<(Carry, u64)>, ServiceError> {
        let (shared, epochs, secret) = (&self.shared, &self.shared.epochs, random()?);
        let (tip, disk) = (epochs.tip(), &epochs.disk);
        let announce = |first_epoch| {
            *shared.coming.lock() =
                Some((Coming { period: tip.state.period + 1, first_epoch }, secret.clone()))
        };
        announce(None);
        let begun = pool.install(|| Carry::begin(disk, &tip, secret.clone(), &|| shared.is_stopping()))?;
        let (Some(mut carry), mut lead) = (begun, 1) else { return Ok(None) };
        if self.waits_for_replica {
            // Or every epoch would wait for its share of the work. One of release 1 reports nothing.
            shared.wait(PATIENCE, || shared.shadowed.lock().is_none_or(|period| period > tip.state.period));
        }
        while !shared.is_stopping() {
            pool.install(|| carry.catch_up(disk, &epochs.tip()))?;
            let first_epoch = epochs.tip().state.epoch + lead;
            announce(Some(first_epoch));
            let is_late = || shared.is_stopping() || epochs.tip().state.epoch >= first_epoch;
            if pool.install(|| carry.hash(disk, first_epoch, &is_late))? {
                while carry.epoch() + 1 < epochs.tip().state.epoch && !is_late() {
                    pool.install(|| carry.catch_up(disk, &epochs.tip()))?;
                }
                let _pen = shared.pen.lock();
                if !is_late() {
                    shared.reserve(first_epoch);
                    return Ok(Some((carry, first_epoch)));
                }
            }
            lead *= 2;
        }
        Ok(None)
    }

    fn switch(&self, mut carry: Carry, first_epoch: u64) -> Result<(), ServiceError> {
        let (shared, epochs) = (&self.shared, &self.shared.epochs);
        let is_idle = || epochs.backlog() == 0 && shared.queue.len() == 0;
        loop {
            let tip = epochs.tip();
            carry.catch_up(&epochs.disk, &tip)?;
            if tip.state.epoch + 1 == first_epoch {
                epochs.write((carry.finish(&epochs.disk, &tip)?, Sets::default()), Vec::new())?;
                shared.wake();
                return Ok(());
            }
            if !shared.wait(TICK, || is_idle() || epochs.tip().state != tip.state) {
                return Ok(());
            }
            let _pen = shared.pen.lock();
            if is_idle() && epochs.tip().state == tip.state {
                epochs.write(tip.adding(&epochs.disk, &[])?, Vec::new())?;
                shared.wake();
            }
        }
    }
}
