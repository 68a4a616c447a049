//! One key's file.
//!
//! ```json
//! { "version": 1, "public_key": "<hex>", "secret": { "kind": "plain", "seed": "<hex>" } }
//! { "version": 1, "public_key": "<hex>", "secret": { "kind": "age-scrypt", "armored": "-----BEGIN AGE…" } }
//! ```
//!
//! The armored text is a standard `age` file of the 32-byte seed, so `age --decrypt` opens it too. A key that was
//! recovered from escrow has no seed: its kinds are `plain-scalar` and `age-scrypt-scalar`, and hold its scalar.

use std::path::Path;

use age::{DecryptError, scrypt};
use serde::{Deserialize, Serialize};
use tamandua_primitives::{PublicKey, SigningKey};
use zeroize::{Zeroize, Zeroizing};

use super::{KeyInfo, KeystoreError};
use tamandua_os::files;

/// A file chooses its own work factor, and 2²⁰ already takes 1 GiB.
pub(super) const MAX_WORK_FACTOR: u8 = 20;

const VERSION: u64 = 1;
const MAX_FILE_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub(super) struct KeyFile {
    version: u64,
    public_key: PublicKey,
    secret: Secret,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum Secret {
    Plain {
        seed: String,
    },
    AgeScrypt {
        armored: String,
    },
    PlainScalar {
        scalar: String,
    },
    AgeScryptScalar {
        armored: String,
    },
    #[serde(other)]
    Unknown,
}

impl Drop for Secret {
    fn drop(&mut self) {
        if let Self::Plain { seed: text } | Self::PlainScalar { scalar: text } = self {
            text.zeroize();
        }
    }
}

impl KeyFile {
    pub(super) fn seal(
        key: &SigningKey,
        passphrase: Option<&str>,
        work_factor: u8,
    ) -> Result<Self, KeystoreError> {
        let (has_seed, bytes) = key.seed().map_or_else(|| (false, key.scalar()), |seed| (true, seed));
        let secret = match passphrase {
            None if has_seed => Secret::Plain { seed: hex::encode(bytes.as_slice()) },
            None => Secret::PlainScalar { scalar: hex::encode(bytes.as_slice()) },
            Some("") => return Err(KeystoreError::EmptyPassphrase),
            Some(passphrase) => {
                let mut recipient = scrypt::Recipient::new(passphrase.into());
                recipient.set_work_factor(work_factor);
                let armored = age::encrypt_and_armor(&recipient, bytes.as_slice());
                let armored = armored.expect("encrypting to memory cannot fail");
                if has_seed { Secret::AgeScrypt { armored } } else { Secret::AgeScryptScalar { armored } }
            }
        };
        Ok(Self { version: VERSION, public_key: key.public_key(), secret })
    }

    pub(super) fn encode(&self) -> Zeroizing<Vec<u8>> {
        let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_FILE_BYTES));
        serde_json::to_writer_pretty(&mut *bytes, self).expect("writing to memory cannot fail");
        bytes.push(b'\n');
        bytes
    }

    pub(super) fn read(path: &Path) -> Result<Self, KeystoreError> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }

        let bytes = Zeroizing::new(files::read_limited(path, MAX_FILE_BYTES)?);
        // serde's own message may quote the secret.
        let malformed = |error: serde_json::Error| {
            damaged(path, format!("it stops being a key file at line {}", error.line()))
        };
        match serde_json::from_slice::<Versioned>(&bytes).map_err(malformed)?.version {
            VERSION => serde_json::from_slice(&bytes).map_err(malformed),
            0 => Err(damaged(path, "there is no version 0")),
            _ => Err(KeystoreError::Newer(path.to_owned())),
        }
    }

    pub(super) fn info(&self, name: &str) -> KeyInfo {
        let encrypted = !matches!(self.secret, Secret::Plain { .. } | Secret::PlainScalar { .. });
        KeyInfo { name: name.to_owned(), public_key: self.public_key, encrypted }
    }

    pub(super) fn open(
        &self,
        name: &str,
        path: &Path,
        passphrase: Option<&str>,
    ) -> Result<SigningKey, KeystoreError> {
        let bytes = Zeroizing::new(match &self.secret {
            Secret::Plain { seed } => hex::decode(seed).map_err(|_| damaged(path, "its seed is not hex"))?,
            Secret::PlainScalar { scalar } => {
                hex::decode(scalar).map_err(|_| damaged(path, "its scalar is not hex"))?
            }
            Secret::AgeScrypt { armored } | Secret::AgeScryptScalar { armored } => {
                let passphrase =
                    passphrase.ok_or_else(|| KeystoreError::PassphraseNeeded(name.to_owned()))?;
                decrypt(armored, passphrase, name, path)?
            }
            Secret::Unknown => return Err(KeystoreError::Newer(path.to_owned())),
        });
        let key = |bytes| match self.secret {
            Secret::PlainScalar { .. } | Secret::AgeScryptScalar { .. } => SigningKey::from_scalar(bytes),
            _ => Some(SigningKey::from_seed(bytes)),
        };
        (bytes.as_slice().try_into().ok().and_then(key))
            .filter(|key| key.public_key() == self.public_key)
            .ok_or_else(|| damaged(path, "its secret does not match its public key"))
    }
}

fn decrypt(armored: &str, passphrase: &str, name: &str, path: &Path) -> Result<Vec<u8>, KeystoreError> {
    let mut identity = scrypt::Identity::new(passphrase.into());
    identity.set_max_work_factor(MAX_WORK_FACTOR);
    age::decrypt(&identity, armored.as_bytes()).map_err(|error| match error {
        DecryptError::DecryptionFailed => KeystoreError::WrongPassphrase(name.to_owned()),
        DecryptError::ExcessiveWork { required, .. } => {
            damaged(path, format!("its work factor of {required} is over the limit of {MAX_WORK_FACTOR}"))
        }
        _ => damaged(path, "its encrypted secret is malformed"),
    })
}

fn damaged(path: &Path, reason: impl Into<String>) -> KeystoreError {
    KeystoreError::Damaged { path: path.to_owned(), reason: reason.into() }
}
