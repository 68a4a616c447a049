//! Going on from epochs that this store did not write: a thief's, or those that were lost.
//!
//! The chain has their leaves, and not their labels or values. So each leaf is kept under a label that is nobody's.

use serde::Serialize;
use tamandua_client::Client;
use tamandua_client::modules::directory::DirectoryError;
use tamandua_ledger::limits::MAX_ITEM_BYTES;
use tamandua_ledger::modules::directory::{Change, Record, Set, Sets, State, Step, record_key};
use tamandua_ozks::Entry;
use tamandua_primitives::codec;

use crate::epochs::Epochs;
use crate::store::{Added, Disk, Written};
use crate::{Folder, ServiceError};

/// No username starts so, and no account's id is known to.
const NOBODY: [u8; 16] = [u8::MAX; 16];

/// What [`adopt`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Adopted {
    /// The last epoch that the store and the chain had in common.
    pub since: u64,
    /// The epochs that it took from the chain.
    pub adopted: u64,
    /// Its own that never landed, and are dropped with their updates.
    pub dropped: u64,
}

/// Brings the store of an operator that is not running to the chain's epoch. If it is cut short, run it again.
pub fn adopt(folder: &Folder, client: &mut Client) -> Result<Adopted, ServiceError> {
    let (epochs, head) = (load(folder)?, client.head()?);
    let record = client.record::<Record>(&head, &record_key(&epochs.name))?;
    let mut record = record.ok_or_else(|| DirectoryError::NoSuchDirectory(epochs.name.clone()))?;
    let mut step_of = |blob| {
        let step = codec::decode::<Step>(&client.blob(blob)?, MAX_ITEM_BYTES);
        step.map_err(|error| ServiceError::from(DirectoryError::Unreadable(error.to_string())))
    };
    let mut foreign = Vec::new();
    while epochs.state_of(record.state.epoch)? != Some(record.state) {
        let State { epoch, .. } = record.state;
        let blob = record
            .step
            .filter(|_| epoch > epochs.served().state.epoch)
            .ok_or(ServiceError::Diverged(epoch))?;
        let before = step_of(blob)?.before;
        if before.state.period != record.state.period {
            return Err(ServiceError::Input(format!(
                "epoch {epoch} began a period whose secret this store lacks, so it cannot be adopted"
            )));
        }
        foreign.push((blob, std::mem::replace(&mut record, before).state));
    }
    let mut done = Adopted { since: record.state.epoch, adopted: foreign.len() as u64, dropped: 0 };
    if foreign.is_empty() {
        return Ok(done);
    }
    epochs.confirm(&record.state)?;
    done.dropped = drop_unlanded(epochs)?;
    let epochs = load(folder)?;
    for (blob, state) in foreign.into_iter().rev() {
        let Change::Insertions(sets) = step_of(blob)?.epoch.change else {
            return Err(ServiceError::Diverged(state.epoch));
        };
        let leaves = Set::ALL
            .into_iter()
            .flat_map(|set| sets[set].leaves(state.epoch).into_iter().map(move |leaf| (set, leaf)));
        let added = leaves.map(|(set, leaf)| Added {
            set,
            label: [&NOBODY[..], &leaf.position.0].concat(),
            version: 1,
            entry: Entry { leaf, value: Vec::new() },
        });
        epochs.follow(Written { state, added: added.collect() }, None)?;
        epochs.confirm(&state)?;
    }
    Ok(done)
}

fn load(folder: &Folder) -> Result<Epochs, ServiceError> {
    let disk = Disk::open(folder, None)?;
    let base = disk.base()?.ok_or_else(|| ServiceError::Missing(folder.path().into()))?;
    Epochs::load(disk, base)
}

fn drop_unlanded(epochs: Epochs) -> Result<u64, ServiceError> {
    let (disk, served) = (&epochs.disk, epochs.served());
    let own = (served.state.epoch..epochs.tip().state.epoch)
        .filter_map(|before| disk.written_after(before).transpose());
    let own = own.collect::<Result<Vec<_>, _>>()?;
    let pages = Sets::try_new(|set| {
        let added = own.iter().flat_map(|written| &written.added).filter(|added| added.set == set);
        let positions = Vec::from_iter(added.map(|added| added.entry.leaf.position));
        served.current.trees[set].reread(&positions, &disk.table(set, served.current.moment))
    })?;
    disk.unwrite(&own, served.state.period, &pages).map(|()| own.len() as u64)
}
