//! Backing up an operator or a replica, running or not, and restoring either as the operator.
//!
//! A backup is a [`Folder`] with its settings and the secrets of its own periods, and no tokens. Each copy is checked
//! against its roots before it counts. `backup.json` is written last, so a folder without it is no backup.

use std::{fs, path::Path, sync::Arc};

use serde::{Deserialize, Serialize};
use tamandua_ledger::modules::{Label, directory::State};
use tamandua_os::files::{self, FileError};
use tamandua_primitives::Hash;
use tamandua_store::RocksStore;
use zeroize::Zeroizing;

use crate::epochs::Epochs;
use crate::mirror::Mirror;
use crate::store::{Base, Disk, Lifetime, Secrets, period_of};
use crate::{Folder, ServiceError, TokenKind};

const FORMAT: u32 = 1;
const MANIFEST: &str = "backup.json";
const MAX_FILE_BYTES: usize = 1 << 20;
/// A running service may compact its store, or delete a period, under the copy.
const ATTEMPTS: usize = 3;

/// What a backup holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Backup {
    format: u32,
    /// The hash of the chain's genesis.
    pub chain: Hash,
    /// The directory.
    pub name: Label,
    /// Its last epoch. It can take the operator's place only while the chain has no later one.
    pub epoch: u64,
    /// The hash of that epoch's state. Release 1 leaves it out.
    pub(crate) state: Option<Hash>,
}

impl Backup {
    fn of(epochs: &Epochs) -> Self {
        let state = epochs.tip().state;
        Self {
            format: FORMAT,
            chain: epochs.chain,
            name: epochs.name.clone(),
            epoch: state.epoch,
            state: Some(hash_of(&state)),
        }
    }
}

pub(crate) fn hash_of(state: &State) -> Hash {
    Hash::of("tamandua/directory/state", state)
}

/// Copies `folder` to `target`, which must be new or empty.
pub fn backup(folder: &Folder, target: &Path) -> Result<Backup, ServiceError> {
    let target = Folder::new(target);
    check_empty(&target)?;
    finish(&target, || copy(folder, &target, None))
}

/// [`backup`] into a new folder on the store's own disk. It shares the store's tables, so most of its files are those
/// of the last one.
pub fn link(folder: &Folder, target: &Path) -> Result<Backup, ServiceError> {
    let target = Folder::new(target);
    finish(&target, || {
        check_store(folder)?;
        RocksStore::link(&folder.store_path(), &target.store_path())?;
        let to = Disk::open(&target, None)?;
        let base = to.base()?.ok_or_else(|| ServiceError::Missing(folder.path().into()))?;
        let period = to.last_period(&base)?;
        to.clear_periods(period + 1..u64::MAX)?;
        copy_files(folder, &target, period)?;
        checked(to, base)
    })
}

fn finish(target: &Folder, copy: impl Fn() -> Result<Epochs, ServiceError>) -> Result<Backup, ServiceError> {
    let backup = Backup::of(&(1..ATTEMPTS).fold(copy(), |last, _| last.or_else(|_| copy()))?);
    let manifest = serde_json::to_vec_pretty(&backup).expect("it has a JSON form");
    files::write_secret(target.path().join(MANIFEST), manifest)?;
    Ok(backup)
}

