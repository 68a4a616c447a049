//! A replica's thread that prepares each period.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use zeroize::Zeroizing;

use super::{Carry, Coming, background};
use crate::ServiceError;
use crate::api::feed::Request;
use crate::replica::Feed;
use crate::shared::Shared;

/// Prepares the period that the operator is preparing, so that both are ready at about the same time.
pub(crate) struct Shadow {
    pub(crate) shared: Arc<Shared>,
    pub(crate) feed: Feed,
    pub(crate) carry: Arc<Mutex<Option<Carry>>>,
}

impl Shadow {
    pub(crate) fn run(&self, pause: Duration) -> Result<(), ServiceError> {
        let (shared, pool, disk) = (&self.shared, background()?, &self.shared.epochs.disk);
        while shared.wait(pause, || false) {
            let carried_into = self.carry.lock().as_ref().map_or(0, Carry::period);
            // The follower reports an operator that is away, and one of release 1 does not know the request.
            let Ok(Some((coming, secret))) =
                self.feed.ask::<Option<(Coming, [u8; 32])>>(&Request::Coming(carried_into))
            else {
                continue;
            };
            let (mut held, tip) = (self.carry.lock(), shared.epochs.tip());
            if coming.period != tip.state.period + 1 {
                continue;
            }
            let before = held.take();
            *held = pool.install(|| {
                let Some(mut carry) = carried(shared, before, secret.into())? else { return Ok(None) };
                carry.catch_up(disk, &shared.epochs.tip())?;
                if let Some(first) = coming.first_epoch {
                    carry.hash(disk, first, &|| {
                        shared.is_stopping() || shared.epochs.tip().state.epoch >= first
                    })?;
                }
                Ok::<_, ServiceError>(Some(carry))
            })?;
        }
        Ok(())
    }
}

/// The period after the tip's under `secret`, which `before` may be already. Nothing, if the service is stopping.
pub(crate) fn carried(
    shared: &Shared,
    before: Option<Carry>,
    secret: Zeroizing<[u8; 32]>,
) -> Result<Option<Carry>, ServiceError> {
    let tip = shared.epochs.tip();
    match before.filter(|carry| carry.is_of(tip.state.period + 1, &secret)) {
        None => Carry::begin(&shared.epochs.disk, &tip, secret, &|| shared.is_stopping()),
        carry => Ok(carry),
    }
}
