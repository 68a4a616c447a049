//! CometBFT's two keys, in its own file format.

use std::{io::ErrorKind, path::Path};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use tamandua_os::files::{self, FileError};
use tamandua_primitives::{PublicKey, SigningKey};
use zeroize::Zeroizing;

use super::CometError;

const NODE_KEY: &str = "config/node_key.json";
const VALIDATOR_KEY: &str = "config/priv_validator_key.json";
const VALIDATOR_STATE: &str = "data/priv_validator_state.json";
const NEVER_SIGNED: &str = r#"{"height":"0","round":0,"step":0}"#;

pub(super) const PUBLIC_TYPE: &str = "tendermint/PubKeyEd25519";
const SECRET_TYPE: &str = "tendermint/PrivKeyEd25519";

const MAX_FILE_BYTES: usize = 4096;

/// The public halves of a node's keys.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Keys {
    /// The id by which peers dial it, as in `ID@HOST:PORT`.
    pub node_id: String,
    /// The key that it votes with, when it is a validator.
    pub consensus_key: PublicKey,
}

impl Keys {
    /// Reads the keys in CometBFT's `home`, first creating whichever files are missing. None is ever replaced.
    pub fn ensure(home: &Path) -> Result<Self, CometError> {
        let state = home.join(VALIDATOR_STATE);
        let had_key = home.join(VALIDATOR_KEY).exists();
        if create(&state, NEVER_SIGNED.as_bytes())? && had_key {
            tracing::warn!(
                "{} was missing, so CometBFT does not know what its key has signed",
                state.display()
            );
        }
        for path in [NODE_KEY, VALIDATOR_KEY].map(|file| home.join(file)) {
            create(&path, &encode(&generate(&path)?))?;
        }
        Self::read(home)
    }

    /// Reads the keys in CometBFT's `home`.
    pub fn read(home: &Path) -> Result<Self, CometError> {
        let node_id = address(&read(&home.join(NODE_KEY))?).to_ascii_lowercase();
        Ok(Self { node_id, consensus_key: read(&home.join(VALIDATOR_KEY))? })
    }
}

/// CometBFT's name for a key: the first 20 bytes of its SHA-256, in upper-case hex.
pub(super) fn address(key: &PublicKey) -> String {
    let key = tendermint::PublicKey::from_raw_ed25519(&key.0).expect("any 32 bytes are accepted");
    tendermint::account::Id::from(key).to_string()
}

/// A validator's key file. A node's needs only `priv_key`, and CometBFT ignores the rest.
#[derive(Serialize, Deserialize)]
struct KeyFile<'a> {
    #[serde(skip_deserializing)]
    address: &'a str,
    #[serde(skip_deserializing)]
    pub_key: Tagged<'a>,
    #[serde(borrow)]
    priv_key: Tagged<'a>,
}

#[derive(Default, Serialize, Deserialize)]
struct Tagged<'a> {
    r#type: &'a str,
    value: &'a str,
}

/// Creates a file unless it exists, and says whether it did.
fn create(path: &Path, bytes: &[u8]) -> Result<bool, FileError> {
    if path.exists() {
        return Ok(false);
    }
    match files::create_secret(path, bytes) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

fn generate(path: &Path) -> Result<SigningKey, FileError> {
    let mut seed = Zeroizing::new([0; 32]);
    getrandom::fill(&mut *seed)
        .map_err(|error| FileError::new("draw a key for", path, std::io::Error::other(error.to_string())))?;
    Ok(SigningKey::from_seed(&seed))
}

/// Go keeps an Ed25519 secret as its seed followed by its public key.
fn encode(key: &SigningKey) -> Zeroizing<Vec<u8>> {
    let (public, seed) = (key.public_key(), key.seed().expect("`generate` draws a seed"));
    let secret = Zeroizing::new([seed.as_slice(), &public.0].concat());
    let secret = Zeroizing::new(BASE64_STANDARD.encode(&secret));
    let file = KeyFile {
        address: &address(&public),
        pub_key: Tagged { r#type: PUBLIC_TYPE, value: &BASE64_STANDARD.encode(public.0) },
        priv_key: Tagged { r#type: SECRET_TYPE, value: &secret },
    };
    let mut bytes = Zeroizing::new(Vec::with_capacity(MAX_FILE_BYTES));
    serde_json::to_writer_pretty(&mut *bytes, &file).expect("writing to memory cannot fail");
    bytes
}

fn read(path: &Path) -> Result<PublicKey, CometError> {
    let bytes = Zeroizing::new(files::read_limited(path, MAX_FILE_BYTES)?);
    decode(&bytes).ok_or_else(|| CometError::DamagedKey(path.to_owned()))
}

fn decode(bytes: &[u8]) -> Option<PublicKey> {
    let Tagged { r#type, value } = serde_json::from_slice::<KeyFile>(bytes).ok()?.priv_key;
    let secret = Zeroizing::new(BASE64_STANDARD.decode(value).ok()?);
    let (seed, stated) = secret.split_first_chunk()?;
    Some(SigningKey::from_seed(seed).public_key()).filter(|key| r#type == SECRET_TYPE && key.0 == stated)
}
