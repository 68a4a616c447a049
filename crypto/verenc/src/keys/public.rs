//! Public keys and their fingerprints.

use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use sha2::{Digest, Sha256};

use super::{Kind, RsaPublicKey};

/// A public key's bytes. Whether they are a valid key is found out where it is used.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum PublicKey {
    /// As in RFC 8032.
    Ed25519([u8; 32]),
    /// A compressed SEC 1 point.
    P256([u8; 33]),
    /// A compressed SEC 1 point.
    Secp256k1([u8; 33]),
    /// A modulus and an exponent.
    Rsa(RsaPublicKey),
    /// An encapsulation key of FIPS 203.
    MlKem512(Box<[u8; 800]>),
    /// An encapsulation key of FIPS 203.
    MlKem768(Box<[u8; 1184]>),
    /// An encapsulation key of FIPS 203.
    MlKem1024(Box<[u8; 1568]>),
    /// A compressed SEC 1 point.
    P384([u8; 49]),
    /// As in RFC 7748.
    X25519([u8; 32]),
}

impl PublicKey {
    /// Its kind.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Ed25519(_) => Kind::Ed25519,
            Self::P256(_) => Kind::P256,
            Self::Secp256k1(_) => Kind::Secp256k1,
            Self::Rsa(_) => Kind::Rsa,
            Self::MlKem512(_) => Kind::MlKem512,
            Self::MlKem768(_) => Kind::MlKem768,
            Self::MlKem1024(_) => Kind::MlKem1024,
            Self::P384(_) => Kind::P384,
            Self::X25519(_) => Kind::X25519,
        }
    }

    /// The SHA-256 of its SubjectPublicKeyInfo. It has no tag of ours, so that
    /// `openssl pkey -pubout -outform DER | sha256sum` gives the same.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint(Sha256::digest(self.to_der()).into())
    }
}

/// What people compare to tell keys or statements apart. As text it is lower-case hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Fingerprint(pub [u8; 32]);

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl FromStr for Fingerprint {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}
