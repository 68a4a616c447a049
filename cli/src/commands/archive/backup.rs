//! `archive backup`, `restore`, `verify` and `export`.

use std::path::PathBuf;

use serde_json::json;
use tamandua_archive::backup::{self, Contents};
use tamandua_archive::export::{Preamble, export};
use tamandua_ledger::Height;
use tamandua_node::Home;

use crate::commands::remote::{self, Keep, Which};
use crate::context::Context;
use crate::failure::Result;
use crate::input::passphrase::Passphrase;
use crate::output::files::check_free;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Copy the archive, running or not, with its blocks, keys and settings
    Backup {
        /// A new or empty folder, or s3://BUCKET/PREFIX
        dir: PathBuf,
        #[command(flatten)]
        keep: Keep,
        #[command(flatten)]
        secrecy: Secrecy,
    },
    /// Make --home, which has no store, the archive of a backup
    Restore {
        /// The backup's folder, or s3://BUCKET/PREFIX
        dir: PathBuf,
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        secrecy: Secrecy,
    },
    /// Check every height that the archive holds against the commitments
    Verify,
    /// Write the whole state at one height to a file, for `genesis successor`
    Export {
        /// A file that does not exist yet
        file: PathBuf,
        /// The height [default: the latest]
        #[arg(long, value_name = "H")]
        height: Option<u64>,
    },
}

#[derive(clap::Args)]
pub(crate) struct Secrecy {
    /// At s3://, the backups are not encrypted, and so leave the node's keys out
    #[arg(long, conflicts_with = "passphrase_file")]
    no_passphrase: bool,
    #[command(flatten)]
    passphrase: Passphrase,
}

impl Secrecy {
    fn is_given(&self) -> bool {
        self.no_passphrase || self.passphrase.is_in_file()
    }

    fn read(&self, is_new: bool) -> Result<Option<zeroize::Zeroizing<String>>> {
        (!self.no_passphrase).then(|| self.passphrase.for_file(is_new)).transpose()
    }
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let home = Home::new(&context.home);
        let (contents, done, next) = match self {
            Self::Backup { dir, keep, secrecy } => {
                if let Some(place) = remote::place(&dir, keep.keep.is_some() || secrecy.is_given())? {
                    let repository =
                        place.open_or_create(secrecy.read(true)?.as_deref().map(String::as_str))?;
                    let (contents, saved) = backup::upload(&home, &repository)?;
                    return keep.finish(context, &repository, &contents, &saved);
                }
                (backup::backup(&home, &dir)?, "Backed up", "It holds this node's keys: keep it private.")
            }
            Self::Restore { dir, which, secrecy } => {
                let contents = match remote::place(&dir, which.backup.is_some() || secrecy.is_given())? {
                    Some(place) => {
                        let repository = place.open(secrecy.read(false)?.as_deref().map(String::as_str))?;
                        backup::download(&home, &repository, which.backup.as_deref())?
                    }
                    None => backup::restore(&home, &dir)?,
                };
                (contents, "Restored", "`tamandua archive run` catches up from there.")
            }
            Self::Verify => {
                (backup::verify(&home)?, "Verified", "The chain's next header should have that app hash.")
            }
            Self::Export { file, height } => {
                check_free(&file)?;
                let Preamble { chain, predecessor, .. } = export(&home, height.map(Height), &file)?;
                let (height, app_hash) = (predecessor.height, predecessor.app_hash);
                let fields =
                    json!({ "chain_id": chain.id, "height": height.0, "app_hash": app_hash, "file": file });
                return context.print(&fields, || {
                    format!("Exported {} at height {height}, with the app hash\n{app_hash}.", chain.id)
                });
            }
        };
        let Contents { chain_id, earliest, height, app_hash, keys, .. } = &contents;
        context.print(&contents, || {
            format!("{done} heights {earliest} to {height} of {chain_id}, ending with {keys} keys and the app hash\n{app_hash}. {next}")
        })
    }
}
