//! `directory backup` and `restore`.

use std::path::PathBuf;

use tamandua_directory::Folder;
use tamandua_ledger::modules::Label;

use super::target::chain;
use crate::context::Context;
use crate::failure::Result;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Backup {
    /// The directory
    name: Label,
    /// A new or empty folder
    dir: PathBuf,
    /// Copy this folder [default: the operator's in --home, or else the replica's]
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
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
    /// The backup's folder
    dir: PathBuf,
}

impl Restore {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let _spinner = output::spinner("copying and checking");
        let backup = tamandua_directory::restore(&self.dir, |backup| {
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
