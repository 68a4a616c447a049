//! `relay.toml`.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tamandua_http::{IpNet, loopback};

use crate::Error;
use crate::config::{self, default_connections, default_rate, first_format};

/// A relay's settings. Paths are relative to their file's folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    #[serde(default = "first_format")]
    format: u32,
    /// The only addresses that it sends to. They take turns, and one that lacks a tenant gives way to the next.
    pub collectors: Vec<String>,
    /// A PEM file with the only authorities that it trusts for their certificates.
    pub authorities: Option<PathBuf>,
    /// The uploads that one host may make each second, in the long run.
    #[serde(default = "default_rate")]
    pub requests_per_second: NonZeroU32,
    /// The most uploads in progress.
    #[serde(default = "default_connections")]
    pub connections: usize,
    /// The networks that may read `/metrics`.
    #[serde(default = "loopback", deserialize_with = "tamandua_http::networks")]
    pub metrics_from: Vec<IpNet>,
    /// Its listener.
    pub http: tamandua_http::Config,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            format: first_format(),
            collectors: Vec::new(),
            authorities: None,
            requests_per_second: default_rate(),
            connections: default_connections(),
            metrics_from: loopback(),
            http: tamandua_http::Config::new(SocketAddr::from((Ipv4Addr::LOCALHOST, 26682))),
        }
    }
}

impl Config {
    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, Error> {
        config::read(path)
    }

    /// Writes a file.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        config::write(path, self)
    }
}
