//! Keys and backups as the contents of files.

mod age;
mod bare;
mod encrypted;
mod error;
mod escrow;
mod explicit;
mod foreign;
mod form;
mod openssh;
mod parts;
mod pem;
mod private;
mod public;
mod quorum;
mod write;

use pkcs8::ObjectIdentifier;

pub use self::error::KeyFileError;
pub use self::escrow::EscrowFile;
pub use self::form::Form;

const ED25519: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.101.112");
const ELLIPTIC: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.2.1");
const P256: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.10045.3.1.7");
const P384: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.132.0.34");
const X25519: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.101.110");
const SECP256K1: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.132.0.10");
const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");
const ML_KEM_512: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.4.1");
const ML_KEM_768: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.4.2");
const ML_KEM_1024: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.4.3");

/// Its bytes are the version, the scalar and the public key.
const SCALAR: &str = "TAMANDUA ED25519 SCALAR";
const SCALAR_VERSION: u8 = 1;
