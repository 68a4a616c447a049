//! The files of a split key, as PEM around `01 ‖ encoding`.

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;
use zeroize::Zeroizing;

use super::{KeyFileError, pem};
use crate::{Partial, Quorum, Secret, Share};

const VERSION: u8 = 1;
const QUORUM: &str = "TAMANDUA QUORUM";
const SHARE: &str = "TAMANDUA KEY SHARE";
const PARTIAL: &str = "TAMANDUA PARTIAL DECRYPTION";

fn write(label: &str, value: &impl BorshSerialize) -> Zeroizing<String> {
    pem::encode(label, &Zeroizing::new(codec::encode(&(VERSION, value))))
}

fn read<T: BorshDeserialize>(file: &[u8], label: &str, what: &'static str) -> Result<T, KeyFileError> {
    let block = pem::find(file, |found| found == label)?.ok_or(KeyFileError::Unrecognised(what))?;
    let [VERSION, rest @ ..] = &block.bytes[..] else {
        return Err(KeyFileError::Unsupported("its version is unknown; a newer Tamandua may read it"));
    };
    Ok(codec::decode(rest, Secret::MAX_FILE_BYTES).map_err(crate::Error::from)?)
}

impl Quorum {
    /// Its file, which also serves as the receiver's public key.
    pub fn to_pem(&self) -> String {
        self.public_key().to_pem() + &write(QUORUM, self)
    }

    /// Reads what [`to_pem`](Self::to_pem) wrote.
    pub fn from_pem(file: &[u8]) -> Result<Self, KeyFileError> {
        read(file, QUORUM, "the public file of a split key")
    }
}

impl Share {
    /// Its file, which is not encrypted. It ends with the quorum's, so that losing that one loses nothing.
    pub fn to_pem(&self) -> Zeroizing<String> {
        Zeroizing::new([&write(SHARE, self), self.quorum().to_pem().as_str()].concat())
    }

    /// Reads what [`to_pem`](Self::to_pem) wrote.
    pub fn from_pem(file: &[u8]) -> Result<Self, KeyFileError> {
        read(file, SHARE, "a share of a split key")
    }
}

impl Partial {
    /// Its file.
    pub fn to_pem(&self) -> Zeroizing<String> {
        write(PARTIAL, self)
    }

    /// Reads what [`to_pem`](Self::to_pem) wrote.
    pub fn from_pem(file: &[u8]) -> Result<Self, KeyFileError> {
        read(file, PARTIAL, "a partial decryption")
    }
}
