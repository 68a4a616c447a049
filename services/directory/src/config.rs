//! `directory.toml`.

use std::net::SocketAddr;
use std::{num::NonZeroU32, path::PathBuf};

use serde::{Deserialize, Serialize};
use tamandua_http::{IpNet, loopback};

const FORMAT: u32 = 1;

/// The settings of an operator or a replica. Paths are relative to its [`Folder`](crate::Folder).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Config {
    #[serde(default = "first_format")]
    format: u32,
    /// The wallet's key that signs epochs. A replica has none.
    pub key: Option<String>,
    /// A folder on another disk, or `s3://BUCKET/PREFIX`, which gets each epoch before the chain does.
    pub mirror: Option<String>,
    /// Whether an epoch is published only once a replica has it.
    #[serde(default)]
    pub wait_for_replica: bool,
    /// Whether it may run with neither of those, although losing its disk would then end the directory. Release 1's
    /// files leave this out, and keep running.
    pub allow_one_disk: Option<bool>,
    /// The memory for the trees' pages that were last used.
    #[serde(default = "default_tree_cache_mb")]
    pub tree_cache_mb: usize,
    /// The only networks that replicas may copy from.
    #[serde(default, deserialize_with = "tamandua_http::some_networks")]
    pub replicas_from: Option<Vec<IpNet>>,
    /// How many VRF proofs are kept for each set, at about 200 bytes each.
    #[serde(default = "default_vrf_cache")]
    pub vrf_cache: usize,
    /// The networks that may read `/metrics`.
    #[serde(default = "loopback", deserialize_with = "tamandua_http::networks")]
    pub metrics_from: Vec<IpNet>,
    /// The listener, with its TLS settings and trusted proxies.
    pub http: tamandua_http::Config,
    /// Who may look up, and how often.
    #[serde(default)]
    pub lookups: Lookups,
    /// Where a replica finds the operator.
    pub operator: Option<Source>,
}

/// The restrictions on look-ups. Without any, whoever can guess a username learns whether it is registered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Lookups {
    /// Whether they need the token in `lookup.token`.
    pub token: bool,
    /// The only networks that they may come from.
    #[serde(default, deserialize_with = "tamandua_http::some_networks")]
    pub from: Option<Vec<IpNet>>,
    /// How many one address may make in a second.
    pub per_second: Option<NonZeroU32>,
    /// How many it may make at once. By default, a second's worth.
    pub burst: Option<NonZeroU32>,
}

/// The operator, as a replica reaches it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// Its own URL, not a balancer's. It is HTTPS or this computer.
    pub url: String,
    /// The authorities to trust for it, in PEM, instead of the web's.
    pub ca: Option<PathBuf>,
}

impl Config {
    /// Plain HTTP on `listen`, with look-ups open to all.
    pub fn new(listen: SocketAddr) -> Self {
        Self {
            format: FORMAT,
            key: None,
            mirror: None,
            wait_for_replica: false,
            allow_one_disk: Some(false),
            tree_cache_mb: default_tree_cache_mb(),
            replicas_from: None,
            vrf_cache: default_vrf_cache(),
            metrics_from: loopback(),
            http: tamandua_http::Config::new(listen),
            lookups: Lookups::default(),
            operator: None,
        }
    }

    /// The format comes first, since a later one may have keys that are unknown here.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        match text.parse::<toml::Table>().map_err(|error| error.to_string())?.get("format") {
            Some(&toml::Value::Integer(format)) if format != i64::from(FORMAT) => {
                Err(format!("it has format {format}, and this version reads {FORMAT}"))
            }
            _ => toml::from_str(text).map_err(|error| error.to_string()),
        }
    }
}

fn first_format() -> u32 {
    1
}

fn default_vrf_cache() -> usize {
    250_000
}

fn default_tree_cache_mb() -> usize {
    256
}
