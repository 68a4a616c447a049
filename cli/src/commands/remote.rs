//! What the commands for backups share, when those are in S3-compatible storage.

use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use tamandua_objects::{Backup, Place, Repository, Saved, is_url};
use tamandua_os::files::{self, FileError};

use crate::context::Context;
use crate::failure::{Exit, Failure, Result};

/// The storage that `place` names, unless it is a path. `has_flags` says that some flag was given which needs that.
pub(super) fn place(place: &Path, has_flags: bool) -> Result<Option<Place>> {
    match place.to_str().filter(|text| is_url(text)) {
        Some(url) => Ok(Some(Place::of_url(url)?)),
        None if has_flags => {
            Err(Failure::usage("those flags are for a backup at s3://BUCKET/PREFIX, not for a path"))
        }
        None => Ok(None),
    }
}

#[derive(clap::Args)]
pub(crate) struct Keep {
    /// At s3://, drop all but this many of the latest backups afterwards [default: drop none]
    #[arg(long, value_name = "N")]
    pub(super) keep: Option<NonZeroUsize>,
}

impl Keep {
    /// Drops the old backups, and reports the new one.
    pub(super) fn finish(
        &self,
        context: &Context,
        repository: &Repository,
        label: &impl Serialize,
        saved: &Saved,
    ) -> Result<()> {
        self.keep.map(|count| repository.keep(count)).transpose()?;
        let mut fields = serde_json::to_value(label).map_err(Failure::failed)?;
        let Saved { backup, bytes, sent_bytes } = saved;
        for (key, value) in [
            ("backup", Value::from(&**backup)),
            ("bytes", (*bytes).into()),
            ("sent_bytes", (*sent_bytes).into()),
        ] {
            fields[key] = value;
        }
        let (all, sent) = (indicatif::HumanBytes(*bytes), indicatif::HumanBytes(*sent_bytes));
        context.print(&fields, || format!("Saved the backup {backup}, of {all}. Of that {sent} were new."))
    }
}

#[derive(clap::Args)]
pub(crate) struct Which {
    /// At s3://, the last backup whose name begins with this, such as a date [default: the latest]
    #[arg(long, value_name = "NAME")]
    pub(super) backup: Option<String>,
}

/// A hidden folder where one command gathers a backup. What a command that died left there is kept or not, as asked.
pub(super) struct Staging {
    pub(super) path: PathBuf,
    is_kept: bool,
    _lock: File,
}

impl Staging {
    /// An empty one in `folder`, which is deleted afterwards.
    pub(super) fn empty(folder: &Path) -> Result<Self> {
        let staging = Self::take(folder, ".uploading", false)?;
        fs::remove_dir_all(&staging.path).ok();
        files::create_secret_folder(&staging.path)?;
        Ok(staging)
    }

    /// One in `folder` with just the files of `backup`. If fetching fails it stays, for the next try.
    pub(super) fn fetch(folder: &Path, repository: &Repository, backup: &Backup) -> Result<Self> {
        let mut staging = Self::take(folder, ".downloading", true)?;
        repository.fetch(backup, |name| staging.path.join(name))?;
        staging.is_kept = false;
        for (_, path) in staging.files()?.iter().filter(|(name, _)| backup.names().all(|own| own != name)) {
            fs::remove_file(path).map_err(|cause| FileError::new("delete", path, cause))?;
        }
        Ok(staging)
    }

    fn take(folder: &Path, name: &str, is_kept: bool) -> Result<Self> {
        files::create_secret_folder(folder)?;
        let lock = File::open(folder).map_err(|cause| FileError::new("open", folder, cause))?;
        let busy = |_| {
            Failure::new(
                Exit::Refused,
                "busy",
                format!("another backup or restore is using {}", folder.display()),
            )
        };
        lock.try_lock().map_err(busy)?;
        Ok(Self { path: folder.join(name), is_kept, _lock: lock })
    }

    pub(super) fn files(&self) -> Result<Vec<(PathBuf, PathBuf)>> {
        Ok(files::tree(&self.path, "".as_ref())?)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if !self.is_kept {
            fs::remove_dir_all(&self.path).ok();
        }
    }
}
