//! From a backup to files.

use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fs::File, io};

use tamandua_os::files::{self, FileError};
use tamandua_os::progress;
use zeroize::Zeroizing;

use crate::bucket::each;
use crate::manifest::{Backup, PIECES, spans};
use crate::{Error, Repository};

impl Repository {
    /// Writes each file of `backup` to the path that `place` gives for its name, for its owner alone. Every piece is
    /// checked against its hash, and one that is right already is not fetched. Gives the bytes that were.
    pub fn fetch(&self, backup: &Backup, place: impl Fn(&Path) -> PathBuf) -> Result<u64, Error> {
        let (paths, mut jobs) = (Vec::from_iter(backup.names().map(place)), Vec::new());
        for (path, file) in paths.iter().zip(backup.files.values()) {
            path.parent().map(files::create_secret_folder).transpose()?;
            with_file(path, |target| target.set_len(file.bytes))?;
            jobs.extend(spans(file.bytes).zip(&file.hashes).map(|(span, hash)| (path, span, hash)));
        }
        let total = backup.files.values().map(|file| file.bytes).sum();
        let (done, fetched) = (AtomicU64::new(0), AtomicU64::new(0));
        each(&jobs, |&(path, (offset, length), hash)| {
            let (mut piece, name) = (Zeroizing::new(vec![0; length]), format!("{PIECES}/{hash}"));
            with_file(path, |file| file.read_exact_at(&mut piece, offset))?;
            if self.seal.hash(&piece) != *hash {
                piece = self.read(&name, length)?;
                if (piece.len(), &self.seal.hash(&piece)) != (length, hash) {
                    return Err(self.damaged(&name));
                }
                with_file(path, |file| file.write_all_at(&piece, offset))?;
                fetched.fetch_add(length as u64, Relaxed);
            }
            progress::report("downloading", done.fetch_add(length as u64, Relaxed) + length as u64, total);
            Ok(())
        })?;
        paths.iter().try_for_each(|path| with_file(path, File::sync_all))?;
        Ok(fetched.into_inner())
    }
}

fn with_file(path: &Path, work: impl FnOnce(&File) -> io::Result<()>) -> Result<(), FileError> {
    let file = File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path);
    file.and_then(|file| work(&file)).map_err(|cause| FileError::new("write", path, cause))
}
