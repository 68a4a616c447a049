//! `issuer.toml` and `collector.toml`.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tamandua_http::{IpNet, loopback};
use tamandua_ledger::modules::telemetry::Tally;
use tamandua_os::files;

use crate::Error;

const FORMAT: u32 = 1;
const MAX_FILE_BYTES: usize = 1 << 16;
const MAX_AUTHORITIES_BYTES: usize = 1 << 20;

/// Which of the two services.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It authenticates clients and gives them tokens.
    Issuer,
    /// It takes reports.
    Collector,
}

impl Role {
    /// `issuer` or `collector`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Issuer => "issuer",
            Self::Collector => "collector",
        }
    }

    /// Where it listens unless it is told otherwise.
    pub fn default_address(self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, if self == Self::Issuer { 26680 } else { 26681 }).into()
    }

    pub(crate) fn tally(self) -> Tally {
        if self == Self::Issuer { Tally::Issued } else { Tally::Used }
    }
}

/// A service's settings. Paths are relative to its [`Folder`](crate::Folder).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    #[serde(default = "first_format")]
    format: u32,
    /// The name of the wallet's key that signs its counts and pays their fees.
    pub account: String,
    /// The folder of its store, if that is not named after its role.
    pub store: Option<PathBuf>,
    /// A PEM file with the only authorities that a collector trusts for an issuer's certificate.
    pub authorities: Option<PathBuf>,
    /// The requests that one host may make each second, in the long run.
    #[serde(default = "default_rate")]
    pub requests_per_second: NonZeroU32,
    /// The most requests in progress. Each waits for a block, so this over about three block times is the
    /// highest rate that the service can reach.
    #[serde(default = "default_connections")]
    pub connections: usize,
    /// The networks that may read `/metrics`.
    #[serde(default = "loopback", deserialize_with = "tamandua_http::networks")]
    pub metrics_from: Vec<IpNet>,
    /// The networks of the relays that a collector serves. They limit their own callers, and are not limited as hosts.
    #[serde(default, deserialize_with = "tamandua_http::networks", skip_serializing_if = "Vec::is_empty")]
    pub relays: Vec<IpNet>,
    /// Its listener.
    pub http: tamandua_http::Config,
}

pub(crate) fn first_format() -> u32 {
    1
}

pub(crate) fn default_rate() -> NonZeroU32 {
    const { NonZeroU32::new(50).unwrap() }
}

pub(crate) fn default_connections() -> usize {
    8192
}

impl Config {
    /// The defaults, with plain HTTP on `listen`.
    pub fn new(account: &str, listen: SocketAddr) -> Self {
        Self {
            format: FORMAT,
            account: account.to_owned(),
            store: None,
            authorities: None,
            requests_per_second: default_rate(),
            connections: default_connections(),
            metrics_from: loopback(),
            relays: Vec::new(),
            http: tamandua_http::Config::new(listen),
        }
    }

    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        read(path)
    }

    /// Writes a file.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        write(path, self)
    }
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let (text, invalid) = (files::read_text(path, MAX_FILE_BYTES)?, |error| Error::unusable(path, error));
    match text.parse::<toml::Table>().map_err(invalid)?.get("format") {
        Some(&toml::Value::Integer(format)) if format != i64::from(FORMAT) => {
            Err(Error::other_format(path, format))
        }
        _ => toml::from_str(&text).map_err(invalid),
    }
}

pub(crate) fn write(path: &Path, config: &impl Serialize) -> Result<(), Error> {
    Ok(files::write_secret(path, toml::to_string(config).map_err(|error| Error::unusable(path, error))?)?)
}

/// The PEM file at `path` in the folder `base`, if one is named.
pub(crate) fn read_authorities(base: &Path, path: Option<&Path>) -> Result<Option<Vec<u8>>, Error> {
    Ok(path.map(|path| files::read_limited(base.join(path), MAX_AUTHORITIES_BYTES)).transpose()?)
}
