//! The files of private and public keys: PEM, DER and OpenSSH's, encrypted or not.

use base64::prelude::{BASE64_STANDARD, Engine};
use pkcs8::pkcs5::pbes2::{Kdf, Parameters};
use pkcs8::pkcs5::scrypt;
use pkcs8::{EncryptedPrivateKeyInfoRef, PrivateKeyInfoRef};
use rsa::pkcs1::EncodeRsaPrivateKey;
use ssh_key::private::{Ed25519Keypair, KeypairData, RsaKeypair};
use tamandua_primitives::SigningKey;
use tamandua_verenc::{KeyFileError, Kind, PublicKey, Secret, trial};

use crate::world::key;
use crate::world::keys::{self, CURVES, LATTICES};
use crate::{Case, case, shown};

const PASSPHRASE: &str = "open";

pub fn cases() -> Vec<Case> {
    let rsa = keys::rsa(1024);
    let mut secrets = Vec::from_iter(CURVES.into_iter().chain(LATTICES).map(keys::secret));
    secrets.push(trial::rsa_key(rsa.clone()));
    let files = Vec::from_iter(secrets.iter().map(|secret| secret.to_file().unwrap().to_vec()));
    let public_files = Vec::from_iter(secrets.iter().map(|secret| secret.public_key().unwrap().to_pem()));
    let scalar = Secret::from(&SigningKey::from_scalar(&key(1).scalar()).unwrap()).to_file().unwrap();
    let aes = keys::secret(Kind::Aes128).to_file().unwrap().to_vec();

    let mut ders = Vec::from_iter(files.iter().map(der));
    let [ed25519, p256] = [0, 1].map(|place| PrivateKeyInfoRef::try_from(&ders[place][..]).unwrap());
    let encrypt = |parameters: Parameters| {
        ed25519.encrypt_with_params(parameters, PASSPHRASE).unwrap().to_bytes().to_vec()
    };
    let others = [
        p256.private_key.as_bytes().to_vec(),
        encrypt(Parameters::generate_pbkdf2_sha256_aes256cbc(2, &[1; 16], [2; 16]).unwrap()),
        encrypt(
            Parameters::generate_scrypt_aes128cbc(scrypt::Params::new(1, 1, 1).unwrap(), &[1; 16], [2; 16])
                .unwrap(),
        ),
    ];
    // Taken out of PKCS#8, a key does not name its curve.
    let [sec1, pbkdf2, scrypt] = others;
    ders.extend([pbkdf2, scrypt, rsa.to_pkcs1_der().unwrap().to_bytes().to_vec()]);

    let pair = [[1; 32], SigningKey::from_seed(&[1; 32]).public_key().0].concat().try_into().unwrap();
    let pairs = [
        Ed25519Keypair::from_bytes(&pair).unwrap().into(),
        KeypairData::Rsa(RsaKeypair::try_from(&rsa).unwrap()),
    ];
    let ssh = pairs.map(|pair| ssh_key::PrivateKey::new(pair, "a").unwrap());
    let kdf = ssh_key::Kdf::Bcrypt { salt: vec![1; 16], rounds: 1 };
    let locked = ssh[0].encrypt_with(ssh_key::Cipher::Aes256Ctr, kdf, 1, PASSPHRASE).unwrap();
    let lines = ssh.each_ref().map(|key| key.public_key().to_openssh().unwrap());
    let traditional = ["AES-128-CBC,000102030405060708090a0b0c0d0e0f", "DES-EDE3-CBC,0001020304050607"];

    vec![
        case([files[0].clone(), files[1].clone(), scalar.to_vec(), aes], |input| private(input, None)),
        case(ders, |input| private(input, is_quick(input).then_some(PASSPHRASE))),
        case([sec1], |input| {
            let is_refused = matches!(Secret::from_file(input, None), Err(KeyFileError::Unsupported(_)));
            is_refused.then_some(()).or_else(|| private(input, None))
        }),
        case([der(&scalar)], |input| private(&pem("TAMANDUA ED25519 SCALAR", "", input), None)),
        case(ssh.iter().chain([&locked]).map(|key| key.to_bytes().unwrap().to_vec()), |input| {
            let kdf = ssh_key::PrivateKey::from_bytes(input).map(|key| key.kdf().clone());
            let is_slow = matches!(kdf, Ok(ssh_key::Kdf::Bcrypt { rounds: 2..=2048, .. }));
            private(&pem("OPENSSH PRIVATE KEY", "", input), (!is_slow).then_some(PASSPHRASE))
        }),
        case(traditional.map(|cipher| format!("DEK-Info: {cipher}\n{:048}", 0)), |input| {
            let (header, body) = input.split_at(input.iter().position(|&byte| byte == b'\n')? + 1);
            let file = pem("EC PRIVATE KEY", str::from_utf8(header).ok()?, body);
            (Secret::from_file(&file, Some(PASSPHRASE)).err()? == KeyFileError::WrongPassphrase).then_some(())
        }),
        case(public_files.iter().map(der), public),
        case(public_files.into_iter().take(2).chain(lines), public),
    ]
}

fn private(file: &[u8], passphrase: Option<&str>) -> Option<()> {
    let secret = shown(Secret::from_file(file, passphrase))?;
    let again = Secret::from_file(&secret.to_file().unwrap(), None).unwrap();
    assert_eq!((again.kind(), again.public_key()), (secret.kind(), secret.public_key()));
    Some(())
}

fn public(file: &[u8]) -> Option<()> {
    let key = shown(PublicKey::from_file(file))?;
    shown(key.check_receiver());
    assert_eq!(PublicKey::from_file(key.to_pem().as_bytes()), Ok(key));
    Some(())
}

/// A file may ask for seconds of key derivation, and that is no finding.
fn is_quick(der: &[u8]) -> bool {
    let Ok(info) = EncryptedPrivateKeyInfoRef::try_from(der) else { return true };
    match info.encryption_algorithm.pbes2().map(|parameters| &parameters.kdf) {
        Some(Kdf::Pbkdf2(params)) => params.iteration_count <= 16,
        Some(Kdf::Scrypt(params)) => {
            params.cost_parameter <= 4 && params.block_size.max(params.parallelization) <= 4
        }
        _ => true,
    }
}

/// The fuzzer changes bytes far better than it changes Base64.
fn der(pem: impl AsRef<[u8]>) -> Vec<u8> {
    let body = str::from_utf8(pem.as_ref()).unwrap().lines().filter(|line| !line.starts_with('-'));
    BASE64_STANDARD.decode(String::from_iter(body)).unwrap()
}

fn pem(label: &str, header: &str, bytes: &[u8]) -> Vec<u8> {
    format!("-----BEGIN {label}-----\n{header}{}\n-----END {label}-----\n", BASE64_STANDARD.encode(bytes))
        .into()
}
