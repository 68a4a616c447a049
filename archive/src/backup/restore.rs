//! From a backup to a home.
//!
//! Each file is gathered in `.restoring` beside its place, since any folder of a home may be on a disk of its own.

use std::fs;
use std::path::{Component, Path, PathBuf};

use tamandua_node::{ConfigFile, Home, HomeLock, read_genesis};
use tamandua_objects::Repository;
use tamandua_os::files;
use tamandua_store::RocksStore;

use super::{Contents, DATA, FORMAT, GENESIS, KIND, MANIFEST, Manifest, OWN_FILES, copy_all, folder_of};
use crate::{ArchiveError, Config};

const MAX_MANIFEST_BYTES: usize = 256 << 20;
const STAGING: &str = ".restoring";

/// Makes `home`, which has no store, the archive that `source` is a backup of. Nothing in the home is
/// lost, and nothing is put in place until every file has matched its hash.
pub fn restore(home: &Home, source: &Path) -> Result<Contents, ArchiveError> {
    let Manifest { contents, files, .. } = read_manifest(source)?;
    let restoring = Restoring::begin(home, files.iter().map(|(name, _)| name.as_path()).collect())?;
    let copies = Vec::from_iter(files.iter().map(|(name, _)| (source.join(name), restoring.staged(name))));
    let copied = copy_all(&copies).map_err(ArchiveError::from).and_then(|hashes| {
        let damaged = hashes.iter().zip(&files).find(|(found, (_, hash))| *found != hash);
        let refusal = |name| format!("{} is damaged: use another backup", source.join(name).display());
        damaged.map_or(Ok(()), |(_, (name, _))| Err(ArchiveError::Backup(refusal(name))))
    });
    copied.inspect_err(|_| restoring.give_up())?;
    restoring.finish(contents, true)
}

/// [`restore`] from the backup `name` in `repository`, or from its latest. One that is cut short goes on where it was.
pub fn download(home: &Home, repository: &Repository, name: Option<&str>) -> Result<Contents, ArchiveError> {
    let backup = repository.find(name)?;
    let (contents, restoring) = (backup.label(KIND)?, Restoring::begin(home, backup.names().collect())?);
    repository.fetch(&backup, |name| restoring.staged(name))?;
    restoring.finish(contents, repository.is_encrypted())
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

struct Restoring<'a> {
    home: &'a Home,
    names: Vec<&'a Path>,
    _lock: HomeLock,
}

impl<'a> Restoring<'a> {
    fn begin(home: &'a Home, names: Vec<&'a Path>) -> Result<Self, ArchiveError> {
        files::create_secret_folder(home.path())?;
        let lock = home.lock()?;
        if RocksStore::exists(&home.store()) && !home.restoring().exists() {
            let home = home.path().display();
            return Err(ArchiveError::Backup(format!(
                "{home} has a store: move it away, or restore to another --home"
            )));
        }
        files::create_secret_folder(home.restoring())?;
        Ok(Self { home, names, _lock: lock })
    }

    fn staged(&self, name: &Path) -> PathBuf {
        self.home.path().join(folder_of(name)).join(STAGING).join(name.file_name().unwrap_or_default())
    }

    /// Half a store, from an earlier try, stays marked as that.
    fn give_up(&self) {
        if !RocksStore::exists(&self.home.store()) {
            self.clear();
        }
    }

    fn clear(&self) {
        self.names.iter().for_each(|name| _ = fs::remove_dir_all(folder_of(&self.staged(name))));
        fs::remove_dir_all(self.home.restoring()).ok();
    }

    /// The store's staging folder goes last, so that no node starts on half a store.
    fn finish(self, contents: Contents, is_trusted: bool) -> Result<Contents, ArchiveError> {
        self.place_genesis(&contents, is_trusted).inspect_err(|_| self.give_up())?;
        DATA.iter().try_for_each(|folder| self.set_aside(folder.as_ref()))?;
        for &name in &self.names {
            let target = self.home.path().join(name);
            let is_own = OWN_FILES.iter().any(|own| name == Path::new(own)) && !target.exists();
            if is_own || DATA.iter().any(|folder| name.starts_with(folder)) {
                files::rename(&self.staged(name), &target)?;
            }
        }
        self.clear();
        Ok(contents)
    }

    fn place_genesis(&self, contents: &Contents, is_trusted: bool) -> Result<(), ArchiveError> {
        let staged = Home::new(self.home.path().join(STAGING));
        let config =
            ConfigFile::<Config>::read(if self.home.config().exists() { self.home } else { &staged })?;
        let genesis = self.home.path().join(&config.node.genesis);
        let found =
            read_genesis(&if genesis.exists() { genesis.clone() } else { staged.path().join(GENESIS) })?;
        if found.chain().hash != contents.genesis_hash {
            let (chain, genesis) = (&contents.chain_id, genesis.display());
            return Err(ArchiveError::Backup(format!(
                "the backup is of {chain}, and {genesis} is another chain's"
            )));
        }
        // Settings that the storage could have written must not choose a place outside the home.
        let is_inside = config.node.genesis.components().all(|part| matches!(part, Component::Normal(_)));
        match (genesis.exists(), is_trusted || is_inside || self.home.config().exists()) {
            (true, _) => Ok(()),
            (false, true) => Ok(files::write_atomic(&genesis, found.to_json())?),
            (false, false) => Err(ArchiveError::Backup(format!(
                "the backup's settings have the genesis at {}: put it there first",
                genesis.display()
            ))),
        }
    }

    /// Blocks without their store cannot be run, but they may be newer than the backup's.
    fn set_aside(&self, folder: &Path) -> Result<(), ArchiveError> {
        let stamp = format!(".replaced-{}", std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis());
        for (_, path) in files::tree(self.home.path(), folder)? {
            files::rename(&path, &folder_of(&path).join(&stamp).join(path.file_name().unwrap_or_default()))?;
        }
        Ok(())
    }
}
