//! A tenant's backup.

use std::path::PathBuf;

use serde_json::json;
use tamandua_ledger::modules::Label;
use tamandua_telemetry::{Backup, Role};

use super::{open, own_store};
use crate::context::{Context, check_free};
use crate::failure::Result;
use crate::input::passphrase::Passphrase;
use crate::output::counted;

#[derive(clap::Args)]
pub(crate) struct Save {
    /// The tenant
    name: Label,
    /// A file that does not exist yet
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    passphrase: Passphrase,
}

#[derive(clap::Args)]
pub(crate) struct Restore {
    /// The file that `telemetry backup` wrote
    file: PathBuf,
    #[command(flatten)]
    passphrase: Passphrase,
}

impl Save {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        check_free(&self.out)?;
        let (mut wallet, folder) = open(context)?;
        let backup =
            Backup::gather(&folder, &own_store(&folder, Role::Issuer)?, wallet.client().chain(), &self.name)?;
        backup.save(&self.out, &self.passphrase.for_file(true)?)?;
        context.print(&json!({ "name": self.name, "clients": backup.clients(), "out": self.out }), || {
            format!(
                "Saved the secrets of `{}` and {} to {}.",
                self.name,
                counted(backup.clients(), "client"),
                self.out.display()
            )
        })
    }
}

impl Restore {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (mut wallet, folder) = open(context)?;
        let backup = Backup::load(&self.file, &self.passphrase.for_file(false)?, wallet.client().chain())?;
        backup.restore(&folder, &own_store(&folder, Role::Issuer)?)?;
        context.print(&json!({ "name": backup.name(), "clients": backup.clients() }), || {
            format!(
                "Restored the secrets of `{}` and {}.",
                backup.name(),
                counted(backup.clients(), "client")
            )
        })
    }
}
