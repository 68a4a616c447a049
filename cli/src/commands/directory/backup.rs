//! `directory backup`, `restore` and `adopt`.

use std::path::PathBuf;

use tamandua_directory::{Folder, Mirror, ServiceError};
use tamandua_ledger::modules::Label;
use tamandua_objects::Place;

use super::target::chain;
use crate::commands::remote::{self, Keep, Staging, Which};
use crate::context::Context;
use crate::failure::Result;
use crate::input::{confirm::confirm, passphrase::Passphrase};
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
    /// The folder of a backup or a mirror, or s3://BUCKET/PREFIX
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
        let place = match Place::of_folder(&self.dir)
            .ok()
            .filter(|place| place.has_repository().is_ok_and(|has| has))
        {
            None => remote::place(&self.dir, self.which.backup.is_some() || self.passphrase.is_in_file())?,
            mirror => mirror,
        };
        let (mut staging, mut mirror) = (None, None);
        if let Some(place) = place {
            let passphrase = self.passphrase.for_file(false)?;
            let repository = place.open(Some(&passphrase))?;
            let backup = repository.find(self.which.backup.as_deref())?;
            let is_mirror = backup.kind() == Mirror::KIND;
            backup.label::<tamandua_directory::Backup>(if is_mirror { Mirror::KIND } else { KIND })?;
            staging = Some(Staging::fetch(&context.home.join("directories"), &repository, &backup)?);
            mirror = is_mirror.then(|| (Mirror::new(repository), passphrase));
        }
        let source = staging.as_ref().map_or(&self.dir, |staging| &staging.path);
        let _spinner = output::spinner("copying and checking");
        let backup = tamandua_directory::restore(
            source,
            successor,
            mirror.as_ref().map(|(mirror, _)| mirror),
            |backup| Folder::of_operator(&context.home, backup.chain, &backup.name),
        )?;
        let (name, epoch) = (&backup.name, backup.epoch);
        let folder = Folder::of_operator(&context.home, backup.chain, name);
        mirror.iter().try_for_each(|(_, passphrase)| Mirror::keep_passphrase(&folder, passphrase))?;
        context.print(&backup, || {
            format!(
                "Restored `{name}` to epoch {epoch}. Check its settings, and hand out its tokens, in {}.\n\
                 Then run it with `tamandua directory serve {name} --from KEY`, where KEY is the operator's.",
                folder.path().display()
            )
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct Adopt {
    /// The directory, whose operator must be stopped
    name: Label,
}

impl Adopt {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let folder = Folder::of_operator(&context.home, chain(context)?, &self.name);
        folder.config()?;
        confirm(
            "If those epochs were your own, their updates are lost for good, and the next period brings older keys back. Adopt them?",
        )?;
        let done = tamandua_directory::adopt(&folder, context.wallet()?.client())?;
        context.print(&done, || match (done.adopted, done.since) {
            (0, _) => "The store has every epoch that the chain has.".into(),
            (adopted, since) => format!(
                "Epochs adopted: {adopted}. Send again each update that was taken for an epoch after {since}."
            ),
        })
    }
}
