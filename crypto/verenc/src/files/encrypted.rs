//! Private keys under a passphrase: PKCS#8's way, and OpenSSL's traditional one.

use aes::cipher::{BlockCipherDecrypt, BlockModeDecrypt, KeyInit, KeyIvInit, block_padding::Pkcs7};
use md5::{Digest, Md5};
use pkcs8::pkcs5::pbes2::{Kdf, Parameters};
use pkcs8::{EncryptedPrivateKeyInfoRef, PrivateKeyInfoRef, SecretDocument};
use rand_chacha::ChaCha20Rng;
use zeroize::Zeroizing;

use super::KeyFileError;

/// A file chooses its own cost.
const MAX_ITERATIONS: u32 = 10_000_000;
/// scrypt's N · r · p, of which each takes 128 bytes: 1 GiB.
const MAX_SCRYPT_BLOCKS: u64 = 1 << 23;

pub(super) const TOO_COSTLY: KeyFileError =
    KeyFileError::Unsupported("its key derivation is over the limit of time or memory");
pub(super) const OTHER_CIPHER: KeyFileError = KeyFileError::Unsupported(
    "it is encrypted in a way that is not supported; `openssl pkcs8 -topk8 -v2 aes-256-cbc` converts it",
);

pub(super) fn decrypt_pkcs8(
    info: &EncryptedPrivateKeyInfoRef<'_>,
    passphrase: Option<&str>,
) -> Result<SecretDocument, KeyFileError> {
    let is_affordable = match &info.encryption_algorithm.pbes2().ok_or(OTHER_CIPHER)?.kdf {
        Kdf::Pbkdf2(params) => params.iteration_count <= MAX_ITERATIONS,
        Kdf::Scrypt(params) => {
            let lanes = u64::from(params.block_size) * u64::from(params.parallelization);
            params.cost_parameter.saturating_mul(lanes) <= MAX_SCRYPT_BLOCKS
        }
        _ => return Err(OTHER_CIPHER),
    };
    is_affordable.then_some(()).ok_or(TOO_COSTLY)?;
    info.decrypt(passphrase.ok_or(KeyFileError::PassphraseNeeded)?).map_err(|_| KeyFileError::WrongPassphrase)
}

/// With PBKDF2 at 600,000 rounds and AES-256, which every `openssl` reads.
pub(super) fn encrypt_pkcs8(der: &[u8], passphrase: &str, rng: &mut ChaCha20Rng) -> Option<SecretDocument> {
    let parameters = Parameters::generate_pbkdf2(rng).ok()?;
    PrivateKeyInfoRef::try_from(der).ok()?.encrypt_with_params(parameters, passphrase).ok()
}

/// `dek_info` is a cipher's name and its IV in hex.
pub(super) fn decrypt_traditional(
    dek_info: &str,
    ciphertext: &[u8],
    passphrase: Option<&str>,
) -> Result<Zeroizing<Vec<u8>>, KeyFileError> {
    let (cipher, iv) = dek_info.split_once(',').unwrap_or_default();
    let decrypt = match cipher {
        "AES-128-CBC" => cbc::<aes::Aes128>,
        "AES-192-CBC" => cbc::<aes::Aes192>,
        "AES-256-CBC" => cbc::<aes::Aes256>,
        "DES-EDE3-CBC" => cbc::<des::TdesEde3>,
        _ => return Err(OTHER_CIPHER),
    };
    let iv = hex::decode(iv).map_err(|_| KeyFileError::Damaged("its DEK-Info header is malformed"))?;
    decrypt(passphrase.ok_or(KeyFileError::PassphraseNeeded)?, &iv, ciphertext)
        .ok_or(KeyFileError::WrongPassphrase)
}

/// The key is OpenSSL's `EVP_BytesToKey`: chained MD5, salted with the start of the IV.
fn cbc<C: BlockCipherDecrypt + KeyInit>(
    passphrase: &str,
    iv: &[u8],
    ciphertext: &[u8],
) -> Option<Zeroizing<Vec<u8>>> {
    let (salt, mut key) = (iv.get(..8)?, Zeroizing::new(Vec::with_capacity(32)));
    for _ in 0..2 {
        let digest = Md5::new_with_prefix(&key).chain_update(passphrase).chain_update(salt).finalize();
        key.extend(digest);
    }
    let cipher = cbc::Decryptor::<C>::new_from_slices(key.get(..C::key_size())?, iv).ok()?;
    cipher.decrypt_padded_vec::<Pkcs7>(ciphertext).ok().map(Zeroizing::new)
}
