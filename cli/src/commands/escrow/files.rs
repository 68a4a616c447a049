//! The files that the commands read and write.

use std::path::Path;

use tamandua_client::modules::escrow::EscrowError;
use tamandua_os::files;
use tamandua_primitives::SigningKey;
use tamandua_verenc::{EscrowFile, KeyFileError, PublicKey, RsaPublicKey, Secret};
use zeroize::Zeroizing;

use crate::failure::{Failure, Result};
use crate::input::passphrase::Passphrase;

/// The longest key that is only its own bytes, and so may start with any.
const RAW_KEY_BYTES: usize = 32;

/// A file's bytes, or its text if it is UTF-16, as PowerShell's redirections write it.
pub(super) fn read(path: &Path, limit: usize) -> Result<Zeroizing<Vec<u8>>> {
    let bytes = Zeroizing::new(files::read_limited(path, limit)?);
    match bytes[..] {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] if bytes.len() > RAW_KEY_BYTES => {
            Ok(Zeroizing::new(files::read_text(path, limit)?.into_bytes()))
        }
        _ => Ok(bytes),
    }
}

pub(super) fn unusable(path: &Path) -> impl Fn(KeyFileError) -> EscrowError {
    |cause| EscrowError::KeyFile { path: path.to_owned(), cause }
}

/// Asks for a passphrase only if `open` needs one.
pub(super) fn unlock(
    passphrase: &Passphrase,
    open: impl Fn(Option<&str>) -> Result<Secret, EscrowError>,
) -> Result<Secret> {
    match open(None) {
        Err(EscrowError::KeyFile { path, cause: KeyFileError::PassphraseNeeded }) => {
            let passphrase = passphrase.read(&format!("Passphrase for {}: ", path.display()))?;
            open(passphrase.as_ref().map(|text| text.as_str())).map_err(|error| match error {
                EscrowError::KeyFile { cause: KeyFileError::PassphraseNeeded, .. } => Failure::usage(
                    format!("{error} at the prompt, in TAMANDUA_PASSPHRASE or in a file (see --help)"),
                ),
                error => error.into(),
            })
        }
        opened => Ok(opened?),
    }
}

pub(super) fn read_secret(path: &Path, passphrase: &Passphrase) -> Result<Secret> {
    let file = read(path, Secret::MAX_FILE_BYTES)?;
    unlock(passphrase, |passphrase| Secret::from_file(&file, passphrase).map_err(unusable(path)))
}

pub(in crate::commands) fn read_signing_key(path: &Path, passphrase: &Passphrase) -> Result<SigningKey> {
    let secret = read_secret(path, passphrase)?;
    let other = || Failure::usage(format!("{} holds {}, not an Ed25519 key", path.display(), secret.kind()));
    secret.signing_key().ok_or_else(other)
}

pub(super) fn read_public_key(path: &Path) -> Result<PublicKey> {
    Ok(PublicKey::from_file(&read(path, Secret::MAX_FILE_BYTES)?).map_err(unusable(path))?)
}

/// An RSA public key, and a block that goes with it.
pub(super) fn read_rsa_block(key: &Path, block: &Path) -> Result<(RsaPublicKey, Zeroizing<Vec<u8>>)> {
    let PublicKey::Rsa(public) = read_public_key(key)? else {
        return Err(Failure::usage(format!("{} is not an RSA public key", key.display())));
    };
    Ok((public, Zeroizing::new(files::read_limited(block, RsaPublicKey::MAX_BYTES)?)))
}

pub(super) fn read_escrow_file(path: &Path) -> Result<EscrowFile> {
    Ok(EscrowFile::from_pem(&read(path, 2 * EscrowFile::MAX_BYTES)?).map_err(unusable(path))?)
}
