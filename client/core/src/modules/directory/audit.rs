//! An outsider's audit (§3). It repeats the validators' work from what archives keep, and needs no operator.

use tamandua_ledger::Height;
use tamandua_ledger::limits::MAX_ITEM_BYTES;
use tamandua_ledger::modules::directory::{Change, Record, Step};
use tamandua_primitives::codec;

use super::reader::record_at;
use super::{Directory, DirectoryError};
use crate::{Client, ClientError, Host};

/// What an audit went through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Audit {
    /// The epoch whose roots it started from.
    pub since: u64,
    /// The last epoch.
    pub epoch: u64,
    /// The leaves that were added in between.
    pub leaves: u64,
    /// The periods that began in between.
    pub periods: u64,
}

impl Directory {
    /// Replays every epoch after `since`, newest first, from the record that the chain had one block before it.
    /// `audited` hears of each. On a successor chain it goes back only to the epoch that the chain started with.
    pub async fn audit(
        &self,
        client: &mut Client<impl Host>,
        since: u64,
        mut audited: impl FnMut(u64),
    ) -> Result<Audit, DirectoryError> {
        let mut record = self.record().clone();
        let mut audit =
            Audit { since: since.min(record.state.epoch), epoch: record.state.epoch, ..Audit::default() };
        while record.state.epoch > since {
            let step = match self.replay(client, &record).await {
                Ok(step) => step,
                Err(error) => {
                    let first = record_at(client, self.head(), Height(0), self.name()).await;
                    let inherited = first.ok().filter(|first| first.state == record.state).ok_or(error)?;
                    return Ok(Audit { since: inherited.state.epoch, ..audit });
                }
            };
            audit.leaves += step.epoch.leaves() as u64;
            audit.periods += u64::from(matches!(step.epoch.change, Change::Period(_)));
            audited(record.state.epoch);
            record = step.before;
        }
        Ok(audit)
    }

    /// The step that led to `record`, once it has been checked.
    async fn replay(&self, client: &mut Client<impl Host>, record: &Record) -> Result<Step, DirectoryError> {
        let (head, epoch, height) = (self.head(), record.state.epoch, record.height);
        let wrong = |reason: &str| DirectoryError::Unaudited { epoch, reason: reason.into() };
        let unavailable = |error| match error {
            cause @ ClientError::Refused(_) => DirectoryError::Unavailable { epoch, cause },
            error => error.into(),
        };
        if height > head.height() {
            return Err(wrong("it names a block that is yet to come"));
        }
        let blob =
            client.blob(record.step.ok_or_else(|| wrong("it names no step"))?).await.map_err(unavailable)?;
        let step: Step = codec::decode(&blob, MAX_ITEM_BYTES).map_err(|error| wrong(&error.to_string()))?;
        let time_ms = client.summary(head, height).await.map_err(unavailable)?.time_ms;
        let mut replayed = step.audit(height, time_ms).map_err(|failure| wrong(&failure.to_string()))?;
        let mut before = record_at(client, head, height.minus(1), self.name()).await?;
        // The operator may move, or be replaced, at any time.
        (replayed.operator, before.operator) = (record.operator, step.before.operator);
        (replayed.url, before.url) = (record.url.clone(), step.before.url.clone());
        if replayed != *record || before != step.before {
            return Err(wrong("it does not lead from the record before to the one after"));
        }
        Ok(step)
    }
}
