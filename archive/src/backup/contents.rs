//! What a store holds, and whether all of it is true.

use std::{fs, path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};
use tamandua_ledger::{Genesis, Ledger};
use tamandua_node::{ConfigFile, Home, Image, link_tree, read_genesis};
use tamandua_os::files::FileError;
use tamandua_primitives::Hash;
use tamandua_replica::{Role, inspect};
use tamandua_store::{RocksStore, Store};

use crate::history::{History, needs_migration};
use crate::{ArchiveError, Config, Options, SCALARS, flat};

const MIGRATION_CACHE_BYTES: usize = 128 << 20;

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

pub(crate) fn open(
    store: Arc<dyn Store>,
    genesis: &Genesis,
) -> Result<(Ledger, History, Contents), ArchiveError> {
    let ledger = inspect(&*store, genesis, Role::Archive)?.ok_or(ArchiveError::NoState)?;
    let history = History::new(store, genesis.chain().params.bucket_size(), Options::in_memory(0));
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

pub(crate) fn genesis_path(home: &Home) -> Result<PathBuf, ArchiveError> {
    Ok(home.path().join(ConfigFile::<Config>::read(home)?.node.genesis))
}

pub(crate) fn store_of(image: &Image) -> Result<Arc<dyn Store>, ArchiveError> {
    let path = image.home().store();
    if RocksStore::exists(&path) {
        Ok(Arc::new(RocksStore::open_read_only(path)?))
    } else {
        Err(ArchiveError::NoState)
    }
}

/// [`verify_store`] for the archive in `home`. A store of format 1 is left as it is: a copy is migrated and checked.
pub fn verify(home: &Home) -> Result<Contents, ArchiveError> {
    let genesis = read_genesis(&genesis_path(home)?)?;
    let image = Image::take(home)?;
    let store = store_of(&image)?;
    if !needs_migration(&*store)? {
        return verify_store(store, &genesis);
    }
    // On the store's own disk, where its tables can be linked.
    let copy = Home::new(home.store().join(".verifying"));
    fs::remove_dir_all(copy.path()).ok();
    let result = migrated(image.home(), &copy, &genesis).and_then(|store| verify_store(store, &genesis));
    fs::remove_dir_all(copy.path()).ok();
    result
}

fn migrated(source: &Home, copy: &Home, genesis: &Genesis) -> Result<Arc<dyn Store>, ArchiveError> {
    link_tree(&source.store(), &copy.store())
        .map_err(|cause| FileError::new("create", copy.store(), cause))?;
    let store = Arc::new(RocksStore::open(copy.store(), MIGRATION_CACHE_BYTES)?);
    let ledger = inspect(&*store, genesis, Role::Archive)?.ok_or(ArchiveError::NoState)?;
    let options =
        Options { scalars: Arc::new(flat::open(&copy.path().join(SCALARS))?), ..Options::in_memory(0) };
    History::new(store.clone(), genesis.chain().params.bucket_size(), options).open(&ledger)?;
    Ok(store)
}
