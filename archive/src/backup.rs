//! Backing up, restoring and checking an archive's home. The node may be running for all but the restore.
//!
//! A backup is a folder laid out like the home, with the store, CometBFT's blocks, the keys and the settings.
//! `backup.json` lists every file with its hash and is written last, so a folder without it is no backup.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tamandua_client::files::{self, FileError};
use tamandua_ledger::{Genesis, Ledger};
use tamandua_primitives::{Hash, Hasher};
use tamandua_replica::node::{ConfigFile, Home, Image, read_genesis};
use tamandua_replica::store::{RocksStore, Store};
use tamandua_replica::{Role, inspect, progress};

use crate::history::History;
use crate::{ArchiveError, Config};

const FORMAT: u32 = 1;
const MANIFEST: &str = "backup.json";
const GENESIS: &str = "genesis.json";
const MAX_MANIFEST_BYTES: usize = 256 << 20;
/// What makes this node itself. A restore keeps the ones that the home has.
const OWN_FILES: [&str; 4] =
    ["node.toml", "archive.key", "cometbft/config/node_key.json", "cometbft/config/priv_validator_key.json"];
const DATA: [&str; 2] = ["cometbft/data", "store"];

/// What a store, or a backup of it, holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contents {
    /// The chain's name.
    pub chain_id: String,
    /// The hash of its genesis.
    pub genesis_hash: Hash,
    /// The first height that it can prove things at.
    pub earliest: u64,
    /// The last.
    pub height: u64,
    /// The app hash after that block, which the header of the next height has.
    pub app_hash: Hash,
    /// The number of keys.
    pub keys: u64,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    contents: Contents,
    files: Vec<(PathBuf, Hash)>,
}

fn open(store: Arc<dyn Store>, genesis: &Genesis) -> Result<(Ledger, History, Contents), ArchiveError> {
    let ledger = inspect(&*store, genesis, Role::Archive)?.ok_or(ArchiveError::NoState)?;
    let history = History::new(store, genesis.chain().params.bucket_size(), 0);
    if !history.resume(ledger.height())? {
        return Err(ArchiveError::NoState);
    }
    let contents = Contents {
        chain_id: genesis.chain().id.clone(),
        genesis_hash: genesis.chain().hash,
        earliest: history.earliest().0,
        height: ledger.height().0,
        app_hash: ledger.app_hash(),
        keys: ledger.summary().dictionary.size - 1,
    };
    Ok((ledger, history, contents))
}

/// Checks every height in `store` against the app hash of its last.
pub fn verify_store(store: Arc<dyn Store>, genesis: &Genesis) -> Result<Contents, ArchiveError> {
    let (ledger, history, contents) = open(store, genesis)?;
    history.verify(&ledger).map(|()| contents)
}

fn genesis_path(home: &Home) -> Result<PathBuf, ArchiveError> {
    Ok(home.path().join(ConfigFile::<Config>::read(home)?.node.genesis))
}

fn store_of(image: &Image) -> Result<Arc<dyn Store>, ArchiveError> {
    let path = image.home().store();
    if RocksStore::exists(&path) {
        Ok(Arc::new(RocksStore::open_read_only(path)?))
    } else {
        Err(ArchiveError::NoState)
    }
}

/// [`verify_store`] for the archive in `home`.
pub fn verify(home: &Home) -> Result<Contents, ArchiveError> {
    let genesis = read_genesis(&genesis_path(home)?)?;
    let image = Image::take(home)?;
    verify_store(store_of(&image)?, &genesis)
}

/// Copies the archive in `home` to the folder `target`, which must be new or empty.
pub fn backup(home: &Home, target: &Path) -> Result<Contents, ArchiveError> {
    if fs::read_dir(target).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(ArchiveError::Backup(format!("{} is not empty: give a new folder", target.display())));
    }
    let genesis_path = genesis_path(home)?;
    let (genesis, image) = (read_genesis(&genesis_path)?, Image::take(home)?);
    let (.., contents) = open(store_of(&image)?, &genesis)?;

    let mut sources = vec![(PathBuf::from(GENESIS), genesis_path)];
    sources.extend(
        OWN_FILES
            .map(|name| (name.into(), home.path().join(name)))
            .into_iter()
            .filter(|(_, path)| path.exists()),
    );
    DATA.iter().try_for_each(|folder| list(image.home().path(), folder.as_ref(), &mut sources))?;
    let mut files = Vec::new();
    for (name, source) in &sources {
        files.push((name.clone(), copy(source, &target.join(name))?));
        progress::report("copying", files.len() as u64, sources.len() as u64);
    }
    let manifest = Manifest { format: FORMAT, contents, files };
    files::write_atomic(
        target.join(MANIFEST),
        serde_json::to_vec_pretty(&manifest).map_err(|e| ArchiveError::Backup(e.to_string()))?,
    )?;
    Ok(manifest.contents)
}

