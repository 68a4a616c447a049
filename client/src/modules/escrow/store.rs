//! A receiver's own keys on disk.
//!
//! `NAME.pem` holds the public key and then the private one, so one write stores both and `openssl` reads
//! either. The private key is PKCS#8, encrypted if there is a passphrase.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tamandua_ledger::modules::Label;
use tamandua_os::files;
use tamandua_verenc::{KeyFileError, PublicKey, Secret};
use zeroize::Zeroizing;

use super::{EscrowError, entropy};

/// The keys that open backups. They belong to no one chain.
#[derive(Clone, Debug)]
pub struct ReceiverKeys(PathBuf);

impl ReceiverKeys {
    /// Those of the wallet in `dir`, which need no connection.
    pub fn of_wallet(dir: &Path) -> Self {
        Self(dir.join("receivers"))
    }

    /// The file of a key. Nothing else can open what was sealed to it, so it is worth a copy.
    pub fn path(&self, name: &Label) -> PathBuf {
        self.0.join(format!("{name}.pem"))
    }

    /// Stores `key`, encrypted if there is a passphrase. An existing key is never replaced.
    pub fn add(
        &self,
        name: &Label,
        key: &Secret,
        passphrase: Option<&str>,
    ) -> Result<PublicKey, EscrowError> {
        let public = key.public_key()?;
        public.check_receiver()?;
        let private = match passphrase {
            None => key.to_file()?,
            Some("") => return Err(EscrowError::EmptyPassphrase),
            Some(passphrase) => key.to_encrypted_file(passphrase, &*entropy()?)?,
        };
        let file = Zeroizing::new([public.to_pem().as_bytes(), &private].concat());
        files::create_secret(self.path(name), &file).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => EscrowError::KeyExists(name.clone()),
            _ => error.into(),
        })?;
        Ok(public)
    }

    /// A key's public half, which takes no passphrase, or `None` if there is no such key.
    pub fn public_key(&self, name: &Label) -> Result<Option<PublicKey>, EscrowError> {
        match self.read(name, PublicKey::from_file) {
            Err(EscrowError::NoSuchKey(_)) => Ok(None),
            other => other.map(Some),
        }
    }

    /// The secret key. A key that is not encrypted ignores `passphrase`.
    pub fn unlock(&self, name: &Label, passphrase: Option<&str>) -> Result<Secret, EscrowError> {
        self.read(name, |file| {
            let (key, public) = (Secret::from_file(file, passphrase)?, PublicKey::from_file(file)?);
            (key.public_key()? == public)
                .then_some(key)
                .ok_or(KeyFileError::Damaged("its two keys do not match"))
        })
    }

    fn read<T>(
        &self,
        name: &Label,
        parse: impl FnOnce(&[u8]) -> Result<T, KeyFileError>,
    ) -> Result<T, EscrowError> {
        let path = self.path(name);
        let file =
            files::read_limited(&path, Secret::MAX_FILE_BYTES).map_err(|error| match error.kind() {
                ErrorKind::NotFound => EscrowError::NoSuchKey(name.clone()),
                _ => error.into(),
            })?;
        parse(&Zeroizing::new(file)).map_err(|cause| EscrowError::KeyFile { path, cause })
    }
}
