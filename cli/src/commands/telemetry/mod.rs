//! `tamandua telemetry`.

mod audit;
mod backup;
mod client;
mod export;
mod policy;
mod relay;
mod roster;
mod serve;
mod settings;
mod source;
mod tenant;

use std::path::PathBuf;

use tamandua_client::Wallet;
use tamandua_client::modules::telemetry::Profile;
use tamandua_ledger::modules::Label;
use tamandua_telemetry::{Config, Folder, Role};

use crate::context::Context;
use crate::failure::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a tenant's secrets, and put its master key and settings on chain
    Create(tenant::Create),
    /// Change a tenant's settings, or drop a field
    Update(tenant::Update),
    /// Prove a tenant's settings, and its live epochs' keys and counts
    Show(tenant::Show),
    /// Let clients fetch tokens
    Enrol(roster::Change),
    /// Stop clients from fetching tokens
    Revoke(roster::Change),
    /// Run an issuer for the tenants of this home, until it is interrupted
    Issuer(serve::Serve),
    /// Run a collector for the tenants of this home, until it is interrupted
    Collector(serve::Serve),
    /// Run a relay, which keeps clients' addresses from a collector, until it is interrupted
    Relay(relay::Relay),
    /// Get tokens, as an enrolled client
    Fetch(client::Fetch),
    /// Queue a file's reports, and upload them
    Report(client::Report),
    /// Upload the queued reports
    Flush(client::Flush),
    /// Write the collected reports as JSON Lines or CSV
    Export(export::Export),
    /// Measure whether each field could identify someone
    Audit(audit::Audit),
    /// Save a tenant's secrets and roster, or a collector's reports, under a passphrase
    Backup(backup::Save),
    /// Put a backup into this home
    Restore(backup::Restore),
}

impl Command {
    pub(super) fn is_daemon(&self) -> bool {
        match self {
            Self::Flush(command) => command.follows(),
            other => matches!(other, Self::Issuer(_) | Self::Collector(_) | Self::Relay(_)),
        }
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Create(command) => command.run(context),
            Self::Update(command) => command.run(context),
            Self::Show(command) => command.run(context),
            Self::Enrol(command) => command.run(context, true),
            Self::Revoke(command) => command.run(context, false),
            Self::Issuer(command) => command.run(context, Role::Issuer),
            Self::Collector(command) => command.run(context, Role::Collector),
            Self::Relay(command) => command.run(context),
            Self::Fetch(command) => command.run(context),
            Self::Report(command) => command.run(context),
            Self::Flush(command) => command.run(context),
            Self::Export(command) => command.run(context),
            Self::Audit(command) => command.run(context),
            Self::Backup(command) => command.run(context),
            Self::Restore(command) => command.run(context),
        }
    }
}

/// The home's wallet, and its telemetry for that wallet's chain.
fn open(context: &Context) -> Result<(Wallet, Folder)> {
    let mut wallet = context.wallet()?;
    let folder = Folder::new(&context.home, wallet.client().chain());
    Ok((wallet, folder))
}

fn profile(wallet: &mut Wallet, name: &Label) -> Result<Profile> {
    let head = wallet.head()?;
    Ok(Profile::read(wallet.client(), &head, name, None)?)
}

/// The home's own settings for a service, if it has any.
fn own_config(folder: &Folder, role: Role) -> Result<Option<Config>> {
    let path = folder.config_path(role);
    Ok(path.exists().then(|| Config::read(&path)).transpose()?)
}

fn own_store(folder: &Folder, role: Role) -> Result<PathBuf> {
    Ok(folder.store_path(role, own_config(folder, role)?.as_ref()))
}
