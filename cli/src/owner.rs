//! Keeping root out of a service's home, where its files would be ones that the service cannot change.

use std::os::unix::fs::MetadataExt;
use std::{fs, path::Path, process::Command};

use crate::failure::{Exit, Failure, Result};

pub(crate) fn check(home: &Path) -> Result<()> {
    let Some(owner) = rustix::process::geteuid().is_root().then(|| other_owner(home)).flatten() else {
        return Ok(());
    };
    let message = format!(
        "{} belongs to {owner}, who could not use the files that root would leave there. Put \
         `runuser -u {owner} --` before this command",
        home.display()
    );
    Err(Failure::new(Exit::Refused, "wrong_user", message))
}

/// A container's volume may belong to a number that is no user here. It counts only once it has files of its own.
fn other_owner(home: &Path) -> Option<String> {
    let owners = Vec::from_iter(
        fs::read_dir(home).ok()?.flatten().filter_map(|entry| Some(entry.metadata().ok()?.uid())),
    );
    let uid = home.metadata().ok()?.uid();
    if uid == 0 || (!owners.is_empty() && !owners.contains(&uid)) {
        return None;
    }
    let name =
        Command::new("id").args(["-nu", &uid.to_string()]).output().ok().filter(|id| id.status.success());
    name.map(|id| String::from_utf8_lossy(&id.stdout).trim().to_owned())
        .or((!owners.is_empty()).then(|| uid.to_string()))
}
