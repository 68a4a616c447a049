//! The flags that give an operator its second copy.

use std::path::PathBuf;

use tamandua_directory::{Config, Folder, Mirror};

use crate::failure::Result;
use crate::input::passphrase::Passphrase;

#[derive(clap::Args)]
pub(super) struct SecondCopy {
    /// A folder on another disk, or s3://BUCKET/PREFIX, which gets each epoch before the chain does
    #[arg(long, value_name = "PLACE", requires = "mirror_passphrase_file")]
    mirror: Option<String>,
    /// The mirror is encrypted under this file's first line. Keep a copy elsewhere
    #[arg(long, value_name = "FILE", requires = "mirror")]
    mirror_passphrase_file: Option<PathBuf>,
    /// Run with no second copy, although losing the disk would end the directory
    #[arg(long)]
    one_disk: bool,
}

impl SecondCopy {
    pub(super) fn apply(&self, folder: &Folder, config: &mut Config, passphrase: &Passphrase) -> Result<()> {
        if self.one_disk {
            config.allow_one_disk = Some(true);
        }
        if let Some(place) = &self.mirror {
            let passphrase = passphrase.unless(self.mirror_passphrase_file.as_deref()).for_file(false)?;
            Mirror::set_up(folder, config, place, &passphrase)?;
        }
        Ok(())
    }
}