/// Makes `home`, which has no store, the archive that `source` is a backup of. Nothing in the home is
/// replaced, and nothing is put in place until every file has matched its hash.
pub fn restore(home: &Home, source: &Path) -> Result<Contents, ArchiveError> {
    let manifest = read_manifest(source)?;
    make_folder(home.path())?;
    let _lock = home.lock()?;
    if RocksStore::exists(&home.store()) {
        return Err(ArchiveError::Backup(format!(
            "{} has a store: move it away, or restore to another --home",
            home.path().display()
        )));
    }
    let staging = Home::new(home.path().join("restoring"));
    fs::remove_dir_all(staging.path()).ok();
    let result =
        stage(source, &manifest, &staging).and_then(|()| install(&staging, home, &manifest.contents));
    fs::remove_dir_all(staging.path()).ok();
    result.map(|()| manifest.contents)
}

fn read_manifest(source: &Path) -> Result<Manifest, ArchiveError> {
    let path = source.join(MANIFEST);
    let invalid = |reason: String| {
        ArchiveError::Backup(format!("{} is not a finished backup: {reason}", source.display()))
    };
    let text = files::read_text(&path, MAX_MANIFEST_BYTES).map_err(|error| invalid(error.to_string()))?;
    let json: serde_json::Value = serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?;
    if json["format"] != FORMAT {
        return Err(ArchiveError::Backup(format!(
            "the backup has format {}: upgrade Tamandua",
            json["format"]
        )));
    }
    let manifest: Manifest = serde_json::from_value(json).map_err(|error| invalid(error.to_string()))?;
    let stays_inside = |name: &Path| name.components().all(|part| matches!(part, Component::Normal(_)));
    match manifest.files.iter().find(|(name, _)| !stays_inside(name)) {
        Some((name, _)) => Err(invalid(format!("it names {}", name.display()))),
        None => Ok(manifest),
    }
}

fn stage(source: &Path, manifest: &Manifest, staging: &Home) -> Result<(), ArchiveError> {
    for ((name, hash), done) in manifest.files.iter().zip(1..) {
        if copy(&source.join(name), &staging.path().join(name))? != *hash {
            return Err(ArchiveError::Backup(format!(
                "{} is damaged: use another backup",
                source.join(name).display()
            )));
        }
        progress::report("copying", done, manifest.files.len() as u64);
    }
    Ok(())
}

/// The store goes last, so that a restore that is cut short can be run again.
fn install(staging: &Home, home: &Home, contents: &Contents) -> Result<(), ArchiveError> {
    let config = ConfigFile::<Config>::read(if home.config().exists() { home } else { staging })?;
    let genesis = home.path().join(&config.node.genesis);
    if !genesis.exists() {
        rename(&staging.path().join(GENESIS), &genesis)?;
    } else if read_genesis(&genesis)?.chain().hash != contents.genesis_hash {
        return Err(ArchiveError::Backup(format!(
            "the backup is of {}, and {} is another chain's",
            contents.chain_id,
            genesis.display()
        )));
    }
    for name in
        OWN_FILES.iter().filter(|name| staging.path().join(name).exists() && !home.path().join(name).exists())
    {
        rename(&staging.path().join(name), &home.path().join(name))?;
    }
    for name in DATA {
        let target = home.path().join(name);
        // Blocks without their store cannot be run, but they may be newer than the backup's.
        if let Some(aside) = (0..)
            .map(|n| target.with_extension(format!("replaced{n}")))
            .find(|path| !path.exists())
            .filter(|_| target.exists())
        {
            rename(&target, &aside)?;
        }
        rename(&staging.path().join(name), &target)?;
    }
    Ok(())
}

/// Adds each file below `root/folder`, by its name from `root` and its path.
fn list(root: &Path, folder: &Path, files: &mut Vec<(PathBuf, PathBuf)>) -> Result<(), FileError> {
    let failed = |cause| FileError::new("list", root.join(folder), cause);
    for entry in fs::read_dir(root.join(folder)).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let name = folder.join(entry.file_name());
        if entry.path().is_dir() { list(root, &name, files)? } else { files.push((name, entry.path())) }
    }
    Ok(())
}

fn make_folder(path: &Path) -> Result<(), FileError> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .map_err(|cause| FileError::new("create", path, cause))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn rename(from: &Path, to: &Path) -> Result<(), FileError> {
    make_folder(folder_of(to))?;
    fs::rename(from, to)
        .and_then(|()| File::open(folder_of(to))?.sync_all())
        .map_err(|cause| FileError::new("create", to, cause))
}

/// Copies a file to disk, for its owner alone, and gives its hash.
fn copy(from: &Path, to: &Path) -> Result<Hash, FileError> {
    let (read_failed, write_failed) =
        (|cause| FileError::new("read", from, cause), |cause: io::Error| FileError::new("write", to, cause));
    let mut source = File::open(from).map_err(read_failed)?;
    make_folder(folder_of(to))?;
    let mut target =
        File::options().write(true).create_new(true).mode(0o600).open(to).map_err(write_failed)?;
    let (mut hasher, mut buffer) = (Hasher::new("tamandua/backup/file"), vec![0; 1 << 20]);
    while let length @ 1.. = source.read(&mut buffer).map_err(read_failed)? {
        hasher.bytes(&buffer[..length]);
        target.write_all(&buffer[..length]).map_err(write_failed)?;
    }
    target.sync_all().and_then(|()| File::open(folder_of(to))?.sync_all()).map_err(write_failed)?;
    Ok(hasher.finish())
}
