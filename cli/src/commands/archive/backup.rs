//! `archive backup`, `restore` and `verify`.

use std::path::PathBuf;

use tamandua_archive::backup::{self, Contents};
use tamandua_node::Home;

use crate::context::Context;
use crate::failure::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Copy the archive, running or not, with its blocks, keys and settings
    Backup {
        /// A new or empty folder
        dir: PathBuf,
    },
    /// Make --home, which has no store, the archive of a backup
    Restore {
        /// The backup's folder
        dir: PathBuf,
    },
    /// Check every height that the archive holds against the commitments
    Verify,
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let home = Home::new(&context.home);
        let (contents, done, next) = match self {
            Self::Backup { dir } => {
                (backup::backup(&home, &dir)?, "Backed up", "It holds this node's keys: keep it private.")
            }
            Self::Restore { dir } => {
                (backup::restore(&home, &dir)?, "Restored", "`tamandua archive run` catches up from there.")
            }
            Self::Verify => {
                (backup::verify(&home)?, "Verified", "The chain's next header should have that app hash.")
            }
        };
        let Contents { chain_id, earliest, height, app_hash, keys, .. } = &contents;
        context.print(&contents, || {
            format!("{done} heights {earliest} to {height} of {chain_id}, ending with {keys} keys and the app hash\n{app_hash}. {next}")
        })
    }
}
