//! A validator's card: all that others need to know of it, and nothing secret.

use std::net::IpAddr;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use tamandua_ledger::{Address, Validator};
use tamandua_os::files;
use tamandua_primitives::PublicKey;

use crate::failure::{Failure, Result};

const FORMAT: u32 = 1;
const MAX_BYTES: usize = 16 << 10;
const MAX_NAME_LEN: usize = 64;
const MAX_HOST_LEN: usize = 253;

/// The contents of `card.json`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Card {
    format: u32,
    pub(crate) name: String,
    pub(crate) consensus_key: PublicKey,
    pub(crate) voter: Address,
    /// `ID@HOST:PORT`.
    pub(crate) peer: String,
}

impl Card {
    /// A card of the current format.
    pub fn new(name: String, consensus_key: PublicKey, voter: Address, peer: String) -> Self {
        Self { format: FORMAT, name, consensus_key, voter, peer }
    }

    /// Reads and checks one.
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, MAX_BYTES)?;
        let refusal = |error| format!("{} is not a card from `validator init`: {error:#}", path.display());
        Self::parse(&text).map_err(|error| Failure::usage(refusal(error)))
    }

    fn parse(text: &str) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let Versioned { format } = serde_json::from_str(text)?;
        anyhow::ensure!(format == FORMAT, "it has format {format}, and this version reads {FORMAT}");
        let card: Self = serde_json::from_str(text)?;
        Ok(Self { name: name(&card.name)?, peer: peer(&card.peer)?, ..card })
    }

    /// Its file.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every field has a JSON form") + "\n"
    }

    pub(crate) fn validator(&self, power: u64) -> Validator {
        Validator { consensus_key: self.consensus_key, voter: self.voter, power }
    }
}

/// A node's name, as CometBFT takes it.
pub(crate) fn name(text: &str) -> Result<String, Failure> {
    let name = text.trim();
    if (1..=MAX_NAME_LEN).contains(&name.len()) && name.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return Ok(name.into());
    }
    Err(Failure::usage(format!("a name has 1 to {MAX_NAME_LEN} printable ASCII characters")))
}

/// `HOST:PORT`, where another node could dial.
pub(crate) fn host_and_port(text: &str) -> Result<String, Failure> {
    let is_name = |host: &str| {
        (1..=MAX_HOST_LEN).contains(&host.len())
            && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
    };
    let text = text.trim();
    let is_dialable = text.rsplit_once(':').is_some_and(|(host, port)| {
        port.parse::<u16>().is_ok_and(|port| port > 0)
            && ip_of(text).map_or(is_name(host), |ip| !ip.is_unspecified())
    });
    let refusal = || Failure::usage(format!("`{text:.80}` is not a HOST:PORT that others can dial"));
    is_dialable.then(|| text.into()).ok_or_else(refusal)
}

/// `ID@HOST:PORT`.
pub(crate) fn peer(text: &str) -> Result<String, Failure> {
    match text.trim().split_once('@') {
        Some((id, address)) if hex::decode(id).is_ok_and(|id| id.len() == 20) => {
            Ok(format!("{}@{}", id.to_ascii_lowercase(), host_and_port(address)?))
        }
        _ => Err(Failure::usage(format!("the peer `{text:.80}` is not of the form ID@HOST:PORT"))),
    }
}

/// A consensus key, as cards or as CometBFT's tools write one.
pub(crate) fn consensus_key(text: &str) -> Result<PublicKey, Failure> {
    let bytes = hex::decode(text.trim()).ok().or_else(|| BASE64_STANDARD.decode(text.trim()).ok());
    let key = bytes.and_then(|bytes| bytes.try_into().ok()).map(PublicKey);
    key.ok_or_else(|| Failure::usage("a consensus key has 32 bytes, in hex or base64"))
}

/// The host of `HOST:PORT` or `ID@HOST:PORT`, if it is given as a number.
pub(crate) fn ip_of(address: &str) -> Option<IpAddr> {
    address.rsplit('@').next()?.parse::<std::net::SocketAddr>().ok().map(|address| address.ip())
}
