//! How far a store has acknowledged writes.
//!
//! RocksDB cannot tell a write that a crash cut short from one that was synced and damaged later: it either drops
//! both, with all that follows, or refuses both. So the sequence number of each synced write is noted in a file
//! beside the log, and a store that recovers less is refused. The note is not synced, which would double a write's
//! cost. After a loss of power it may be behind, and never ahead.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::{io, path::Path};

use parking_lot::Mutex;

pub(crate) const FILE: &str = "ACKNOWLEDGED";

pub(crate) struct Mark(Mutex<File>);

impl Mark {
    /// A store of release 1, or a checkpoint, has none.
    pub(crate) fn read(store: &Path) -> Option<u64> {
        fs::read_to_string(store.join(FILE)).ok()?.trim().parse().ok()
    }

    pub(crate) fn start(store: &Path, sequence: u64) -> io::Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(store.join(FILE))?;
        let mark = Self(Mutex::new(file));
        mark.advance(|| sequence)?;
        mark.0.lock().sync_all()?;
        Ok(mark)
    }

    /// `sequence` is read under the lock, so that racing writers never move the mark back.
    pub(crate) fn advance(&self, sequence: impl FnOnce() -> u64) -> io::Result<()> {
        let file = self.0.lock();
        file.write_all_at(format!("{:020}\n", sequence()).as_bytes(), 0)
    }
}
