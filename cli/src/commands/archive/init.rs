//! `archive init`.

use std::net::SocketAddr;
use std::path::{self, PathBuf};

use serde_json::json;
use tamandua_archive::{Config, Retention, accounts, export::Preamble, p2p_address};
use tamandua_client::Multiaddr;

use crate::commands::node::Flags;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Init {
    /// Where to serve wallets [default: 0.0.0.0:26670]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,

    /// Where to serve the HTTP API, the explorer and the web wallet [default: nowhere]
    #[arg(long, value_name = "IP:PORT")]
    api: Option<SocketAddr>,

    /// The accounts.bin from `genesis new`, or a predecessor's export. It must stay until the first start has loaded it
    #[arg(long, value_name = "FILE")]
    accounts: Option<PathBuf>,

    /// Other archives, to fetch the state from after joining from a snapshot
    #[arg(long = "source", value_name = "MULTIADDR", num_args = 1..)]
    sources: Vec<Multiaddr>,

    /// The blocks to keep: all, or this many of the latest. Keep one archive with all
    #[arg(long, value_name = "all|BLOCKS", default_value = "all")]
    history: Retention,

    #[command(flatten)]
    node: Flags,
}

impl Init {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let mut config = Config::default();
        (config.listen, config.sources) = (self.listen.unwrap_or(config.listen), self.sources);
        (config.http, config.history) = (self.api.map(tamandua_http::Config::new), self.history);
        if self.node.joins() && config.sources.is_empty() {
            return Err(Failure::usage(
                "an archive that joins from a snapshot needs a --source for the state",
            ));
        }
        if let Some(path) = &self.accounts {
            accounts::read(path).map(drop).or_else(|error| Preamble::read(path).map(drop).or(Err(error)))?;
            config.accounts = path::absolute(path)?;
        }
        let new = self.node.begin(context, Some(config.clone()), None)?;
        let (p2p, next) = (p2p_address(&new.home, &config)?, new.finish("archive")?);
        if let Some(warning) = config.history.warning() {
            output::note(&format!("warning: {warning}"));
        }
        context.print(
            &json!({ "config": new.home.config(), "peer": new.peer, "p2p": p2p.to_string() }),
            || {
                let hint =
                    if config.listen.ip().is_unspecified() { ", with this host's address in it" } else { "" };
                format!("Wrote {}.\nWallets connect to {p2p}{hint}\n{next}", new.home.config().display())
            },
        )
    }
}
