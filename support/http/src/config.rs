//! What an operator sets, and what a service fixes.

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use ipnet::IpNet;
use serde::{Deserialize, Serialize};

/// A listener's table in a configuration file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    /// Where it listens.
    pub listen: SocketAddr,
    /// The networks whose `X-Forwarded-For` is believed, such as `10.0.0.7` or `10.0.0.0/24`.
    #[serde(default, deserialize_with = "crate::networks")]
    pub trusted_proxies: Vec<IpNet>,
    /// With this it speaks only HTTPS.
    pub tls: Option<Tls>,
    /// Networks that speak for many callers and name none, and so have no host's share of the connections.
    #[serde(skip)]
    pub relays: Vec<IpNet>,
}

impl Config {
    /// Plain HTTP on `listen`, with no proxy.
    pub fn new(listen: SocketAddr) -> Self {
        Self { listen, trusted_proxies: Vec::new(), tls: None, relays: Vec::new() }
    }
}

/// Two PEM files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tls {
    /// The server's certificate, followed by any intermediate ones.
    pub certificate: PathBuf,
    /// Its private key, with no passphrase.
    pub key: PathBuf,
}

/// A server's bounds. Past them it answers "busy" or "too large" at once.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Open connections, and so requests in progress.
    pub connections: usize,
    /// Those of one host. Loopback and trusted proxies have no such share.
    pub connections_per_host: usize,
    /// The longest body of a request.
    pub body_bytes: usize,
    /// The time that a caller has for each of: its handshake, its headers, its body.
    pub read_timeout: Duration,
    /// The time that a handler has.
    pub answer_timeout: Duration,
    /// The threads that run [`blocking`](crate::blocking) work.
    pub workers: usize,
    /// Whether any web page may call this path. Never say so of one that trusts a caller for its address, since a
    /// page borrows its reader's.
    pub is_public: fn(&str) -> bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 512,
            connections_per_host: 64,
            body_bytes: 1 << 20,
            read_timeout: Duration::from_secs(10),
            answer_timeout: Duration::from_secs(60),
            workers: 8,
            is_public: |_| false,
        }
    }
}
