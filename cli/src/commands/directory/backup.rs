//! `directory backup` and `restore`.

use std::path::PathBuf;

use tamandua_directory::{Folder, ServiceError};
use tamandua_ledger::modules::Label;
use tamandua_objects::Place;

use super::target::chain;
use crate::commands::remote::{self, Keep, Staging, Which};
use crate::context::Context;
use crate::failure::Result;
use crate::input::passphrase::Passphrase;
use crate::output;

const KIND: &str = "directory";

#[derive(clap::Args)]
pub(crate) struct Backup {
    /// The directory
    name: Label,
    /// A new or empty folder, or s3://BUCKET/PREFIX
    dir: PathBuf,
    /// Copy this folder [default: the operator's in --home, or else the replica's]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    keep: Keep,
    #[command(flatten)]
    passphrase: Passphrase,
}

impl Backup {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let folder = match self.folder {
            Some(path) => Folder::new(path),
            None => {
                let chain = chain(context)?;
                let [operator, replica] =
                    [Folder::of_operator, Folder::of_replica].map(|of| of(&context.home, chain, &self.name));
                if !operator.path().exists() && replica.path().exists() { replica } else { operator }
            }
        };
        if let Some(place) =
            remote::place(&self.dir, self.keep.keep.is_some() || self.passphrase.is_in_file())?
        {
            if !folder.store_path().exists() {
                return Err(ServiceError::Missing(folder.path().into()).into());
            }
            let repository = place.open_or_create(Some(&self.passphrase.for_file(true)?))?;
            let staging = Staging::empty(&folder.store_path())?;
            let backup = tamandua_directory::link(&folder, &staging.path)?;
            return self.keep.finish(
                context,
                &repository,
                &backup,
                &repository.save(KIND, &backup, &staging.files()?)?,
            );
        }
        let _spinner = output::spinner("copying and checking");
        let backup = tamandua_directory::backup(&folder, &self.dir)?;
        context.print(&backup, || {
            format!(
                "Backed up `{}` to epoch {}. It holds every username and secret: keep it private.",
                backup.name, backup.epoch
            )
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct Restore {
    /// The backup's folder, or s3://BUCKET/PREFIX
    dir: PathBuf,
    /// Serve the wallet's chain, which succeeds the one of the backup
    #[arg(long)]
    successor: bool,
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    passphrase: Passphrase,
}

impl Restore {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let successor = self.successor.then(|| chain(context)).transpose()?;
        let place = remote::place(&self.dir, self.which.backup.is_some() || self.passphrase.is_in_file())?;
        let fetch = |place: Place| {
            let repository = place.open(Some(&self.passphrase.for_file(false)?))?;
            let backup = repository.find(self.which.backup.as_deref())?;
            backup.label::<tamandua_directory::Backup>(KIND)?;
            Staging::fetch(&context.home.join("directories"), &repository, &backup)
        };
        let staging = place.map(fetch).transpose()?;
        let source = staging.as_ref().map_or(&self.dir, |staging| &staging.path);
        let _spinner = output::spinner("copying and checking");
        let backup = tamandua_directory::restore(source, successor, |backup| {
            Folder::of_operator(&context.home, backup.chain, &backup.name)
        })?;
        let (name, epoch) = (&backup.name, backup.epoch);
        let folder = Folder::of_operator(&context.home, backup.chain, name);
        context.print(&backup, || {
            format!(
                "Restored `{name}` to epoch {epoch}. Check its settings and tokens in {}.\n\
                 Then run it with `tamandua directory serve {name} --from KEY`, where KEY is the operator's.",
                folder.path().display()
            )
        })
    }
}
