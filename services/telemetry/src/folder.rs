//! Where a home keeps all its telemetry for one chain.
//!
//! ```text
//! HOME/telemetry/CHAIN/  issuer.toml, collector.toml, relay.toml
//!                        issuer/, collector/            their stores
//!                        tenants/NAME/master.key        the issuer serves each tenant that has this
//!                                     collector.token   and the collector each that has this
//!                                     backend.token
//!                        clients/NAME/                  this home's tokens and queue, as a client
//! ```
//!
//! A store has its format, one byte, under the key `'f'`. Its other rows are described where they are written.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tamandua_ledger::Chain;
use tamandua_ledger::modules::Label;
use tamandua_os::files::FileError;
use tamandua_store::{Batch, RocksStore, Store};

use crate::{Config, Error, Role};

const FORMAT: u8 = 1;
const FORMAT_KEY: &[u8] = b"f";
const CACHE_BYTES: usize = 32 << 20;

/// One chain's folder. A chain that is reset gets another.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// The folder for `chain` in the Tamandua home `home`.
    pub fn new(home: &Path, chain: &Chain) -> Self {
        Self(home.join("telemetry").join(hex::encode(&chain.hash.0[..8])))
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A service's own configuration file.
    pub fn config_path(&self, role: Role) -> PathBuf {
        self.0.join(format!("{}.toml", role.name()))
    }

    /// The configuration file of the home's own relay.
    pub fn relay_path(&self) -> PathBuf {
        self.0.join("relay.toml")
    }

    /// The folder of a service's store, by its configuration if it has one.
    pub fn store_path(&self, role: Role, config: Option<&Config>) -> PathBuf {
        self.0.join(config.and_then(|config| config.store.as_deref()).unwrap_or(Path::new(role.name())))
    }

    /// The folder of a tenant's secrets.
    pub fn secrets_path(&self, name: &Label) -> PathBuf {
        self.0.join("tenants").join(name.as_str())
    }

    /// Where this home's reporters keep their folders.
    pub fn clients_path(&self) -> PathBuf {
        self.0.join("clients")
    }

    /// The tenants that this home has been a client of.
    pub fn clients(&self) -> Vec<Label> {
        labels(&self.clients_path())
    }

    /// The tenants that have the secret which `role` needs.
    pub(crate) fn tenants(&self, role: Role) -> Vec<Label> {
        labels(&self.0.join("tenants")).into_iter().filter(|name| self.has_secret(name, role)).collect()
    }
}

fn labels(dir: &Path) -> Vec<Label> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut labels: Vec<Label> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    labels.sort();
    labels
}

/// Opens a service's store, which only its owner may read, or creates it.
pub(crate) fn open_store(path: &Path) -> Result<RocksStore, Error> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.map_err(|cause| FileError::new("create the folder", path, cause))?;
    let store = RocksStore::open(path, CACHE_BYTES)?;
    if !has_format(&store, path)? {
        let mut batch = Batch::default();
        batch.put(FORMAT_KEY, [FORMAT]);
        store.write(batch)?;
    }
    Ok(store)
}

/// Opens a service's store as it is now. The service may be running.
pub(crate) fn read_store(path: &Path) -> Result<RocksStore, Error> {
    let store = RocksStore::open_read_only(path)?;
    has_format(&store, path).map(|_| store)
}

/// Refuses a store of another format. A new one has none yet.
fn has_format(store: &RocksStore, path: &Path) -> Result<bool, Error> {
    match store.get(FORMAT_KEY)?.as_deref().and_then(<[u8]>::first) {
        Some(&format) if format != FORMAT => Err(Error::other_format(path, format)),
        format => Ok(format.is_some()),
    }
}
