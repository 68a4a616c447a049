//! All that a proof is about. Its hash enters every other hash, so a proof cannot be lifted to another claim.

use std::io::{self, Read, Write};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;

use crate::relations::helium;
use crate::xof::{Digest, Xof};
use crate::{Error, Fingerprint, Form, Kind, PublicKey, RsaPublicKey, Scheme};

const VERSION: u8 = 1;

/// Where a proof is valid, and what for. The default is a file with no label.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize)]
pub struct Binding {
    deposit: Option<([u8; 32], [u8; 32])>,
    label: String,
}

impl Binding {
    /// The longest label, in bytes.
    pub(crate) const MAX_LABEL_LEN: usize = 64;

    /// For a file. The label has at most 64 bytes, is public, and says what the secret is for.
    pub fn new(label: &str) -> Result<Self, Error> {
        if label.len() > Self::MAX_LABEL_LEN || label.chars().any(char::is_control) {
            return Err(Error::BadLabel);
        }
        Ok(Self { deposit: None, label: label.to_owned() })
    }

    /// For a deposit by `owner` on the chain with this genesis hash.
    pub fn on_chain(self, chain: [u8; 32], owner: [u8; 32]) -> Self {
        Self { deposit: Some((chain, owner)), ..self }
    }

    /// Whether it is for a deposit by `owner` on this chain.
    pub fn is_for(&self, chain: [u8; 32], owner: [u8; 32]) -> bool {
        self.deposit == Some((chain, owner))
    }

    /// The label.
    pub fn label(&self) -> &str {
        &self.label
    }
}

impl BorshDeserialize for Binding {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let deposit = BorshDeserialize::deserialize_reader(reader)?;
        let label = codec::bounded_bytes::<_, { Self::MAX_LABEL_LEN }>(reader)?;
        let binding = str::from_utf8(&label).map_err(|_| Error::BadLabel).and_then(Self::new);
        Ok(Self { deposit, ..binding.map_err(|error| codec::invalid(error.to_string()))? })
    }
}

/// The public fact that pins a secret.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Statement {
    /// The secret is this key's private half.
    Key(PublicKey),
    /// The secret is the AES-128 key that turns two blocks into these. One block would not pin it. The blocks
    /// are hashed from the binding and the receiver, so they are none that the key's users rely on.
    Aes128([[u8; 16]; 2]),
    /// The secret is the preimage of this block under raw RSA.
    RsaPlaintext(
        RsaPublicKey,
        #[borsh(deserialize_with = "codec::bounded_bytes::<_, { RsaPublicKey::MAX_BYTES }>")] Vec<u8>,
    ),
    /// The same for an AES-256 key. Finding two keys that agree on both blocks takes 2¹²⁸ tries.
    Aes256([[u8; 16]; 2]),
    /// As [`Key`](Self::Key), with what it takes to write the key's file again. That part is not proved.
    Whole {
        /// The key.
        key: PublicKey,
        /// The kind of file that it came in.
        form: Form,
        /// An Ed25519 key's seed, under a pad that is hashed from its scalar.
        masked_seed: Option<[u8; 32]>,
    },
}

impl Statement {
    /// The kind of the secret.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Key(key) | Self::Whole { key, .. } => key.kind(),
            Self::Aes256(_) => Kind::Aes256,
            Self::Aes128(_) => Kind::Aes128,
            Self::RsaPlaintext(..) => Kind::RsaPlaintext,
        }
    }

    /// The part of it that a proof covers.
    pub fn proved(&self) -> Self {
        if let Self::Whole { key, .. } = self { Self::Key(key.clone()) } else { self.clone() }
    }

    /// A key's own fingerprint, or a hash of any other statement.
    pub fn fingerprint(&self) -> Fingerprint {
        match self {
            Self::Key(key) | Self::Whole { key, .. } => key.fingerprint(),
            _ => Fingerprint(Xof::new("statement").put(codec::encode(self)).digest()),
        }
    }
}

/// "The holder of `receiver`'s secret can recover the secret of `statement`."
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    /// How it is proved.
    pub scheme: Scheme,
    /// Where it is valid.
    pub binding: Binding,
    /// What pins the secret.
    pub statement: Statement,
    /// Who can recover it.
    pub receiver: PublicKey,
}

impl Claim {
    /// The two blocks whose encryptions pin an AES key. They are hashed from the rest, so nobody can choose them.
    pub fn aes_blocks(&self) -> [[u8; 16]; 2] {
        helium::plaintexts(&self.binding, &self.receiver)
    }

    pub(crate) fn digest(&self) -> Digest {
        Xof::new("claim").put(codec::encode(self)).digest()
    }
}

impl BorshSerialize for Claim {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        (VERSION, self.scheme, &self.binding, &self.statement, &self.receiver).serialize(writer)
    }
}

impl BorshDeserialize for Claim {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        match u8::deserialize_reader(reader)? {
            VERSION => {
                let (scheme, binding, statement, receiver) = BorshDeserialize::deserialize_reader(reader)?;
                Ok(Self { scheme, binding, statement, receiver })
            }
            other => Err(codec::invalid(format!("version {other} is unknown; a newer Tamandua may read it"))),
        }
    }
}
