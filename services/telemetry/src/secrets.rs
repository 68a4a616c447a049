//! A tenant's three secrets: files of one line, which only their owner may read.
//!
//! `master.key` is the seed of all the tenant's keys. The other two are bearer tokens, whose random
//! parts can be replaced. The collector's starts with the hash of the master public key and a dot.

use std::io::ErrorKind;

use tamandua_client::modules::telemetry::Profile;
use tamandua_credentials::attribute::{MasterSecret, Scheme};
use tamandua_ledger::blob_hash;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::{Action, Founding, Settings};
use tamandua_oblivious::Gateway;
use tamandua_os::files;
use tamandua_primitives::Hash;
use zeroize::Zeroizing;

use crate::{Error, Folder, Role};

pub(crate) const MASTER: &str = "master.key";
pub(crate) const COLLECTOR_TOKEN: &str = "collector.token";
pub(crate) const BACKEND_TOKEN: &str = "backend.token";
pub(crate) const ALL: [&str; 3] = [MASTER, COLLECTOR_TOKEN, BACKEND_TOKEN];

const SEED_PREFIX: &str = "tamandua-telemetry-1:";
const MAX_FILE_BYTES: usize = 1024;

impl Folder {
    /// Makes the secrets of a tenant that is not on chain yet, and gives the action that puts it there. Its epochs
    /// are plain 32-bit attributes, or with `is_hashed` are hashed to 256 bits. An earlier try's secrets are kept.
    pub fn found(&self, name: &Label, is_hashed: bool, settings: Settings) -> Result<Action, Error> {
        self.create_secret(name, MASTER, SEED_PREFIX)?;
        self.create_secret(name, BACKEND_TOKEN, "")?;
        let scheme = if is_hashed { Scheme::hashed(256) } else { Scheme::plain(32) };
        let master = MasterSecret::from_seed(scheme.expect("both sizes are allowed"), &*self.seed(name)?);
        let founding = Founding::new(name, &master, settings);
        let prefix = collector_prefix(blob_hash(&founding.master_key));
        if !self.secret(name, COLLECTOR_TOKEN)?.starts_with(&prefix) {
            files::write_secret(self.secrets_path(name).join(COLLECTOR_TOKEN), random_line(&prefix)?)?;
        }
        Ok(Action::Create(name.clone(), founding))
    }

    fn create_secret(&self, name: &Label, file: &str, prefix: &str) -> Result<(), Error> {
        match files::create_secret(self.secrets_path(name).join(file), random_line(prefix)?) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// The collector's token, unless the name on chain has gone to a tenant with another master key.
    pub(crate) fn collector_token(&self, profile: &Profile) -> Result<Zeroizing<String>, Error> {
        let token = self.secret(&profile.name, COLLECTOR_TOKEN)?;
        let is_ours = token.starts_with(&collector_prefix(profile.tenant.master_key));
        is_ours.then_some(token).ok_or_else(|| Error::WrongSecret(profile.name.clone()))
    }

    /// The public key of the tenant's gateway, which follows from its collectors' token.
    pub fn gateway_key(&self, name: &Label) -> Result<[u8; 32], Error> {
        self.gateway(name).map(|gateway| gateway.public_key())
    }

    pub(crate) fn gateway(&self, name: &Label) -> Result<Gateway, Error> {
        match self.secret(name, COLLECTOR_TOKEN)?.as_str() {
            "" => Err(Error::unusable(
                self.secrets_path(name).join(COLLECTOR_TOKEN),
                "it is missing, and the gateway's key follows from it",
            )),
            token => Ok(Gateway::from_seed(&Zeroizing::new(Hash::of("tamandua/telemetry/gateway", token).0))),
        }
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

fn collector_prefix(master_key: Hash) -> String {
    format!("{master_key}.")
}

fn random_line(prefix: &str) -> Result<Zeroizing<String>, Error> {
    let mut secret = Zeroizing::new([0; 32]);
    getrandom::fill(secret.as_mut_slice())?;
    Ok([prefix, &Zeroizing::new(hex::encode(secret.as_slice())), "\n"].concat().into())
}
