//! The backups of a tenant, and of a collector's reports.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tamandua_ledger::{Chain, modules::Label};
use tamandua_objects::Repository;
use tamandua_os::files;
use tamandua_telemetry::{Backup, Folder, Reports, Role};

use super::{open, own_store};
use crate::commands::remote::{self, Keep, Staging, Which};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::passphrase::Passphrase;
use crate::output::counted;
use crate::output::files::check_free;

/// The kinds of backup in a repository.
const TENANT: &str = "tenant";
const REPORTS: &str = "reports";

#[derive(clap::Args)]
pub(crate) struct Save {
    /// The tenant
    #[arg(required_unless_present = "reports")]
    name: Option<Label>,
    /// Save the reports of this home's collector instead, of all its tenants, to s3://
    #[arg(long, conflicts_with = "name")]
    reports: bool,
    /// A file that does not exist yet, or s3://BUCKET/PREFIX
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    keep: Keep,
    #[command(flatten)]
    passphrase: Passphrase,
}

#[derive(clap::Args)]
pub(crate) struct Restore {
    /// The file that `telemetry backup` wrote, or s3://BUCKET/PREFIX
    file: PathBuf,
    /// Take it for the wallet's chain, which succeeds the one of the backup
    #[arg(long)]
    successor: bool,
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    passphrase: Passphrase,
}

impl Save {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let place = remote::place(&self.out, self.reports || self.keep.keep.is_some())?;
        check_free(&self.out)?;
        let (mut wallet, folder) = open(context)?;
        let (chain, issuer) = (wallet.client().chain(), own_store(&folder, Role::Issuer)?);
        let tenant =
            self.name.as_ref().map(|name| Backup::gather(&folder, &issuer, chain, name)).transpose()?;
        let passphrase = self.passphrase.for_file(true)?;
        let repository = place.map(|place| place.open_or_create(Some(&passphrase))).transpose()?;
        let Some(tenant) = tenant else {
            return repository
                .map_or(Ok(()), |repository| self.save_reports(context, &repository, &folder, chain));
        };
        let (name, clients) = (tenant.name(), tenant.clients());
        let fields = json!({ "name": name, "clients": clients, "out": self.out });
        let Some(repository) = repository else {
            tenant.save(&self.out, &passphrase)?;
            let (clients, out) = (counted(clients, "client"), self.out.display());
            return context
                .print(&fields, || format!("Saved the secrets of `{name}` and {clients} to {out}."));
        };
        let staging = Staging::empty(folder.path())?;
        tenant.save(&staging.path.join(TENANT), &passphrase)?;
        self.keep.finish(context, &repository, &fields, &repository.save(TENANT, &fields, &staging.files()?)?)
    }

    fn save_reports(
        &self,
        context: &Context,
        repository: &Repository,
        folder: &Folder,
        chain: &Chain,
    ) -> Result<()> {
        let store = own_store(folder, Role::Collector)?;
        Reports::open(&store)?;
        let (staging, label) = (Staging::empty(&store)?, json!({ "chain": chain.hash }));
        Reports::link(&store, &staging.path)?;
        self.keep.finish(context, repository, &label, &repository.save(REPORTS, &label, &staging.files()?)?)
    }
}

impl Restore {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let place = remote::place(&self.file, self.which.backup.is_some())?;
        let ((mut wallet, folder), passphrase) = (open(context)?, self.passphrase.for_file(false)?);
        let chain = Some(wallet.client().chain()).filter(|_| !self.successor);
        let Some(place) = place else {
            return restore_tenant(context, &folder, &self.file, &passphrase, chain);
        };
        let repository = place.open(Some(&passphrase))?;
        let backup = repository.find(self.which.backup.as_deref())?;
        if backup.kind() != REPORTS {
            backup.label::<Value>(TENANT)?;
            let staging = Staging::fetch(folder.path(), &repository, &backup)?;
            return restore_tenant(context, &folder, &staging.path.join(TENANT), &passphrase, chain);
        }
        let (label, store) = (backup.label::<Value>(REPORTS)?, own_store(&folder, Role::Collector)?);
        if chain.is_some_and(|chain| label["chain"] != json!(chain.hash)) {
            return Err(Failure::usage("those reports are of another chain; see --successor"));
        }
        if files::entries(&store).is_ok_and(|entries| !entries.is_empty()) {
            return Err(Failure::new(
                Exit::Refused,
                "file_exists",
                format!("{} is not empty: move it away", store.display()),
            ));
        }
        let staging = Staging::fetch(&store, &repository, &backup)?;
        Reports::open(&staging.path)?;
        let mut fetched = staging.files()?;
        // RocksDB takes a folder for a store once it has this.
        fetched.sort_by_key(|(name, _)| name == Path::new("CURRENT"));
        fetched.iter().try_for_each(|(name, path)| files::rename(path, &store.join(name)))?;
        context.print(&json!({ "store": store }), || {
            format!("Restored the collector's reports to {}.", store.display())
        })
    }
}

fn restore_tenant(
    context: &Context,
    folder: &Folder,
    file: &Path,
    passphrase: &str,
    chain: Option<&Chain>,
) -> Result<()> {
    let backup = Backup::load(file, passphrase, chain)?;
    backup.restore(folder, &own_store(folder, Role::Issuer)?)?;
    context.print(&json!({ "name": backup.name(), "clients": backup.clients() }), || {
        format!("Restored the secrets of `{}` and {}.", backup.name(), counted(backup.clients(), "client"))
    })
}
