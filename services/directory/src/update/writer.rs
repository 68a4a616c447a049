//! The one thread that turns updates into epochs.

use std::sync::Arc;
use std::time::Duration;

use tamandua_client::modules::directory::{MAX_UPDATES, UpdateResult};
use tamandua_ledger::limits::MAX_TRANSACTION_BYTES;
use tamandua_ledger::modules::directory::Sets;
use tamandua_ozks::{Error, MAX_INSERTIONS, paged::Page};
use tamandua_primitives::codec;

use super::plan::{Plan, Planner};
use super::queue::Waiting;
use crate::ServiceError;
use crate::shared::Shared;
use crate::store::{Added, Disk};
use crate::view::{Staged, View};

/// While an epoch is on its way, updates gather for the next one until it is full or they have waited this long.
const MAX_GATHERING: Duration = Duration::from_secs(3);
const TICK: Duration = Duration::from_millis(250);
/// Leaves room for the rest of the transaction.
const MAX_EPOCH_BYTES: usize = MAX_TRANSACTION_BYTES - 1024;
/// The most updates that are looked at for one epoch, however few leaves they come to.
const MAX_PLANNED: usize = 4 * MAX_INSERTIONS;

/// An update, its result unless it has to wait, and the number of leaves up to and with its own.
type Planned = (Waiting, Option<UpdateResult>, usize);

pub(crate) struct Writer(pub(crate) Arc<Shared>);

impl Writer {
    pub(crate) fn run(&self) -> Result<(), ServiceError> {
        while self.0.wait(TICK, || self.has_updates()) {
            let _pen = self.0.pen.lock();
            if self.has_updates() {
                self.write_updates()?;
            }
        }
        Ok(())
    }

    fn has_updates(&self) -> bool {
        let Shared { epochs, queue, .. } = &*self.0;
        let is_due = |age| !epochs.has_updates_staged() || age >= MAX_GATHERING || queue.len() >= MAX_UPDATES;
        self.0.may_write()
            && !self.0.is_reserved(epochs.tip().state.epoch + 1)
            && queue.age().is_some_and(is_due)
    }

    fn write_updates(&self) -> Result<(), ServiceError> {
        let (Shared { epochs, queue, metrics, .. }, tip) = (&*self.0, self.0.epochs.tip());
        let (_timer, mut planner) = (metrics.time("write"), Planner::new(&epochs.disk, &tip)?);
        let (mut planned, mut drafts) = (Vec::<Planned>::new(), Vec::new());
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
        let count = match fit(&epochs.disk, &tip, &mut added, &ends) {
            Err(ServiceError::Set(Error::Occupied)) => {
                refuse_blocked(&epochs.disk, &tip, &added, &mut planned).map(|()| 0)?
            }
            next if added.is_empty() => next.map(|_| 0)?,
            next => {
                let count = added.len();
                epochs.write(next?, added)?;
                self.0.wake();
                count
            }
        };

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
}

/// Refuses the updates whose positions have a leaf that was adopted, and has all that follow wait.
fn refuse_blocked(
    disk: &Disk,
    tip: &View,
    added: &[Added],
    planned: &mut [Planned],
) -> Result<(), ServiceError> {
    let (mut start, mut is_explained) = (0, false);
    for (waiting, result, end) in planned {
        for added in added.get(std::mem::replace(&mut start, *end)..*end).unwrap_or_default() {
            if tip.current.open(disk, added.set).has(&added.entry.leaf.position)? {
                let message = format!(
                    "an epoch that this store did not write has changed `{}`",
                    waiting.update.username()
                );
                (*result, *end, is_explained) =
                    (Some(UpdateResult::Error { code: "blocked".into(), message }), 0, true);
            }
        }
    }
    Ok(is_explained.then_some(()).ok_or(Error::Occupied)?)
}

/// The epoch with as much of `added` as a transaction takes, cut only at one of `ends`: where an update ends.
fn fit(
    disk: &Disk,
    tip: &View,
    added: &mut Vec<Added>,
    ends: &[usize],
) -> Result<(Staged, Sets<Vec<Page>>), ServiceError> {
    let mut room = MAX_INSERTIONS;
    loop {
        added.truncate(ends.iter().copied().rfind(|&end| end <= room).unwrap_or(0));
        let (staged, pages) = tip.adding(disk, added)?;
        match codec::encoded_len(&staged.epoch) {
            ..=MAX_EPOCH_BYTES => return Ok((staged, pages)),
            // Fewer leaves share fewer siblings, so the cut goes a little further than the proportion.
            bytes => room = added.len() * (MAX_EPOCH_BYTES - MAX_EPOCH_BYTES / 32) / bytes,
        }
    }
}
