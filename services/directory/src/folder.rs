//! A service's files. The folder is its owner's alone, since the store has every username.
//!
//! ```text
//! directory.toml
//! update.token, replica.token, lookup.token
//! replicas/NAME.token                     one replica's own
//! mirror.passphrase
//! secrets/persistent, secrets/period-N    what the VRF keys and salts are derived from
//! store/                                  RocksDB
//! ```

use std::fs::{self, DirBuilder, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tamandua_ledger::modules::Label;
use tamandua_os::files::{self, FileError};
use tamandua_primitives::Hash;
use tamandua_store::{RocksStore, Store};
use zeroize::Zeroizing;

use crate::{Config, ServiceError};

const CACHE_BYTES: usize = 128 << 20;
const REPLICAS: &str = "replicas";
const MAX_CONFIG_BYTES: usize = 1 << 20;
const MAX_TOKEN_BYTES: usize = 1024;

/// What a token lets its bearer do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// Change any account.
    Update,
    /// Copy the whole directory, with its secrets.
    Replica,
    /// Look up, where [`Lookups::token`](crate::Lookups::token) is set.
    Lookup,
}

impl TokenKind {
    pub(crate) const ALL: [Self; 3] = [Self::Update, Self::Replica, Self::Lookup];
}

/// Where an operator or a replica keeps one directory.
#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    store: Option<Arc<dyn Store>>,
}

impl Folder {
    /// The folder at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), store: None }
    }

    /// Where a Tamandua home keeps the directory `name` of the chain with this genesis hash, as its operator.
    pub fn of_operator(home: &Path, chain: Hash, name: &Label) -> Self {
        Self::new(home.join("directories").join(format!("{name}-{}", hex::encode(&chain.0[..4]))))
    }

    /// Where it keeps a replica.
    pub fn of_replica(home: &Path, chain: Hash, name: &Label) -> Self {
        Self::of_operator(home, chain, name).beside("-replica")
    }

    /// Uses `store` instead of RocksDB.
    pub fn with_store(self, store: Arc<dyn Store>) -> Self {
        Self { store: Some(store), ..self }
    }

    /// Its path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path of its settings.
    pub fn config_path(&self) -> PathBuf {
        self.path.join("directory.toml")
    }

    /// Reads its settings.
    pub fn config(&self) -> Result<Config, ServiceError> {
        let path = self.config_path();
        match files::read_text(&path, MAX_CONFIG_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(ServiceError::Missing(self.path.clone()))
            }
            text => Config::parse(&text?).map_err(|reason| ServiceError::Config { path, reason }),
        }
    }

    /// Writes its settings, and makes the folder if it is new.
    pub fn set_config(&self, config: &Config) -> Result<(), ServiceError> {
        let path = self.config_path();
        let text = toml::to_string(config)
            .map_err(|error| ServiceError::Config { path, reason: error.to_string() })?;
        Ok(files::write_secret(self.config_path(), text)?)
    }

    /// The path of a token.
    pub fn token_path(&self, kind: TokenKind) -> PathBuf {
        self.path.join(["update.token", "replica.token", "lookup.token"][kind as usize])
    }

    /// Reads a token.
    pub fn token(&self, kind: TokenKind) -> Result<Zeroizing<String>, ServiceError> {
        Ok(files::read_text(self.token_path(kind), MAX_TOKEN_BYTES)?.into())
    }

    /// Makes a token at random, unless there is one.
    pub(crate) fn ensure_token(&self, kind: TokenKind) -> Result<(), ServiceError> {
        ensure_token_at(&self.token_path(kind))
    }

    /// The path of one replica's own token. Deleting the file revokes it at once.
    pub fn replica_token_path(&self, replica: &Label) -> PathBuf {
        self.path.join(format!("{REPLICAS}/{replica}.token"))
    }

    /// Makes that token, unless there is one.
    pub fn admit_replica(&self, replica: &Label) -> Result<(), ServiceError> {
        ensure_token_at(&self.replica_token_path(replica))
    }

    /// Every token that opens the feed now.
    pub(crate) fn feed_tokens(&self) -> impl Iterator<Item = Zeroizing<String>> {
        let own = files::entries(&self.path.join(REPLICAS)).unwrap_or_default().into_iter();
        let paths = own
            .filter(|path| path.extension() == Some("token".as_ref()))
            .chain([self.token_path(TokenKind::Replica)]);
        paths.filter_map(|path| files::read_text(path, MAX_TOKEN_BYTES).ok().map(Zeroizing::new))
    }

    pub(crate) fn beside(&self, suffix: &str) -> Self {
        let mut path = self.path.components().as_path().as_os_str().to_owned();
        path.push(suffix);
        Self::new(path)
    }

    /// Its store.
    pub fn store_path(&self) -> PathBuf {
        self.path.join("store")
    }

    /// Opens the store or creates it, and holds its lock.
    pub(crate) fn open_store(&self) -> Result<Arc<dyn Store>, ServiceError> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.path);
        made.and_then(|()| fs::set_permissions(&self.path, Permissions::from_mode(0o700)))
            .map_err(|cause| FileError::new("create the folder", &self.path, cause))?;
        match &self.store {
            Some(store) => Ok(store.clone()),
            None => Ok(Arc::new(RocksStore::open(self.store_path(), CACHE_BYTES)?)),
        }
    }
}

fn ensure_token_at(path: &Path) -> Result<(), ServiceError> {
    if !path.exists() {
        files::write_secret(path, Zeroizing::new(hex::encode(&random()?[..])).as_bytes())?;
    }
    Ok(())
}

pub(crate) fn random() -> Result<Zeroizing<[u8; 32]>, ServiceError> {
    let mut bytes = Zeroizing::new([0; 32]);
    getrandom::fill(&mut *bytes).map_err(|error| ServiceError::System(error.to_string()))?;
    Ok(bytes)
}