/// Makes the backup in `source` the operator's folder that `target` names for it, which must be new or empty.
/// With a `successor` it serves that chain from then on. If the backup came from a `mirror`, that gives the later epochs.
pub fn restore(
    source: &Path,
    successor: Option<Hash>,
    mirror: Option<&Mirror>,
    target: impl FnOnce(&Backup) -> Folder,
) -> Result<Backup, ServiceError> {
    let unfinished = |reason: String| {
        ServiceError::Input(format!("{} is not a finished backup: {reason}", source.display()))
    };
    let text = files::read_text(source.join(MANIFEST), MAX_FILE_BYTES)
        .map_err(|error| unfinished(error.to_string()))?;
    let json: serde_json::Value =
        serde_json::from_str(&text).map_err(|error| unfinished(error.to_string()))?;
    if let Some(format) = json["format"].as_u64().filter(|&format| format != u64::from(FORMAT)) {
        return Err(ServiceError::Input(format!("the backup has format {format}: upgrade Tamandua")));
    }
    let mut manifest: Backup = serde_json::from_value(json).map_err(|error| unfinished(error.to_string()))?;
    manifest.chain = successor.unwrap_or(manifest.chain);
    let target = target(&manifest);
    check_empty(&target)?;
    let staging = target.beside(".restoring");
    let source_folder = Folder::new(source);
    let restored = copy(&source_folder, &staging, successor).and_then(|epochs| {
        let copied = Backup::of(&epochs);
        if (copied.chain, &copied.name, copied.epoch) != (manifest.chain, &manifest.name, manifest.epoch) {
            return Err(unfinished(format!("it ends at epoch {}, not {}", copied.epoch, manifest.epoch)));
        }
        mirror.iter().try_for_each(|mirror| mirror.replay(&epochs))?;
        manifest = Backup::of(&epochs);
        drop(epochs);
        // Release 1's backups have the tokens. The replicas' would open later periods to whoever has another copy.
        for kind in [TokenKind::Update, TokenKind::Lookup] {
            copy_if_there(&source_folder.token_path(kind), &staging.token_path(kind))?;
        }
        TokenKind::ALL.into_iter().try_for_each(|kind| staging.ensure_token(kind))?;
        let moved = fs::rename(staging.path(), target.path());
        let synced = moved.and_then(|()| fs::File::open(target.path().join(".."))?.sync_all());
        Ok(synced.map_err(|cause| FileError::new("create", target.path(), cause))?)
    });
    fs::remove_dir_all(staging.path()).ok();
    restored.map(|()| manifest)
}

fn check_empty(folder: &Folder) -> Result<(), ServiceError> {
    match fs::read_dir(folder.path()).is_ok_and(|mut files| files.next().is_some()) {
        true => Err(ServiceError::Input(format!(
            "{} is not empty: move it away, or give another folder",
            folder.path().display()
        ))),
        false => Ok(()),
    }
}

fn check_store(folder: &Folder) -> Result<(), ServiceError> {
    RocksStore::exists(&folder.store_path())
        .then_some(())
        .ok_or_else(|| ServiceError::Missing(folder.path().into()))
}

fn copy(source: &Folder, target: &Folder, chain: Option<Hash>) -> Result<Epochs, ServiceError> {
    check_store(source)?;
    let store = Arc::new(RocksStore::open_read_only(source.store_path())?);
    let from = Disk::of(store, source, None);
    let base = from.base()?.ok_or_else(|| ServiceError::Missing(source.path().into()))?;
    let to = Disk::of(target.open_store()?, target, None);
    let period = from.last_period(&base)?;
    copy_files(source, target, period)?;
    to.clear()?;
    let (mut after, mut bulk) = (Some(Vec::new()), to.bulk());
    while let Some(last) = after {
        let chunk = from.chunk(&last, &[u8::MAX])?;
        after = chunk.last().map(|(key, _)| key.clone());
        chunk.into_iter().filter(|(key, _)| period_of(key) <= period).try_for_each(|row| bulk.push(row))?;
    }
    bulk.flush()?;
    to.migrate()?;
    let base = Base { chain: chain.unwrap_or(base.chain), ..base };
    to.set_base(&base)?;
    checked(to, base)
}

/// A secret is written before the rows that need it, so these are read after the store's moment is fixed. One that is
/// being prepared after the `last` period is left out.
fn copy_files(source: &Folder, target: &Folder, last: u64) -> Result<(), ServiceError> {
    let (from, to) = (Secrets::of(source), Secrets::of(target));
    for lifetime in from
        .periods()?
        .into_iter()
        .filter(|&period| period <= last)
        .map(Lifetime::Period)
        .chain([Lifetime::Persistent])
    {
        to.set(lifetime, &*from.get(lifetime)?)?;
    }
    copy_if_there(&source.config_path(), &target.config_path())
}

fn copy_if_there(from: &Path, to: &Path) -> Result<(), ServiceError> {
    if from.exists() {
        files::write_secret(to, Zeroizing::new(files::read_limited(from, MAX_FILE_BYTES)?).as_slice())?;
    }
    Ok(())
}

fn checked(disk: Disk, base: Base) -> Result<Epochs, ServiceError> {
    let epochs = Epochs::load(disk, base)?;
    epochs.tip().verify(&epochs.disk).map(|()| epochs)
}
