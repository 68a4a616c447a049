//! The kinds of file that a key can come back in.

use borsh::{BorshDeserialize, BorshSerialize};
use zeroize::Zeroizing;

use super::{age, openssh, pem};
use crate::keys::Inner;
use crate::{Error, Secret};

/// A kind of key file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Form {
    /// As [`Secret::to_file`] writes it, which is PKCS#8 wherever that has a place for the key.
    Usual,
    /// OpenSSH's own, for an Ed25519 key with its seed. `ssh` reads the other kinds as PKCS#8.
    OpenSsh,
    /// An identity of `age`, for an X25519 key.
    Age,
    /// A line of hex, for a secp256k1 or AES key.
    Hex,
}

impl Form {
    /// That of a file which [`Secret::from_file`] reads.
    pub fn of_file(file: &[u8]) -> Self {
        match pem::text(file) {
            text if text.contains("BEGIN OPENSSH PRIVATE KEY") => Self::OpenSsh,
            text if age::secret(text).is_some() => Self::Age,
            _ => Self::Usual,
        }
    }
}

impl Secret {
    /// A file's contents in `form`.
    pub fn to_file_as(&self, form: Form) -> Result<Zeroizing<Vec<u8>>, Error> {
        let text = match (form, &self.0) {
            (Form::Usual, _) | (Form::Hex, Inner::Aes128(_) | Inner::Aes256(_)) => return self.to_file(),
            (Form::OpenSsh, Inner::Ed25519(_, Some(seed))) => openssh::write(seed),
            (Form::Age, Inner::X25519(key)) if curve25519_dalek::scalar::clamp_integer(*key) == *key => {
                age::identity(key)
            }
            (Form::Hex, Inner::Secp256k1(_)) => {
                Zeroizing::new([&Zeroizing::new(hex::encode(self.material())), "\n"].concat())
            }
            _ => {
                return Err(Error::Unable {
                    kind: self.kind(),
                    action: "be written in that form, or lacks its seed",
                });
            }
        };
        Ok(Zeroizing::new(text.as_bytes().to_vec()))
    }
}
