//! What a store holds, and whether all of it is true.

use std::{path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};
use tamandua_ledger::{Genesis, Ledger};
use tamandua_primitives::Hash;
use tamandua_replica::node::{ConfigFile, Home, Image, read_genesis};
use tamandua_replica::store::{RocksStore, Store};
use tamandua_replica::{Role, inspect};

use crate::history::History;
use crate::{ArchiveError, Config};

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

pub(super) fn open(
    store: Arc<dyn Store>,
    genesis: &Genesis,
) -> Result<(Ledger, History, Contents), ArchiveError> {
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

pub(super) fn genesis_path(home: &Home) -> Result<PathBuf, ArchiveError> {
    Ok(home.path().join(ConfigFile::<Config>::read(home)?.node.genesis))
}

pub(super) fn store_of(image: &Image) -> Result<Arc<dyn Store>, ArchiveError> {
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
