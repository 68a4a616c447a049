//! OpenSSH's own formats.

use ssh_key::private::{EcdsaKeypair, Ed25519Keypair, Ed25519PrivateKey, KeypairData};
use ssh_key::public::{EcdsaPublicKey, Ed25519PublicKey, KeyData};
use tamandua_primitives::SigningKey;
use zeroize::Zeroizing;

use super::encrypted::TOO_COSTLY;
use super::error::{OTHER_ALGORITHM, OTHER_CURVE, malformed};
use super::{KeyFileError, P256, P384, parts};
use crate::{PublicKey, RsaPublicKey, Secret};

/// A file chooses its own cost. `ssh-keygen` takes 16 or 24 unless told.
const MAX_ROUNDS: u32 = 2048;

pub(super) fn secret(bytes: &[u8], passphrase: Option<&str>) -> Result<Secret, KeyFileError> {
    let mut key = ssh_key::PrivateKey::from_bytes(bytes).map_err(malformed)?;
    // Before anyone is asked for a passphrase.
    let stated = public_key(key.public_key().key_data())?;
    if key.is_encrypted() {
        if matches!(key.kdf(), ssh_key::Kdf::Bcrypt { rounds, .. } if *rounds > MAX_ROUNDS) {
            return Err(TOO_COSTLY);
        }
        let passphrase = passphrase.ok_or(KeyFileError::PassphraseNeeded)?;
        key = key.decrypt(passphrase).map_err(|_| KeyFileError::WrongPassphrase)?;
    }
    let secret = match key.key_data() {
        KeypairData::Ed25519(pair) => Secret::from(&SigningKey::from_seed(pair.private.as_ref())),
        KeypairData::Ecdsa(EcdsaKeypair::NistP256 { private, .. }) => {
            parts::scalar(P256, private.as_slice())?
        }
        KeypairData::Ecdsa(EcdsaKeypair::NistP384 { private, .. }) => {
            parts::scalar(P384, private.as_slice())?
        }
        KeypairData::Rsa(pair) => parts::rsa(pair.try_into().map_err(malformed)?)?,
        _ => return Err(OTHER_ALGORITHM),
    };
    parts::matching(secret, Some(stated))
}

/// An Ed25519 key's file, with no passphrase.
pub(super) fn write(seed: &[u8; 32]) -> Zeroizing<String> {
    let public = Ed25519PublicKey(SigningKey::from_seed(seed).public_key().0);
    let key =
        ssh_key::PrivateKey::from(Ed25519Keypair { public, private: Ed25519PrivateKey::from_bytes(seed) });
    key.to_openssh(ssh_key::LineEnding::LF).expect("it is short")
}

/// The key on a line of a `.pub` file, if `text` is one.
pub(super) fn public_line(text: &str) -> Option<Result<PublicKey, KeyFileError>> {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let line =
        lines.next().filter(|line| ["ssh-", "ecdsa-", "sk-"].iter().any(|start| line.starts_with(start)))?;
    Some(match lines.next() {
        Some(_) => Err(KeyFileError::Several),
        None => ssh_key::PublicKey::from_openssh(line)
            .map_err(malformed)
            .and_then(|key| public_key(key.key_data())),
    })
}

fn public_key(key: &KeyData) -> Result<PublicKey, KeyFileError> {
    match key {
        KeyData::Ed25519(key) => Ok(PublicKey::Ed25519(*key.as_ref())),
        KeyData::Ecdsa(key @ EcdsaPublicKey::NistP256(_)) => parts::point(P256, key.as_sec1_bytes()),
        KeyData::Ecdsa(key @ EcdsaPublicKey::NistP384(_)) => parts::point(P384, key.as_sec1_bytes()),
        KeyData::Ecdsa(_) => Err(OTHER_CURVE),
        KeyData::Rsa(key) => {
            Ok(PublicKey::Rsa(RsaPublicKey::of(&rsa::PublicKey::try_from(key).map_err(malformed)?)?))
        }
        _ => Err(OTHER_ALGORITHM),
    }
}
