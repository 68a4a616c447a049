//! Running a relay.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use tamandua_telemetry::relay::{self, Config};

use super::open;
use super::serve::{room_for, run_until};
use crate::context::{Context, stop_flag};
use crate::failure::{Failure, Result};

#[derive(clap::Args)]
pub(crate) struct Relay {
    /// The collectors to send to, instead of those in its settings. With these it needs no settings and no wallet
    #[arg(long, value_name = "URL", num_args = 1..)]
    collector: Vec<String>,
    /// Its settings, instead of the home's own relay.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where it listens, instead of the address in its settings [default: 127.0.0.1:26682]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
}

impl Relay {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let stop = stop_flag()?;
        let path = match self.config {
            None if self.collector.is_empty() => {
                let own =
                    open(context).ok().map(|(_, folder)| folder.relay_path()).filter(|path| path.exists());
                Some(own.ok_or_else(|| {
                    Failure::usage("this home has no relay.toml: give --collector or --config")
                })?)
            }
            given => given,
        };
        let mut config = path.as_deref().map(Config::read).transpose()?.unwrap_or_default();
        if !self.collector.is_empty() {
            config.collectors = self.collector;
        }
        config.http.listen = self.listen.unwrap_or(config.http.listen);
        config.connections = room_for(config.connections, 2);
        let server = relay::start(&config, path.as_deref().and_then(Path::parent).unwrap_or(Path::new(".")))?;
        tracing::info!("the relay listens on {}, for {}", server.url(), config.collectors.join(" and "));
        run_until(context, &stop, server)
    }
}
