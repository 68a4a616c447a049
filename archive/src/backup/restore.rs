//! From a backup to a home.

use std::fs::{self, File};
use std::path::{Component, Path};

use tamandua_node::{ConfigFile, Home, read_genesis};
use tamandua_os::files::{self, FileError};
use tamandua_store::RocksStore;

use super::{Contents, DATA, FORMAT, GENESIS, MANIFEST, Manifest, OWN_FILES, copy_all, folder_of};
use crate::{ArchiveError, Config};

const MAX_MANIFEST_BYTES: usize = 256 << 20;

/// Makes `home`, which has no store, the archive that `source` is a backup of. Nothing in the home is
/// replaced, and nothing is put in place until every file has matched its hash.
pub fn restore(home: &Home, source: &Path) -> Result<Contents, ArchiveError> {
    let manifest = read_manifest(source)?;
    files::create_secret_folder(home.path())?;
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
    let files =
        Vec::from_iter(manifest.files.iter().map(|(name, _)| (source.join(name), staging.path().join(name))));
    match copy_all(&files)?.into_iter().zip(&manifest.files).find(|(found, (_, hash))| found != hash) {
        Some((_, (name, _))) => Err(ArchiveError::Backup(format!(
            "{} is damaged: use another backup",
            source.join(name).display()
        ))),
        None => Ok(()),
    }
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

fn rename(from: &Path, to: &Path) -> Result<(), FileError> {
    files::create_secret_folder(folder_of(to))?;
    fs::rename(from, to)
        .and_then(|()| File::open(folder_of(to))?.sync_all())
        .map_err(|cause| FileError::new("create", to, cause))
}
