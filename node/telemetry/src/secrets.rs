//! A tenant's three secrets: files of one line, which only their owner may read.
//!
//! `master.key` is the seed of all the tenant's keys. The other two are bearer tokens, and can be replaced.

use std::io::ErrorKind;

use tamandua_client::files;
use tamandua_credentials::attribute::{MasterSecret, Scheme};
use tamandua_ledger::modules::Label;
use zeroize::Zeroizing;

use crate::{Error, Folder, Role};

pub(crate) const MASTER: &str = "master.key";
pub(crate) const COLLECTOR_TOKEN: &str = "collector.token";
pub(crate) const BACKEND_TOKEN: &str = "backend.token";
pub(crate) const ALL: [&str; 3] = [MASTER, COLLECTOR_TOKEN, BACKEND_TOKEN];

const SEED_PREFIX: &str = "tamandua-telemetry-1:";
const MAX_FILE_BYTES: usize = 1024;

impl Folder {
    /// Makes those of a tenant's secrets that are missing, and gives the master public key for the chain.
    /// Its epochs are plain 32-bit attributes, or with `is_hashed` are hashed to 256 bits.
    pub fn create_secrets(&self, name: &Label, is_hashed: bool) -> Result<Vec<u8>, Error> {
        for file in ALL {
            let mut secret = Zeroizing::new([0; 32]);
            getrandom::fill(secret.as_mut_slice())?;
            let (prefix, digits) = (
                if file == MASTER { SEED_PREFIX } else { "" },
                Zeroizing::new(hex::encode(secret.as_slice())),
            );
            match files::create_secret(
                self.secrets_path(name).join(file),
                Zeroizing::new([prefix, &digits, "\n"].concat()),
            ) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
                _ => {}
            }
        }
        let scheme = if is_hashed { Scheme::hashed(256) } else { Scheme::plain(32) };
        let scheme = scheme.expect("both sizes are allowed");
        Ok(MasterSecret::from_seed(scheme, &*self.seed(name)?).public().to_bytes())
    }

    pub(crate) fn has_secret(&self, name: &Label, role: Role) -> bool {
        self.secrets_path(name).join(if role == Role::Issuer { MASTER } else { COLLECTOR_TOKEN }).exists()
    }

    /// A secret's line. A file that is missing has an empty one, which as a token admits nobody.
    pub(crate) fn secret(&self, name: &Label, file: &str) -> Result<Zeroizing<String>, Error> {
        match files::read_text(self.secrets_path(name).join(file), MAX_FILE_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Zeroizing::default()),
            text => Ok(Zeroizing::new(text?).trim().to_owned().into()),
        }
    }

    pub(crate) fn seed(&self, name: &Label) -> Result<Zeroizing<[u8; 32]>, Error> {
        let (line, mut seed) = (self.secret(name, MASTER)?, Zeroizing::new([0; 32]));
        let decoded = line
            .strip_prefix(SEED_PREFIX)
            .and_then(|digits| hex::decode_to_slice(digits, seed.as_mut_slice()).ok());
        let path = self.secrets_path(name).join(MASTER);
        decoded
            .map(|()| seed)
            .ok_or_else(|| Error::unusable(path, "it is missing, or is not a master secret of format 1"))
    }
}
