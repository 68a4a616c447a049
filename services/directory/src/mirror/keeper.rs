//! The operator's two threads that keep its mirror up.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tamandua_objects::Error;

use super::Mirror;
use crate::period::background;
use crate::shared::Shared;
use crate::{Config, Folder, ServiceError};

const PAUSE: Duration = Duration::from_secs(1);
/// After a backup that failed.
const LONG_PAUSE: Duration = Duration::from_secs(600);
const BETWEEN_AUDITS: Duration = Duration::from_secs(24 * 3600);
/// The most that a restore has to replay, as long as backups succeed.
const MAX_RECORDS: u64 = 10_000;

pub(crate) struct Keeper {
    shared: Arc<Shared>,
    folder: Folder,
    config: Config,
    mirror: OnceLock<Mirror>,
    renewing: Mutex<()>,
}

impl Keeper {
    /// It fails if the mirror is set up wrongly. If that is only out of reach, look-ups must still be answered.
    pub(crate) fn new(shared: Arc<Shared>, folder: Folder, config: Config) -> Result<Self, ServiceError> {
        let keeper = Self { shared, folder, config, mirror: OnceLock::new(), renewing: Mutex::default() };
        match keeper.mirror() {
            Ok(_) | Err(ServiceError::Mirror(Error::Storage(_))) => Ok(keeper),
            Err(error) => Err(error),
        }
    }

    fn mirror(&self) -> Result<&Mirror, ServiceError> {
        if self.mirror.get().is_none() {
            Mirror::open(&self.folder, &self.config)?
                .into_iter()
                .for_each(|mirror| _ = self.mirror.set(mirror));
        }
        self.mirror.get().ok_or_else(|| ServiceError::Input("no mirror is set".into()))
    }

    /// Adds each epoch as soon as it is written.
    pub(crate) fn add_epochs(&self) -> Result<(), ServiceError> {
        let (shared, epochs, mut held) = (&self.shared, &self.shared.epochs, None);
        shared.persist(PAUSE, || {
            // An old store must not replace a newer mirror.
            if shared.periods_over().is_none() {
                shared.wait(PAUSE, || shared.periods_over().is_some());
                return Ok(());
            }
            let Some(state) = held else {
                held = self.mirror()?.common(epochs)?;
                return if held.is_some() { Ok(()) } else { self.renew() };
            };
            *shared.mirrored.lock() = Some(state.epoch);
            shared.wake();
            match epochs.disk.written_after(state.epoch)? {
                None => _ = shared.wait(PAUSE, || epochs.tip().state.epoch > state.epoch),
                Some(written) if written.state.epoch == state.epoch + 1 => {
                    let next = written.state;
                    // After a failure it finds out afresh what the mirror has.
                    held = None;
                    self.mirror()?.add(epochs, &state, written)?;
                    held = Some(next);
                }
                Some(_) => {
                    self.renew()?;
                    held = None;
                }
            }
            Ok(())
        })
    }

    /// Replaces the mirror's backup in each period, so that it forgets old secrets as the operator does, and whenever its
    /// records are many or damaged. No failure of that stops the operator.
    pub(crate) fn renew_backups(&self) -> Result<(), ServiceError> {
        let (shared, pool, mut audited) = (&self.shared, background()?, None::<(u64, Instant)>);
        let mut step = |mirrored| {
            let state = shared.epochs.served().state;
            if audited.is_none_or(|(_, at)| at.elapsed() > BETWEEN_AUDITS) {
                let _alone = self.renewing.lock();
                audited = self
                    .mirror()?
                    .audit(mirrored, || shared.is_stopping())?
                    .map(|epoch| (epoch, Instant::now()));
            }
            if audited.is_none_or(|(last, _)| last < state.first_epoch || last + MAX_RECORDS < state.epoch)
                && !shared.is_stopping()
            {
                audited = None;
                pool.install(|| self.renew())?;
            }
            Ok::<_, ServiceError>(())
        };
        while shared.wait(PAUSE, || false) {
            let mirrored = *shared.mirrored.lock();
            if let Some(Err(error)) = mirrored.map(&mut step) {
                shared.metrics.count_setback();
                tracing::warn!("the mirror keeps its older backup: {error}");
                shared.wait(LONG_PAUSE, || false);
            }
        }
        Ok(())
    }

    fn renew(&self) -> Result<(), ServiceError> {
        let _alone = self.renewing.lock();
        tracing::info!("saving a whole backup in the mirror");
        self.mirror()?.renew(&self.folder)
    }
}
