//! Keys that are only their bytes, raw or in hex. Nothing in such a file says what it is.

use zeroize::Zeroizing;

use super::{KeyFileError, SECP256K1, parts, pem};
use crate::{Kind, Secret};

const TEXT: KeyFileError = KeyFileError::Unsupported(
    "it is text, such as a password, and a backup would publish a test for guessing it; if it really is the key, give --allow-text",
);

/// The file's bytes if they are hex digits, with or without `0x`, spaces and colons.
pub(super) fn from_hex(file: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
    let text = pem::text(file);
    let mut digits = Zeroizing::new(String::with_capacity(text.len()));
    digits.extend(text.strip_prefix("0x").unwrap_or(text).split([' ', ':']));
    hex::decode(&*digits).ok().filter(|bytes| !bytes.is_empty()).map(Zeroizing::new)
}

impl Secret {
    /// Reads an AES or secp256k1 key, raw or in hex. Raw bytes that are printable text are refused, unless `allows_text`.
    pub fn from_bare_file(file: &[u8], kind: Kind, allows_text: bool) -> Result<Self, KeyFileError> {
        let length = if kind == Kind::Aes128 { 16 } else { 32 };
        let is_text = str::from_utf8(file)
            .is_ok_and(|text| text.chars().all(|c| !c.is_control() || c.is_ascii_whitespace()));
        let key = match from_hex(file).filter(|bytes| bytes.len() == length) {
            None if file.len() == length && is_text && !allows_text => return Err(TEXT),
            key => key.unwrap_or_else(|| Zeroizing::new(file.into())),
        };
        let wrong = || KeyFileError::Unrecognised("a key of that kind's length, raw or in hex");
        match kind {
            Kind::Aes128 => key[..].try_into().map(Self::aes128).map_err(|_| wrong()),
            Kind::Aes256 => key[..].try_into().map(Self::aes256).map_err(|_| wrong()),
            Kind::Secp256k1 if key.len() == length => parts::scalar(SECP256K1, &key),
            _ => Err(wrong()),
        }
    }
}

/// Only AES-128 has its length to itself.
pub(super) fn guess(file: &[u8]) -> Option<Result<Secret, KeyFileError>> {
    let length = from_hex(file).filter(|_| file.len() != 16).map_or(file.len(), |bytes| bytes.len());
    Some(match length {
        16 => Secret::from_bare_file(file, Kind::Aes128, false),
        24 => {
            Err(KeyFileError::Unsupported("it has the length of an AES-192 key, which cannot be backed up"))
        }
        32 => Err(KeyFileError::Unsupported(
            "it could be an AES-256 key or a secp256k1 key, such as Ethereum's: give --kind aes256 or --kind secp256k1",
        )),
        _ => return None,
    })
}
