//! A repository's key. Objects are sealed with XChaCha20-Poly1305 under their own names, and pieces are named by a
//! keyed hash, so the storage can neither read, swap nor recognise them.

use age::{DecryptError, scrypt};
use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use serde::{Deserialize, Serialize};
use tamandua_primitives::{Hash, Hasher};
use zeroize::Zeroizing;

use crate::Error;

const FORMAT: u32 = 1;
const WORK_FACTOR: u8 = 18;
/// A header chooses its own work factor, and 2²⁰ already takes 1 GiB.
const MAX_WORK_FACTOR: u8 = 20;
const NONCE_BYTES: usize = 24;
const TAG_BYTES: usize = 16;

/// `repository.json`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Header {
    format: u32,
    /// The key as an `age` file, in hex.
    key: Option<String>,
}

/// One key for the cipher, and then one for the names.
pub(crate) struct Seal(Option<Zeroizing<[[u8; 32]; 2]>>);

impl Header {
    pub(crate) const MAX_BYTES: usize = 4096;

    pub(crate) fn read(bytes: &[u8]) -> Result<Self, Error> {
        let header = serde_json::from_slice::<Self>(bytes).ok().filter(|header| header.format == FORMAT);
        header.ok_or_else(unreadable)
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("it has a JSON form")
    }

    pub(crate) fn unlock(&self, passphrase: Option<&str>) -> Result<Seal, Error> {
        let (key, passphrase) = match (&self.key, passphrase) {
            (None, None) => return Ok(Seal(None)),
            (Some(key), Some(passphrase)) => (hex::decode(key).map_err(|_| unreadable())?, passphrase),
            (Some(_), None) => {
                return Err(Error::Input("these backups are encrypted: give their passphrase".into()));
            }
            (None, Some(_)) => {
                return Err(Error::Input("the backups there were made with --no-passphrase".into()));
            }
        };
        let mut identity = scrypt::Identity::new(passphrase.into());
        identity.set_max_work_factor(MAX_WORK_FACTOR);
        let plain = match age::decrypt(&identity, &key) {
            Err(DecryptError::DecryptionFailed) => return Err(Error::WrongPassphrase),
            plain => Zeroizing::new(plain.map_err(|_| unreadable())?),
        };
        let (&[cipher, names], []) = plain.as_chunks() else { return Err(unreadable()) };
        Ok(Seal(Some(Zeroizing::new([cipher, names]))))
    }
}

fn unreadable() -> Error {
    Error::Input("its repository.json is damaged, or needs a newer Tamandua".into())
}

fn fill(bytes: &mut [u8]) -> Result<(), Error> {
    getrandom::fill(bytes).map_err(|error| Error::Storage(error.to_string()))
}

impl Seal {
    pub(crate) fn generate(passphrase: Option<&str>) -> Result<(Self, Header), Error> {
        let Some(passphrase) = passphrase else {
            return Ok((Self(None), Header { format: FORMAT, key: None }));
        };
        if passphrase.is_empty() {
            return Err(Error::Input("the passphrase is empty".into()));
        }
        let (mut keys, mut recipient) =
            (Zeroizing::new([[0; 32]; 2]), scrypt::Recipient::new(passphrase.into()));
        fill(keys.as_flattened_mut())?;
        recipient.set_work_factor(WORK_FACTOR);
        let sealed = age::encrypt(&recipient, keys.as_flattened()).expect("encrypting to memory cannot fail");
        Ok((Self(Some(keys)), Header { format: FORMAT, key: Some(hex::encode(sealed)) }))
    }

    pub(crate) fn is_secret(&self) -> bool {
        self.0.is_some()
    }

    /// What sealing adds to a length.
    pub(crate) fn overhead(&self) -> usize {
        if self.is_secret() { NONCE_BYTES + TAG_BYTES } else { 0 }
    }

    pub(crate) fn hash(&self, piece: &[u8]) -> Hash {
        Hasher::new("tamandua/backup/piece")
            .bytes(self.0.as_ref().map_or(&[0; 32], |keys| &keys[1]))
            .bytes(piece)
            .finish()
    }

    pub(crate) fn close(&self, name: &str, plain: &[u8]) -> Result<Vec<u8>, Error> {
        let (Some(cipher), mut nonce) = (self.cipher(), [0; NONCE_BYTES]) else { return Ok(plain.to_vec()) };
        fill(&mut nonce)?;
        let sealed = cipher.encrypt(&nonce.into(), Payload { msg: plain, aad: name.as_bytes() });
        Ok([&nonce[..], &sealed.expect("an object is far below the cipher's limit")].concat())
    }

    pub(crate) fn open(&self, name: &str, sealed: Vec<u8>) -> Option<Zeroizing<Vec<u8>>> {
        let Some(cipher) = self.cipher() else { return Some(sealed.into()) };
        let (&nonce, msg) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        cipher.decrypt(&nonce.into(), Payload { msg, aad: name.as_bytes() }).ok().map(Into::into)
    }

    fn cipher(&self) -> Option<XChaCha20Poly1305> {
        self.0.as_ref().map(|keys| XChaCha20Poly1305::new((&keys[0]).into()))
    }
}
