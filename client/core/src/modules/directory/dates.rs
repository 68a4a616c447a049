//! When epochs landed. It bisects the record's past on the chain, so it needs nothing from the operator.

use std::collections::{BTreeMap, BTreeSet};

use tamandua_ledger::Height;

use super::reader::record_at;
use super::{Directory, DirectoryError};
use crate::{Client, ClientError, Host};

/// The most epochs that one call dates. Each takes a few dozen reads.
const MAX_DATED: usize = 100;

/// The block that has an epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Date {
    /// Its height.
    pub height: Height,
    /// Its time, in milliseconds since 1970.
    pub time_ms: u64,
}

/// What a height had. The order is that of time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Probe {
    Pruned,
    NoDirectory,
    Epoch(u64),
}

impl Directory {
    /// The proved dates of the newest 100 of `epochs`. Those of a predecessor chain, and those before the archives' first
    /// block, have none.
    pub async fn dates(
        &self,
        client: &mut Client<impl Host>,
        epochs: &BTreeSet<u64>,
    ) -> Result<BTreeMap<u64, Date>, DirectoryError> {
        let mut probes = BTreeMap::from([(self.head().height(), Probe::Epoch(self.record().state.epoch))]);
        let mut dates = BTreeMap::new();
        for &epoch in epochs.iter().rev().take(MAX_DATED) {
            if let Some(height) = self.landing(client, epoch, &mut probes).await? {
                dates.insert(
                    epoch,
                    Date { height, time_ms: client.summary(self.head(), height).await?.time_ms },
                );
            }
        }
        Ok(dates)
    }

    async fn landing(
        &self,
        client: &mut Client<impl Host>,
        epoch: u64,
        probes: &mut BTreeMap<Height, Probe>,
    ) -> Result<Option<Height>, DirectoryError> {
        let mut hint = None;
        loop {
            let found = probes.iter().find(|(height, probe)| height.0 > 0 && **probe >= Probe::Epoch(epoch));
            let Some((&high, _)) = found else { return Ok(None) };
            let next = match probes.range(..high).next_back() {
                Some((low, probe)) if low.plus(1) == high => {
                    return Ok((Probe::NoDirectory..Probe::Epoch(epoch)).contains(probe).then_some(high));
                }
                _ if hint == Some(high) => high.minus(1),
                low => Height(low.map_or(0, |(low, _)| low.0).midpoint(high.0)),
            };
            let probe = match record_at(client, self.head(), next, self.name()).await {
                Ok(record) => {
                    // A predecessor's record names a height of that chain, which may be any.
                    if record.height <= next {
                        probes.insert(record.height, Probe::Epoch(record.state.epoch));
                        hint = Some(record.height).filter(|_| record.state.epoch == epoch);
                    }
                    Probe::Epoch(record.state.epoch)
                }
                Err(DirectoryError::NoSuchDirectory(_)) => Probe::NoDirectory,
                Err(DirectoryError::Client(ClientError::Refused(_))) => Probe::Pruned,
                Err(error) => return Err(error),
            };
            probes.insert(next, probe);
        }
    }
}
