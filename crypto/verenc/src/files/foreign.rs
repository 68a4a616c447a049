//! Formats that are not read here, each with the command that converts it.

use super::{KeyFileError, pem};

/// Of PKCS#7's `data`, which a PKCS#12 file has near its start.
const PKCS7_DATA: [u8; 11] = [0x06, 9, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 7, 1];

pub(super) fn advice(file: &[u8]) -> Option<KeyFileError> {
    let text = pem::text(file);
    let is_word =
        |word: &str| (3..=8).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    Some(KeyFileError::Unsupported(match file {
        [0x30, ..] if file.windows(PKCS7_DATA.len()).take(16).any(|bytes| bytes == PKCS7_DATA) => {
            "it is PKCS#12; `openssl pkcs12 -in FILE -nocerts -out key.pem` converts it"
        }
        [0xfe, 0xed, 0xfe, 0xed, ..] => {
            "it is a Java keystore; `keytool -importkeystore -srckeystore FILE -destkeystore key.p12` and then `openssl pkcs12 -in key.p12 -nocerts -out key.pem` convert it"
        }
        _ if text.starts_with("PuTTY-User-Key-File") => {
            "it is PuTTY's; `puttygen FILE -O private-openssh -o key` converts it"
        }
        _ if text.contains("BEGIN PGP PRIVATE KEY") => {
            "it is OpenPGP's; for an RSA key with no passphrase, `gpg --export-secret-keys ID | openpgp2pem ID` converts it"
        }
        _ if text.contains("BEGIN CERTIFICATE") => {
            "it is a certificate, which has no private key; `openssl x509 -in FILE -pubkey -noout` gives its public one"
        }
        _ if text.starts_with('{') && text.contains("\"kty\"") => {
            "it is a JWK; `step crypto key format FILE --pem --pkcs8` converts it"
        }
        _ if text.starts_with('{') && text.contains("\"kdfparams\"") => {
            "it is an Ethereum keystore; `ethkey inspect --private FILE` prints its key, for a file that --kind secp256k1 takes"
        }
        _ if [12, 15, 18, 21, 24].contains(&text.split_whitespace().count())
            && text.split_whitespace().all(is_word) =>
        {
            "it looks like recovery words; for a Tamandua key, run `tamandua wallet import NAME --mnemonic-file FILE` and give --wallet NAME"
        }
        _ => return None,
    }))
}
