//! Files that a crash leaves whole, and reads with a limit.
//!
//! A write goes to a temporary file in the same folder, which is synced and then renamed; the folder is
//! synced last. So after a crash the path holds the old bytes or the new ones, never a mixture.

use std::{
    fs::{self, DirBuilder, File, Permissions},
    io::{self, Read, Write},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Path, PathBuf},
};

pub use tamandua_error::FileError;

const MAX_PIPE_BYTES: usize = 128 << 20;

/// Creates or replaces a file, and creates any missing folders above it.
pub fn write_atomic(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), FileError> {
    write(path.as_ref(), bytes.as_ref(), Readers::Anyone, Existing::Replace)
}

/// [`write_atomic`] for what `fill` writes. If it fails, the path stays as it was.
pub fn write_atomic_with<E: From<FileError>>(
    path: &Path,
    fill: impl FnOnce(&File) -> Result<(), E>,
) -> Result<(), E> {
    write_with(path, Readers::Anyone, Existing::Replace, fill)
}

/// [`write_atomic`] for a file that only its owner may read, at any moment.
pub fn write_secret(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), FileError> {
    write(path.as_ref(), bytes.as_ref(), Readers::Owner, Existing::Replace)
}

/// [`write_secret`] that never replaces a file: of several racing writers, all but one get `AlreadyExists`.
pub fn create_secret(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), FileError> {
    write(path.as_ref(), bytes.as_ref(), Readers::Owner, Existing::Keep)
}

/// Reads a file of at most `limit` bytes. A pipe or a device, whose length is unknown, has at most 128 MiB.
pub fn read_limited(path: impl AsRef<Path>, limit: usize) -> Result<Vec<u8>, FileError> {
    let read = || {
        let file = File::open(&path)?;
        let metadata = file.metadata()?;
        let limit = if metadata.is_file() { limit } else { limit.min(MAX_PIPE_BYTES) } as u64;
        let check = |length: u64| {
            let cause = || format!("it is over the limit of {limit} bytes");
            if length <= limit { Ok(()) } else { Err(io::Error::new(io::ErrorKind::FileTooLarge, cause())) }
        };
        check(metadata.len())?;
        // Sized once, so that growing leaves no copy of a secret behind.
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(metadata.len() as usize + 1)?;
        file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
        check(bytes.len() as u64).map(|()| bytes)
    };
    read().map_err(|cause| FileError::new("read", &path, cause))
}

/// Reads a text file of at most `limit` bytes, as editors save them: UTF-8 with or without a byte-order mark,
/// or UTF-16 with one.
pub fn read_text(path: impl AsRef<Path>, limit: usize) -> Result<String, FileError> {
    let bytes = zeroize::Zeroizing::new(read_limited(&path, limit)?);
    let (text, _, has_loss) = encoding_rs::UTF_8.decode(&bytes);
    if !has_loss {
        return Ok(text.into_owned());
    }
    let text = zeroize::Zeroizing::new(text.into_owned());
    let line = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default().split('\n').count();
    let cause = format!("line {line} is not Unicode text; save it as UTF-8");
    Err(FileError::new("read", &path, io::Error::new(io::ErrorKind::InvalidData, cause)))
}

/// Creates any missing folders down to `path`, for their owner alone.
pub fn create_secret_folder(path: impl AsRef<Path>) -> Result<(), FileError> {
    create_folder(path.as_ref(), 0o700)
}

/// What a folder of data holds. It may be the root of a disk, so `lost+found` is left out, and so are hidden names,
/// under which a copy is kept on that same disk.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let is_data = |name: &[u8]| !name.starts_with(b".") && name != b"lost+found";
    let listed = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let listed = listed.map_err(|cause| FileError::new("list", folder, cause))?.into_iter();
    Ok(listed
        .filter(|entry| is_data(entry.file_name().as_encoded_bytes()))
        .map(|entry| entry.path())
        .collect())
}

/// Each file among the [`entries`] of `root/folder` and of the folders in it, by its name from `root` and its path.
pub fn tree(root: &Path, folder: &Path) -> Result<Vec<(PathBuf, PathBuf)>, FileError> {
    let mut found = Vec::new();
    for path in entries(&root.join(folder))? {
        let name = folder.join(path.file_name().unwrap_or_default());
        if path.is_dir() { found.extend(tree(root, &name)?) } else { found.push((name, path)) }
    }
    Ok(found)
}

/// Deletes the [`entries`] of a folder, if it exists. The folder stays, since it may be a link or a mount.
pub fn empty(folder: &Path) -> Result<(), FileError> {
    for path in if folder.exists() { entries(folder)? } else { Vec::new() } {
        let removed = if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        removed.map_err(|cause| FileError::new("delete", &path, cause))?;
    }
    Ok(())
}

/// Renames within one disk, creates any missing folders for their owner alone, and syncs.
pub fn rename(from: &Path, to: &Path) -> Result<(), FileError> {
    create_secret_folder(folder_of(to))?;
    fs::rename(from, to)
        .and_then(|()| File::open(folder_of(to))?.sync_all())
        .map_err(|cause| FileError::new("create", to, cause))
}

/// A new folder lasts through a loss of power only once the one above it is synced.
fn create_folder(path: &Path, mode: u32) -> Result<(), FileError> {
    let new: Vec<_> =
        path.ancestors().take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists()).collect();
    let created = DirBuilder::new().recursive(true).mode(mode).create(path);
    created
        .and_then(|()| new.iter().try_for_each(|folder| File::open(folder_of(folder))?.sync_all()))
        .map_err(|cause| FileError::new("create the folder", path, io::Error::other(cause)))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

enum Readers {
    Anyone,
    Owner,
}

enum Existing {
    Replace,
    Keep,
}

fn write(path: &Path, bytes: &[u8], readers: Readers, existing: Existing) -> Result<(), FileError> {
    write_with(path, readers, existing, |mut file| {
        file.write_all(bytes).map_err(|cause| FileError::new("write", path, cause))
    })
}

fn write_with<E: From<FileError>>(
    path: &Path,
    readers: Readers,
    existing: Existing,
    fill: impl FnOnce(&File) -> Result<(), E>,
) -> Result<(), E> {
    let (file_mode, folder_mode) = match readers {
        Readers::Anyone => (0o666, 0o777),
        Readers::Owner => (0o600, 0o700),
    };
    let folder = folder_of(path);
    create_folder(folder, folder_mode)?;
    let failed = |cause| FileError::new("write", path, cause);
    let file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(file_mode))
        .tempfile_in(folder)
        .map_err(failed)?;
    fill(file.as_file())?;
    let finish = || {
        file.as_file().sync_all()?;
        match existing {
            Existing::Replace => file.persist(path)?,
            Existing::Keep => file.persist_noclobber(path)?,
        };
        File::open(folder)?.sync_all()
    };
    Ok(finish().map_err(failed)?)
}
