//! Backing up an operator or a replica, running or not, and restoring either as the operator.
//!
//! A backup is a [`Folder`] with its secrets, tokens and settings. Each copy is loaded, and checked against its
//! roots, before it counts. `backup.json` is written last, so a folder without it is no backup.

use std::{fs, path::Path, sync::Arc};

use serde::{Deserialize, Serialize};
use tamandua_ledger::modules::Label;
use tamandua_os::files::{self, FileError};
use tamandua_primitives::Hash;
use tamandua_store::RocksStore;
use zeroize::Zeroizing;

use crate::epochs::Epochs;
use crate::store::{Base, Disk, Lifetime, Secrets};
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
        let to = Disk::open(&target, 0)?;
        copy_files(folder, &target)?;
        let base = to.base()?.ok_or_else(|| ServiceError::Missing(folder.path().into()))?;
        checked(to, base)
    })
}

fn finish(target: &Folder, copy: impl Fn() -> Result<Backup, ServiceError>) -> Result<Backup, ServiceError> {
    let result = (1..ATTEMPTS).fold(copy(), |last, _| last.or_else(|_| copy()));
    let backup = result?;
    let manifest = serde_json::to_vec_pretty(&backup).expect("it has a JSON form");
    files::write_secret(target.path().join(MANIFEST), manifest)?;
    Ok(backup)
}

/// Makes the backup in `source` the operator's folder that `target` names for it, which must be new or empty.
/// With a `successor` it serves that chain from then on.
pub fn restore(
    source: &Path,
    successor: Option<Hash>,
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
    let restored = copy(&Folder::new(source), &staging, successor).and_then(|copied| {
        if copied != manifest {
            return Err(unfinished(format!("it ends at epoch {}, not {}", copied.epoch, manifest.epoch)));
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

fn copy(source: &Folder, target: &Folder, chain: Option<Hash>) -> Result<Backup, ServiceError> {
    check_store(source)?;
    let store = Arc::new(RocksStore::open_read_only(source.store_path())?);
    let from = Disk { store, secrets: Secrets::of(source), vrf_cache: 0 };
    let base = from.base()?.ok_or_else(|| ServiceError::Missing(source.path().into()))?;
    let to = Disk::open(target, 0)?;
    copy_files(source, target)?;
    to.clear(&[], &[u8::MAX])?;
    let mut page = from.page(&[], &[u8::MAX])?;
    while let Some((last, _)) = page.last() {
        let next = from.page(last, &[u8::MAX])?;
        to.put_all(std::mem::replace(&mut page, next))?;
    }
    let base = Base { chain: chain.unwrap_or(base.chain), ..base };
    to.set_base(&base)?;
    checked(to, base)
}

/// A secret is written before the rows that need it, so these are read after the store's moment is fixed.
fn copy_files(source: &Folder, target: &Folder) -> Result<(), ServiceError> {
    let (from, to) = (Secrets::of(source), Secrets::of(target));
    for lifetime in from.periods()?.into_iter().map(Lifetime::Period).chain([Lifetime::Persistent]) {
        to.set(lifetime, &*from.get(lifetime)?)?;
    }
    let tokens = TokenKind::ALL.map(|kind| (source.token_path(kind), target.token_path(kind)));
    let others = tokens.into_iter().chain([(source.config_path(), target.config_path())]);
    for (from, to) in others.filter(|(from, _)| from.exists()) {
        files::write_secret(to, Zeroizing::new(files::read_limited(from, MAX_FILE_BYTES)?).as_slice())?;
    }
    Ok(())
}

fn checked(disk: Disk, base: Base) -> Result<Backup, ServiceError> {
    let epochs = Epochs::load(disk, base)?;
    Ok(Backup {
        format: FORMAT,
        chain: epochs.chain,
        name: epochs.name.clone(),
        epoch: epochs.tip().state.epoch,
    })
}
