//! Backing up, restoring and checking an archive's home. The node may be running for all but the restore.
//!
//! A backup is a folder laid out like the home, with the store, CometBFT's blocks, the keys and the settings.
//! `backup.json` lists every file with its hash and is written last, so a folder without it is no backup.
//! A backup in a [`Repository`] has the same files.

pub(crate) mod contents;
mod restore;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tamandua_node::{Home, Image, read_genesis};
use tamandua_objects::{Repository, Saved};
use tamandua_os::files::{self, FileError};
use tamandua_os::progress;
use tamandua_primitives::{Hash, Hasher};

pub use self::contents::{Contents, verify, verify_store};
use self::contents::{genesis_path, open, store_of};
pub use self::restore::{download, restore};
use crate::ArchiveError;

const FORMAT: u32 = 1;
const MANIFEST: &str = "backup.json";
const GENESIS: &str = "genesis.json";
/// What makes this node itself, with its settings first. A restore keeps the ones that the home has.
const OWN_FILES: [&str; 4] =
    ["node.toml", "archive.key", "cometbft/config/node_key.json", "cometbft/config/priv_validator_key.json"];
/// What an archive calls its backups in a repository.
const KIND: &str = "archive";
const DATA: [&str; 2] = ["cometbft/data", "store"];

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    contents: Contents,
    files: Vec<(PathBuf, Hash)>,
}

/// Copies the archive in `home` to the folder `target`, which must be new or empty.
pub fn backup(home: &Home, target: &Path) -> Result<Contents, ArchiveError> {
    if fs::read_dir(target).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(ArchiveError::Backup(format!("{} is not empty: give a new folder", target.display())));
    }
    let Gathered { contents, sources, _image } = gather(home, &OWN_FILES)?;
    let hashes =
        copy_all(&Vec::from_iter(sources.iter().map(|(name, source)| (source.clone(), target.join(name)))))?;
    let files = sources.into_iter().map(|(name, _)| name).zip(hashes).collect();
    let manifest = Manifest { format: FORMAT, contents, files };
    files::write_atomic(
        target.join(MANIFEST),
        serde_json::to_vec_pretty(&manifest).map_err(|e| ArchiveError::Backup(e.to_string()))?,
    )?;
    Ok(manifest.contents)
}

/// Adds a backup of the archive in `home` to `repository`. Its keys go along only if that is encrypted.
pub fn upload(home: &Home, repository: &Repository) -> Result<(Contents, Saved), ArchiveError> {
    let own = if repository.is_encrypted() { &OWN_FILES[..] } else { &OWN_FILES[..1] };
    let Gathered { contents, sources, _image } = gather(home, own)?;
    let saved = repository.save(KIND, &contents, &sources)?;
    Ok((contents, saved))
}

struct Gathered {
    contents: Contents,
    /// Each file's name in the backup, and its path.
    sources: Vec<(PathBuf, PathBuf)>,
    _image: Image,
}

fn gather(home: &Home, own: &[&str]) -> Result<Gathered, ArchiveError> {
    let genesis_path = genesis_path(home)?;
    let (genesis, image) = (read_genesis(&genesis_path)?, Image::take(home)?);
    let (.., contents) = open(store_of(&image)?, &genesis)?;
    let mut sources = vec![(PathBuf::from(GENESIS), genesis_path)];
    sources.extend(
        own.iter().map(|name| (name.into(), home.path().join(name))).filter(|(_, path)| path.exists()),
    );
    for folder in DATA {
        sources.extend(files::tree(image.home().path(), folder.as_ref())?);
    }
    Ok(Gathered { contents, sources, _image: image })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Copies each file to its target, on all cores, and gives their hashes.
fn copy_all(files: &[(PathBuf, PathBuf)]) -> Result<Vec<Hash>, FileError> {
    let total = files.iter().filter_map(|(from, _)| from.metadata().ok()).map(|file| file.len()).sum();
    let done = Mutex::new(0);
    let advance = |bytes: usize| {
        let mut done = done.lock();
        *done += bytes as u64;
        progress::report("copying", *done, total);
    };
    files.iter().try_for_each(|(_, to)| files::create_secret_folder(folder_of(to)))?;
    files.par_iter().with_max_len(1).map(|(from, to)| copy(from, to, advance)).collect()
}

/// Copies a file to disk, for its owner alone, and gives its hash.
fn copy(from: &Path, to: &Path, advance: impl Fn(usize)) -> Result<Hash, FileError> {
    let (read_failed, write_failed) =
        (|cause| FileError::new("read", from, cause), |cause: io::Error| FileError::new("write", to, cause));
    let mut source = File::open(from).map_err(read_failed)?;
    let mut target =
        File::options().write(true).create(true).truncate(true).mode(0o600).open(to).map_err(write_failed)?;
    let (mut hasher, mut buffer) = (Hasher::new("tamandua/backup/file"), vec![0; 1 << 20]);
    while let length @ 1.. = source.read(&mut buffer).map_err(read_failed)? {
        hasher.bytes(&buffer[..length]);
        target.write_all(&buffer[..length]).map_err(write_failed)?;
        advance(length);
    }
    target.sync_all().and_then(|()| File::open(folder_of(to))?.sync_all()).map_err(write_failed)?;
    Ok(hasher.finish())
}
