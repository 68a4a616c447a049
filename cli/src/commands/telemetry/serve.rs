//! Running an issuer or a collector.

use std::sync::atomic::{AtomicBool, Ordering};
use std::{net::SocketAddr, path::PathBuf, thread, time::Duration};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tamandua_client::Wallet;
use tamandua_telemetry::{Config, Role, Setup, collector, issuer};

use super::{open, own_config};
use crate::context::{Context, stop_flag};
use crate::failure::{Failure, Result};
use crate::input::passphrase::Passphrase;

const POLL: Duration = Duration::from_millis(50);
/// For the store, and for the links to archives and issuers.
const OTHER_FILES: u64 = 512;

#[derive(clap::Args)]
pub(crate) struct Serve {
    /// Its settings, instead of the home's own issuer.toml or collector.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The name of the key that pays its fees, instead of the one in its settings
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
    /// Where it listens, instead of the address in its settings
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    passphrase: Passphrase,
}

impl Serve {
    pub(super) fn run(self, context: &Context, role: Role) -> Result<()> {
        let (stop, (_, folder)) = (stop_flag()?, open(context)?);
        let config = match &self.config {
            Some(path) => Some(Config::read(path)?),
            None => own_config(&folder, role)?,
        };
        let missing = || {
            Failure::usage(format!(
                "there is no {}: give --from or --config",
                folder.config_path(role).display()
            ))
        };
        let config = config.or_else(|| Some(Config::new(self.from.as_ref()?, role.default_address())));
        let mut config = config.ok_or_else(missing)?;
        config.account = self.from.unwrap_or(config.account);
        config.http.listen = self.listen.unwrap_or(config.http.listen);
        config.connections = room_for(config.connections, 1);

        let (key, path) =
            (self.passphrase.unlock(&context.keystore(), &config.account)?, folder.path().to_owned());
        let start = if role == Role::Issuer { issuer::start } else { collector::start };
        let service = start(Setup { folder, config, wallet: Wallet::dir(&context.home), key })?;
        tracing::info!(
            "the {} listens on {}, for the tenants in {}",
            role.name(),
            service.url(),
            path.display()
        );
        run_until(context, &stop, service)
    }
}

pub(super) fn run_until<T>(context: &Context, stop: &AtomicBool, service: T) -> Result<()> {
    while !stop.load(Ordering::Relaxed) {
        thread::sleep(POLL);
    }
    drop(service);
    context.print(&json!({ "running": false }), String::new)
}

/// As many of `connections` as the system gives files for, so that a flood cannot leave the store without one.
pub(super) fn room_for(connections: usize, files_each: u64) -> usize {
    let wanted = (connections as u64).saturating_mul(files_each).saturating_add(OTHER_FILES);
    let limit = getrlimit(Resource::Nofile);
    if limit.current.is_some_and(|current| current < wanted) {
        setrlimit(
            Resource::Nofile,
            Rlimit { current: Some(wanted.min(limit.maximum.unwrap_or(wanted))), ..limit },
        )
        .ok();
    }
    let files = getrlimit(Resource::Nofile).current.unwrap_or(wanted).min(wanted);
    let room =
        (files.saturating_sub(OTHER_FILES).max(files / 4) / files_each).min(connections as u64) as usize;
    if room < connections {
        tracing::warn!("the limit on open files leaves room for only {room} connections");
    }
    room
}
