//! Adding a backup, and dropping old ones.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{fs::File, num::NonZeroUsize, path::PathBuf, time::SystemTime};

use serde::Serialize;
use tamandua_os::{files::FileError, progress};
use zeroize::Zeroizing;

use crate::bucket::each;
use crate::manifest::{BACKUPS, Backup, PIECES, Pieces, spans};
use crate::{Error, Repository};

/// A backup that has been added.
#[derive(Clone, Debug, Serialize)]
pub struct Saved {
    /// Its name.
    pub backup: String,
    /// The length of its files.
    pub bytes: u64,
    /// How much of that the storage did not have.
    pub sent_bytes: u64,
}

impl Repository {
    /// Adds a backup of `files`, each a name and a path. Nothing may change them meanwhile.
    pub fn save(
        &self,
        kind: &str,
        label: &impl Serialize,
        files: &[(PathBuf, PathBuf)],
    ) -> Result<Saved, Error> {
        // Or a restore would find another thing's backup as the latest. A damaged one must not stop new ones.
        if let Some(last) = self.backups()?.last().and_then(|name| self.manifest(name).ok()) {
            last.label::<serde_json::Value>(kind)?;
        }
        let (mut listed, mut jobs) = (BTreeMap::new(), Vec::new());
        for (name, path) in files {
            let bytes = path.metadata().map_err(|cause| FileError::new("read", path, cause))?.len();
            listed.insert(name.clone(), Pieces { bytes, hashes: Vec::new() });
            jobs.extend(spans(bytes).map(|span| (name, path, span)));
        }
        let (stored, bytes) = (self.bucket.list(PIECES)?, listed.values().map(|file| file.bytes).sum());
        let (done, sent) = (AtomicU64::new(0), AtomicU64::new(0));
        let hashes = each(&jobs, |&(_, path, (offset, length))| {
            let mut piece = Zeroizing::new(vec![0; length]);
            let read = File::open(path).and_then(|file| file.read_exact_at(&mut piece, offset));
            read.map_err(|cause| FileError::new("read", path, cause))?;
            let hash = self.seal.hash(&piece);
            if stored.get(&hash.to_string()) != Some(&((length + self.seal.overhead()) as u64)) {
                self.write(&format!("{PIECES}/{hash}"), &piece)?;
                sent.fetch_add(length as u64, Relaxed);
            }
            progress::report("uploading", done.fetch_add(length as u64, Relaxed) + length as u64, bytes);
            Ok(hash)
        })?;
        for ((name, ..), hash) in jobs.iter().zip(hashes) {
            listed.entry((*name).clone()).or_default().hashes.push(hash);
        }
        let manifest = serde_json::to_value(label)
            .and_then(|label| serde_json::to_vec(&Backup { kind: kind.into(), label, files: listed }));
        let backup = humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace(':', "");
        self.write(
            &format!("{BACKUPS}/{backup}"),
            &manifest.map_err(|error| Error::Input(error.to_string()))?,
        )?;
        Ok(Saved { backup, bytes, sent_bytes: sent.into_inner() })
    }

    /// Drops all but the `count` latest backups, and then the pieces that none of those needs.
    pub fn keep(&self, count: NonZeroUsize) -> Result<(), Error> {
        let (names, mut needed) = (self.backups()?, BTreeSet::new());
        let (dropped, kept) = names.split_at(names.len().saturating_sub(count.get()));
        for name in kept {
            needed.extend(
                self.manifest(name)?.files.values().flat_map(|file| &file.hashes).map(ToString::to_string),
            );
        }
        dropped.iter().try_for_each(|name| self.bucket.delete(&format!("{BACKUPS}/{name}")))?;
        let unneeded =
            Vec::from_iter(self.bucket.list(PIECES)?.into_keys().filter(|name| !needed.contains(name)));
        each(&unneeded, |name| self.bucket.delete(&format!("{PIECES}/{name}"))).map(drop)
    }

    pub(crate) fn write(&self, name: &str, plain: &[u8]) -> Result<(), Error> {
        self.bucket.put(name, self.seal.close(name, plain)?)
    }
}
