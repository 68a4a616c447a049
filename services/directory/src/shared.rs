//! What a service's threads have in common, and how they wait for each other.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tamandua_ledger::modules::directory::State;
use zeroize::Zeroizing;

use crate::ServiceError;
use crate::epochs::Epochs;
use crate::metrics::Metrics;
use crate::period::Coming;
use crate::update::Queue;

/// The most epochs that are written ahead of the chain. Past it, updates wait.
const MAX_BACKLOG: usize = 16;

pub(crate) struct Shared {
    pub(crate) epochs: Epochs,
    pub(crate) queue: Queue,
    pub(crate) metrics: Metrics,
    /// Whoever makes an epoch holds it, unless that epoch is reserved.
    pub(crate) pen: Mutex<()>,
    /// The period that was last prepared, with its secret.
    pub(crate) coming: Mutex<Option<(Coming, Zeroizing<[u8; 32]>)>>,
    /// The last period whose accounts a replica has carried over, once one has said so.
    pub(crate) shadowed: Mutex<Option<u64>>,
    /// The epoch that is kept free for that period.
    reserved: AtomicU64,
    /// The last epoch that the mirror is known to have.
    pub(crate) mirrored: Mutex<Option<u64>>,
    /// How many periods the chain has shown to be over. Nothing, until it has been read.
    periods_over: Mutex<Option<u64>>,
    /// The last epoch that a replica has said it has on disk.
    copied: AtomicU64,
    stopping: AtomicBool,
    bell: (Mutex<()>, Condvar),
}

impl Shared {
    pub(crate) fn new(epochs: Epochs, metrics: Metrics) -> Self {
        let (queue, pen, coming, shadowed, reserved, mirrored, periods_over, copied, stopping, bell) =
            Default::default();
        Self {
            epochs,
            queue,
            metrics,
            pen,
            coming,
            shadowed,
            reserved,
            mirrored,
            periods_over,
            copied,
            stopping,
            bell,
        }
    }

    /// Nothing is acknowledged until the chain has shown that this store is not an old one.
    pub(crate) fn may_write(&self) -> bool {
        self.periods_over().is_some() && self.epochs.backlog() < MAX_BACKLOG
    }

    pub(crate) fn set_shadowed(&self, period: u64) {
        let mut shadowed = self.shadowed.lock();
        if *shadowed < Some(period) {
            *shadowed = Some(period);
            drop(shadowed);
            self.wake();
        }
    }

    pub(crate) fn reserve(&self, epoch: u64) {
        self.reserved.store(epoch, Ordering::SeqCst);
    }

    pub(crate) fn is_reserved(&self, epoch: u64) -> bool {
        self.reserved.load(Ordering::SeqCst) == epoch
    }

    pub(crate) fn periods_over(&self) -> Option<u64> {
        *self.periods_over.lock()
    }

    pub(crate) fn set_periods_over(&self, count: u64) {
        let before = self.periods_over.lock().replace(count);
        if before != Some(count) {
            self.wake();
        }
    }

    pub(crate) fn is_copied(&self, epoch: u64) -> bool {
        self.copied.load(Ordering::SeqCst) >= epoch
    }

    /// After a restore, a replica may have another epoch of the same number. That is no copy.
    pub(crate) fn set_copied(&self, state: &State) {
        if self.epochs.is_staged(state) && self.copied.fetch_max(state.epoch, Ordering::SeqCst) < state.epoch
        {
            self.wake();
        }
    }

    pub(crate) fn stop(&self) {
        self.stopping.store(true, Ordering::SeqCst);
        self.wake();
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::SeqCst)
    }

    /// Has every waiting thread look at its condition again.
    pub(crate) fn wake(&self) {
        let _held = self.bell.0.lock();
        self.bell.1.notify_all();
    }

    /// Waits until `is_ready`, or for at most `timeout`. Gives `false` once the service is stopping.
    pub(crate) fn wait(&self, timeout: Duration, is_ready: impl Fn() -> bool) -> bool {
        self.bell.1.wait_while_for(&mut self.bell.0.lock(), |()| !self.is_stopping() && !is_ready(), timeout);
        !self.is_stopping()
    }

    /// Repeats `step` until the service stops or it fails for good. A passing error is logged once, and followed by
    /// a `pause`.
    pub(crate) fn persist(
        &self,
        pause: Duration,
        mut step: impl FnMut() -> Result<(), ServiceError>,
    ) -> Result<(), ServiceError> {
        let mut logged = String::new();
        while !self.is_stopping() {
            match step() {
                Ok(()) => logged.clear(),
                Err(error) if error.is_passing() => {
                    self.metrics.count_setback();
                    if std::mem::replace(&mut logged, error.to_string()) != logged {
                        tracing::warn!("{error}");
                    }
                    self.wait(pause, || false);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
