//! CometBFT's two keys, in its own file format.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tamandua_os::files::{self, FileError};
use tamandua_primitives::{PublicKey, SigningKey};
use zeroize::Zeroizing;

use super::CometError;

const NODE_KEY: &str = "config/node_key.json";
const VALIDATOR_KEY: &str = "config/priv_validator_key.json";
const VALIDATOR_STATE: &str = "data/priv_validator_state.json";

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
        create(&home.join(VALIDATOR_STATE), record(0).as_bytes())?;
        for path in [NODE_KEY, VALIDATOR_KEY].map(|file| home.join(file)) {
            create(&path, &encode(&generate(&path)?))?;
        }
        Self::read(home)
    }

    /// [`ensure`](Self::ensure) for a validator whose `consensus_key` is kept elsewhere.
    pub fn ensure_remote(home: &Path, consensus_key: PublicKey) -> Result<Self, CometError> {
        create(&home.join(NODE_KEY), &encode(&generate(&home.join(NODE_KEY))?))?;
        Self::read_remote(home, consensus_key)
    }

    /// Reads the keys in CometBFT's `home`.
    pub fn read(home: &Path) -> Result<Self, CometError> {
        Self::read_remote(home, read(&home.join(VALIDATOR_KEY))?)
    }

    /// The same for a validator whose `consensus_key` is kept elsewhere.
    pub fn read_remote(home: &Path, consensus_key: PublicKey) -> Result<Self, CometError> {
        Ok(Self { node_id: address(&read(&home.join(NODE_KEY))?).to_ascii_lowercase(), consensus_key })
    }

    /// [`read`](Self::read) for a node that is about to sign, and so must know what it has signed.
    pub fn read_to_sign(home: &Path) -> Result<Self, CometError> {
        let keys = Self::read(home)?;
        signed_height(home).map(|_| keys).ok_or_else(|| CometError::MissingRecord(home.join(VALIDATOR_STATE)))
    }

    /// The file with the consensus key's secret.
    pub fn secret_file(home: &Path) -> PathBuf {
        home.join(VALIDATOR_KEY)
    }
}

/// Keeps the key in `home` from signing below `height`, and gives the height that then holds. It is never lowered.
pub fn sign_from(home: &Path, height: u64) -> Result<u64, CometError> {
    match signed_height(home) {
        Some(signed) if signed >= height => Ok(signed),
        _ => Ok(files::write_secret(home.join(VALIDATOR_STATE), record(height)).map(|()| height)?),
    }
}

fn record(height: u64) -> String {
    json!({ "height": height.to_string(), "round": 0, "step": 0 }).to_string()
}

fn signed_height(home: &Path) -> Option<u64> {
    let bytes = files::read_limited(home.join(VALIDATOR_STATE), MAX_FILE_BYTES).ok()?;
    serde_json::from_slice::<Value>(&bytes).ok()?["height"].as_str()?.parse().ok()
}

/// CometBFT's name for a key: the first 20 bytes of its SHA-256, in upper-case hex.
pub fn address(key: &PublicKey) -> String {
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

/// Creates a file unless it exists.
fn create(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    if path.exists() {
        return Ok(());
    }
    match files::create_secret(path, bytes) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome,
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
    let bytes = match files::read_limited(path, MAX_FILE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(CometError::MissingKey(path.to_owned()));
        }
        bytes => Zeroizing::new(bytes?),
    };
    decode(&bytes).ok_or_else(|| CometError::DamagedKey(path.to_owned()))
}

fn decode(bytes: &[u8]) -> Option<PublicKey> {
    let Tagged { r#type, value } = serde_json::from_slice::<KeyFile>(bytes).ok()?.priv_key;
    let secret = Zeroizing::new(BASE64_STANDARD.decode(value).ok()?);
    let (seed, stated) = secret.split_first_chunk()?;
    Some(SigningKey::from_seed(seed).public_key()).filter(|key| r#type == SECRET_TYPE && key.0 == stated)
}
