//! The epoch that is served, and those that are written but not yet known to be on chain.

use std::collections::VecDeque;
use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::directory::{Sets, State};
use tamandua_ozks::paged::Page;
use tamandua_primitives::Hash;

use crate::ServiceError;
use crate::period::Carry;
use crate::store::{Added, Base, Disk, Moment, Written};
use crate::view::{Forest, Staged, View};

/// An operator writes fewer ahead of the chain. A replica that catches up lets go of the oldest.
const MAX_STAGED: usize = 64;

pub(crate) struct Epochs {
    pub(crate) disk: Disk,
    pub(crate) chain: Hash,
    pub(crate) name: Label,
    /// Readers take it without a lock, and keep it for a whole answer.
    served: ArcSwap<View>,
    staged: Mutex<VecDeque<Arc<Staged>>>,
}

impl Epochs {
    /// Loads the trees of `base`, and replays the journal from there.
    pub(crate) fn load(disk: Disk, Base { chain, name, state }: Base) -> Result<Self, ServiceError> {
        let served = ArcSwap::from_pointee(View::load(&disk, state)?);
        let epochs = Self { disk, chain, name, served, staged: Mutex::default() };
        while let Some(written) = epochs.disk.written_after(epochs.tip().state.epoch)? {
            let (tip, disk) = (epochs.tip(), &epochs.disk);
            let staged = match written.state.period == tip.state.period {
                true => tip.adding(disk, &written.added)?.0,
                false => tip.next_period(Forest::load(
                    disk,
                    Moment::of(written.state.current()),
                    Some(&tip.current),
                )?),
            };
            let wrong = || {
                ServiceError::damaged(format!("epoch {} does not follow the one before", written.state.epoch))
            };
            epochs.push(Some(staged).filter(|staged| staged.view.state == written.state).ok_or_else(wrong)?);
        }
        Ok(epochs)
    }

    pub(crate) fn served(&self) -> Arc<View> {
        self.served.load_full()
    }

    /// The last epoch that is written.
    pub(crate) fn tip(&self) -> Arc<View> {
        let staged = self.staged.lock();
        staged.back().map_or_else(|| self.served(), |staged| staged.view.clone())
    }

    /// The first that is not known to be on chain.
    pub(crate) fn next(&self) -> Option<Arc<Staged>> {
        self.staged.lock().front().cloned()
    }

    /// How many are not.
    pub(crate) fn backlog(&self) -> usize {
        self.staged.lock().len()
    }

    pub(crate) fn is_staged(&self, state: &State) -> bool {
        self.staged.lock().iter().any(|staged| staged.view.state == *state)
    }

    /// Whether some of them has an update.
    pub(crate) fn has_updates_staged(&self) -> bool {
        self.staged.lock().iter().any(|staged| staged.epoch.leaves() > 0)
    }

    /// The state of `epoch`, if it is served or still in the journal.
    pub(crate) fn state_of(&self, epoch: u64) -> Result<Option<State>, ServiceError> {
        let written =
            epoch.checked_sub(1).map(|before| self.disk.written_after(before)).transpose()?.flatten();
        Ok(written
            .map(|written| written.state)
            .into_iter()
            .chain([self.served().state])
            .find(|state| state.epoch == epoch))
    }

    /// Writes the epoch after the tip. Once this returns, it survives a crash.
    pub(crate) fn write(
        &self,
        (staged, pages): (Staged, Sets<Vec<Page>>),
        added: Vec<Added>,
    ) -> Result<(), ServiceError> {
        self.disk.write(&Written { state: staged.view.state, added }, &pages)?;
        self.push(staged);
        Ok(())
    }

    /// Writes an epoch that was made elsewhere, which must come out the same here. One that begins a period needs its `carry`.
    pub(crate) fn follow(&self, written: Written, carry: Option<Carry>) -> Result<(), ServiceError> {
        let tip = self.tip();
        let next = match carry {
            Some(carry) => (carry.finish(&self.disk, &tip)?, Sets::default()),
            None => tip.adding(&self.disk, &written.added)?,
        };
        if next.0.view.state != written.state {
            return Err(ServiceError::Diverged(written.state.epoch));
        }
        self.write(next, written.added)
    }

    fn push(&self, next: Staged) {
        let mut staged = self.staged.lock();
        staged.push_back(Arc::new(next));
        if staged.len() > MAX_STAGED {
            staged.pop_front();
        }
    }

    /// Serves the epoch that the chain is at. Gives `false` if that is not written here yet.
    pub(crate) fn confirm(&self, state: &State) -> Result<bool, ServiceError> {
        let (mut staged, before) = (self.staged.lock(), self.served());
        let Some(place) = staged.iter().position(|staged| staged.view.state.epoch == state.epoch) else {
            return match state.epoch == before.state.epoch && *state != before.state {
                true => Err(ServiceError::Diverged(state.epoch)),
                false => Ok(state.epoch <= before.state.epoch),
            };
        };
        if staged[place].view.state != *state {
            return Err(ServiceError::Diverged(state.epoch));
        }
        self.served.store(staged[place].view.clone());
        staged.drain(..=place);
        drop(staged);

        self.disk.set_base(&Base { chain: self.chain, name: self.name.clone(), state: *state })?;
        if state.period != before.state.period {
            self.disk.prune(state)?;
        }
        Ok(true)
    }
}
