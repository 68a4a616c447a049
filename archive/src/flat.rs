//! Bytes that are read and written by position: a file, or memory that stands for one.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::Path;

use parking_lot::RwLock;
use tamandua_os::files::FileError;

/// Where an archive keeps its scalars. It believes nothing that it reads there, so this need never be synced.
pub trait FlatFile: Send + Sync {
    /// Reads from `offset` on. What lies past the end leaves its part of `bytes` as it was.
    fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()>;

    /// Writes from `offset` on, and grows if need be.
    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()>;
}

/// Opens the file at `path`, or creates it.
pub(crate) fn open(path: &Path) -> Result<File, FileError> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
    let file = file.map_err(|cause| FileError::new("open", path, cause))?;
    // Reading ahead would fetch buckets that nobody wants.
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::Random).ok();
    Ok(file)
}

impl FlatFile for File {
    fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        match self.read_exact_at(bytes, offset) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(()),
            other => other,
        }
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.write_all_at(bytes, offset)
    }
}

/// A [`FlatFile`] in memory, whose bytes a test can damage.
#[derive(Default)]
pub struct MemoryFile(pub RwLock<Vec<u8>>);

impl FlatFile for MemoryFile {
    fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let all = self.0.read();
        let rest = all.get(offset as usize..).unwrap_or_default();
        let length = rest.len().min(bytes.len());
        bytes[..length].copy_from_slice(&rest[..length]);
        Ok(())
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let (mut all, end) = (self.0.write(), offset as usize + bytes.len());
        if all.len() < end {
            all.resize(end, 0);
        }
        all[offset as usize..end].copy_from_slice(bytes);
        Ok(())
    }
}
