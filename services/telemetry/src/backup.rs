//! A tenant's secrets and its roster, in one `age` file under a passphrase.
//!
//! The roster goes along, because an issuer restored without it would serve everyone who was revoked.
//!
//! ```text
//! plain text = 0x01 ‖ genesis hash ‖ name ‖ the three secrets ‖ (client, standing)…      in Borsh
//! ```

use std::path::Path;

use age::{DecryptError, scrypt};
use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::Chain;
use tamandua_ledger::modules::Label;
use tamandua_os::files;
use tamandua_primitives::{Hash, codec};
use tamandua_store::RocksStore;
use zeroize::{Zeroize, Zeroizing};

use crate::folder::{open_store, read_store};
use crate::issuer::roster::{self, Standing};
use crate::{Error, Folder, secrets};

const FORMAT: u8 = 1;
const MAX_FILE_BYTES: usize = 1 << 30;
const WORK_FACTOR: u8 = 18;
/// A file chooses its own work factor, and 2²⁰ already takes 1 GiB.
const MAX_WORK_FACTOR: u8 = 20;

/// All that an issuer needs to serve one tenant.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct Backup {
    chain: Hash,
    name: Label,
    secrets: [String; 3],
    roster: Vec<(String, Standing)>,
}

impl Backup {
    /// Gathers it from `folder` and the issuer's `store`. The issuer may be running.
    pub fn gather(folder: &Folder, store: &Path, chain: &Chain, name: &Label) -> Result<Self, Error> {
        folder.seed(name)?;
        let mut backup =
            Self { chain: chain.hash, name: name.clone(), secrets: Default::default(), roster: Vec::new() };
        for (secret, file) in backup.secrets.iter_mut().zip(secrets::ALL) {
            secret.push_str(&folder.secret(name, file)?);
        }
        if RocksStore::exists(store) {
            backup.roster = roster::list(&read_store(store)?, name)?;
        }
        Ok(backup)
    }

    /// The tenant.
    pub fn name(&self) -> &Label {
        &self.name
    }

    /// How many clients are enrolled or revoked.
    pub fn clients(&self) -> usize {
        self.roster.len()
    }

    /// Writes it to a file that does not exist yet.
    pub fn save(&self, path: &Path, passphrase: &str) -> Result<(), Error> {
        if passphrase.is_empty() {
            return Err(Error::EmptyPassphrase);
        }
        let mut recipient = scrypt::Recipient::new(passphrase.into());
        recipient.set_work_factor(WORK_FACTOR);
        let sealed = age::encrypt(&recipient, &Zeroizing::new(codec::encode(&(FORMAT, self))));
        Ok(files::create_secret(path, sealed.expect("encrypting to memory cannot fail"))?)
    }

    /// Reads what [`save`](Self::save) wrote for `chain`, or for any.
    pub fn load(path: &Path, passphrase: &str, chain: Option<&Chain>) -> Result<Self, Error> {
        let mut identity = scrypt::Identity::new(passphrase.into());
        identity.set_max_work_factor(MAX_WORK_FACTOR);
        let plain = match age::decrypt(&identity, &files::read_limited(path, MAX_FILE_BYTES)?) {
            Err(DecryptError::DecryptionFailed) => return Err(Error::WrongPassphrase),
            plain => Zeroizing::new(plain.map_err(|_| Error::unusable(path, "it is not a whole backup"))?),
        };
        match codec::decode::<(u8, Self)>(&plain, MAX_FILE_BYTES) {
            Ok((FORMAT, backup)) if chain.is_none_or(|chain| backup.chain == chain.hash) => Ok(backup),
            Ok((FORMAT, _)) => {
                Err(Error::unusable(path, "it is of a tenant on another chain; see --successor"))
            }
            _ => Err(Error::unusable(
                path,
                "it is not a tenant's backup of format 1; it may need a newer Tamandua",
            )),
        }
    }

    /// Puts it into `folder` and the issuer's `store`, which must not be in use. It replaces no secret, and
    /// no later change to a client's standing.
    pub fn restore(&self, folder: &Folder, store: &Path) -> Result<(), Error> {
        let master = folder.secret(&self.name, secrets::MASTER)?;
        if !master.is_empty()
            && !bool::from(subtle::ConstantTimeEq::ct_eq(master.as_bytes(), self.secrets[0].as_bytes()))
        {
            let path = folder.secrets_path(&self.name).join(secrets::MASTER);
            return Err(Error::unusable(path, "it holds another secret; move it away first"));
        }
        // The roster comes first: an issuer serves a tenant as soon as its secret is there.
        roster::merge(&open_store(store)?, &self.name, &self.roster)?;
        for (secret, file) in self.secrets.iter().zip(secrets::ALL) {
            if !secret.is_empty() && folder.secret(&self.name, file)?.is_empty() {
                files::write_secret(
                    folder.secrets_path(&self.name).join(file),
                    Zeroizing::new([secret, "\n"].concat()),
                )?;
            }
        }
        Ok(())
    }
}

impl Drop for Backup {
    fn drop(&mut self) {
        self.secrets.zeroize();
    }
}
