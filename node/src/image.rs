//! A still image of a node's data, taken while it runs: what a power cut would have left.
//!
//! A command asks by creating `image/request`. The node pauses its CometBFT, links or copies that one's files and
//! checkpoints its own store, lets CometBFT go on, and renames `image/partial` to `image/ready`. Files that never
//! change are hard links, so the pause is short whatever the size. Those cannot cross disks, so each part is kept in
//! `.image` below its original, and `ready` only points there. Only someone who can write to the home can ask.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use tamandua_os::files::{self, FileError};

use crate::{Home, HomeLock, NodeError};
use tamandua_os::process::Child;
use tamandua_store::RocksStore;

const TIMEOUT: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(20);

const PARTS: [&str; 2] = ["cometbft/data", "store"];
const COPY: &str = ".image";

fn path(home: &Home, name: &str) -> PathBuf {
    home.path().join("image").join(name)
}

/// A node's store and CometBFT data, which nothing changes until this is dropped.
pub struct Image {
    /// Laid out as a home. It is the node's own if that is stopped.
    still: Home,
    is_copy: bool,
    _lock: HomeLock,
}

impl Image {
    /// The image of the node in `home`, running or not.
    pub fn take(home: &Home) -> Result<Self, NodeError> {
        match home.lock() {
            Err(NodeError::HomeInUse(_)) => Self::request(home),
            lock => Ok(Self { still: home.clone(), is_copy: false, _lock: lock? }),
        }
    }

    fn request(home: &Home) -> Result<Self, NodeError> {
        let (folder, ready, failed) = (path(home, ""), path(home, "ready"), path(home, "failed"));
        fs::create_dir_all(&folder).map_err(|cause| FileError::new("create", &folder, cause))?;
        let lock = Home::new(folder).lock().map_err(|error| match error {
            NodeError::HomeInUse(_) => NodeError::Image("another backup or verification is under way".into()),
            other => other,
        })?;
        fs::remove_dir_all(&ready).ok();
        fs::remove_file(&failed).ok();
        files::write_atomic(path(home, "request"), "")?;
        let asked = Instant::now();
        while !ready.exists() {
            if let Ok(reason) = files::read_text(&failed, 4096) {
                return Err(NodeError::Image(reason));
            }
            if asked.elapsed() > TIMEOUT {
                fs::remove_file(path(home, "request")).ok();
                return Err(NodeError::Image("the process that has the home did not answer".into()));
            }
            thread::sleep(POLL);
        }
        Ok(Self { still: Home::new(ready), is_copy: true, _lock: lock })
    }

    /// Where the store and CometBFT's `data` are.
    pub fn home(&self) -> &Home {
        &self.still
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        if self.is_copy {
            let copies = PARTS.iter().filter_map(|part| fs::read_link(self.still.path().join(part)).ok());
            copies.for_each(|copy| _ = fs::remove_dir_all(copy));
            fs::remove_dir_all(self.still.path()).ok();
        }
    }
}

/// The running node's side: makes an image if one was asked for.
pub(crate) fn serve(home: &Home, comet: &mut Child, store: &RocksStore) {
    if fs::remove_file(path(home, "request")).is_err() {
        return;
    }
    let partial = Home::new(path(home, "partial"));
    fs::remove_dir_all(partial.path()).ok();
    let copies = PARTS.map(|part| home.path().join(part).join(COPY));
    let remove_copies = || copies.iter().for_each(|copy| _ = fs::remove_dir_all(copy));
    remove_copies();
    let make = || {
        let [blocks, rows] = &copies;
        link_tree(&home.cometbft().join("data"), blocks).map_err(|error| error.to_string())?;
        store.checkpoint(rows).map_err(|error| error.to_string())?;
        let point = |(copy, part)| symlink(copy, partial.path().join(part));
        fs::create_dir_all(partial.cometbft())
            .and_then(|()| copies.iter().zip(PARTS).try_for_each(point))
            .map_err(|error| error.to_string())
    };
    let made = comet.paused(make).map_err(|error| error.to_string()).flatten();
    if let Err(reason) =
        made.and_then(|()| fs::rename(partial.path(), path(home, "ready")).map_err(|e| e.to_string()))
    {
        tracing::error!("cannot make an image: {reason}");
        fs::remove_dir_all(partial.path()).ok();
        remove_copies();
        files::write_atomic(path(home, "failed"), reason).ok();
    }
}

/// Copies a folder of databases, with hard links for their tables. LevelDB and RocksDB write a table once and then
/// leave it alone; one that is not finished is in no manifest.
pub fn link_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for source in files::entries(from).map_err(io::Error::other)? {
        let target = to.join(source.file_name().unwrap_or_default());
        if source.is_dir() {
            // An archive signs nothing, so it has no use for the consensus log.
            if !source.ends_with("cs.wal") {
                link_tree(&source, &target)?;
            }
        } else if source.extension().is_none_or(|kind| kind != "ldb" && kind != "sst" && kind != "blob")
            || fs::hard_link(&source, &target).is_err()
        {
            fs::copy(&source, &target)?;
        }
    }
    Ok(())
}
