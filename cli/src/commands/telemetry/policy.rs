//! The flags with which a client says what it will put up with.

use std::time::Duration;

use tamandua_client::modules::telemetry::{Policy, Reporter, Route};
use tamandua_ledger::modules::Label;
use tamandua_primitives::Hash;
use tamandua_telemetry::Folder;

use crate::failure::Result;
use crate::input::credentials::Authorities;

#[derive(clap::Args)]
pub(super) struct Limits {
    /// Refuse a tenant whose pseudonyms last longer [default: 31d]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    longest_pseudonym: Option<Duration>,
    /// Refuse a tenant whose epochs are shorter [default: 5m, unless its services are on this computer]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    shortest_epoch: Option<Duration>,
    /// Upload only through a gateway that has this key, which `telemetry show` prints
    #[arg(long, value_name = "HEX")]
    gateway_key: Option<Hash>,
    #[command(flatten)]
    authorities: Authorities,
}

#[derive(clap::Args, Default)]
#[group(multiple = false)]
pub(super) struct Way {
    /// Upload through this relay, instead of the tenant's
    #[arg(long, value_name = "URL")]
    relay: Option<String>,
    /// Upload nothing if the tenant has no relay
    #[arg(long)]
    relayed: bool,
    /// Upload straight to a collector, which so sees this computer's address
    #[arg(long)]
    direct: bool,
}

impl Limits {
    pub(super) fn reporter(&self, folder: &Folder, name: &Label, way: &Way) -> Result<Reporter> {
        let mut policy = Policy::default();
        policy.authorities = self.authorities.read()?;
        policy.longest_pseudonym = self.longest_pseudonym.unwrap_or(policy.longest_pseudonym);
        policy.shortest_epoch = self.shortest_epoch;
        policy.gateway_key = self.gateway_key.map(|key| key.0);
        policy.route = match way {
            Way { relay: Some(url), .. } => Route::Through(url.trim().into()),
            Way { relayed: true, .. } => Route::Relayed,
            Way { direct: true, .. } => Route::Direct,
            _ => Route::Listed,
        };
        Ok(Reporter::new(&folder.clients_path(), name.clone()).with_policy(policy))
    }
}
