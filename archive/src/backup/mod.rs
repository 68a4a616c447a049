//! Backing up, restoring and checking an archive's home. The node may be running for all but the restore.
//!
//! A backup is a folder laid out like the home, with the store, CometBFT's blocks, the keys and the settings.
//! `backup.json` lists every file with its hash and is written last, so a folder without it is no backup.

mod contents;
mod restore;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tamandua_node::{Home, Image, read_genesis};
use tamandua_os::files::{self, FileError};
use tamandua_os::progress;
use tamandua_primitives::{Hash, Hasher};

pub use self::contents::{Contents, verify, verify_store};
use self::contents::{genesis_path, open, store_of};
pub use self::restore::restore;
use crate::ArchiveError;

const FORMAT: u32 = 1;
const MANIFEST: &str = "backup.json";
const GENESIS: &str = "genesis.json";
/// What makes this node itself. A restore keeps the ones that the home has.
const OWN_FILES: [&str; 4] =
    ["node.toml", "archive.key", "cometbft/config/node_key.json", "cometbft/config/priv_validator_key.json"];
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
        File::options().write(true).create_new(true).mode(0o600).open(to).map_err(write_failed)?;
    let (mut hasher, mut buffer) = (Hasher::new("tamandua/backup/file"), vec![0; 1 << 20]);
    while let length @ 1.. = source.read(&mut buffer).map_err(read_failed)? {
        hasher.bytes(&buffer[..length]);
        target.write_all(&buffer[..length]).map_err(write_failed)?;
        advance(length);
    }
    target.sync_all().and_then(|()| File::open(folder_of(to))?.sync_all()).map_err(write_failed)?;
    Ok(hasher.finish())
}
