//! The frames of a file of state.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::Genesis;
use tamandua_os::files::FileError;
use tamandua_primitives::codec;

use crate::ArchiveError;

const HEADER: &[u8; 17] = b"tamandua state 1\n";
/// Above a bucket, a blob, and a page of a log's leaves.
const MAX_FRAME_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) enum Kind {
    Preamble,
    Bucket,
    End,
    Data,
}

pub(crate) struct Writer<'a> {
    file: &'a mut dyn Write,
    path: &'a Path,
}

impl<'a> Writer<'a> {
    pub(super) fn start(file: &'a mut dyn Write, path: &'a Path) -> Result<Self, FileError> {
        file.write_all(HEADER).map_err(|cause| FileError::new("write", path, cause))?;
        Ok(Self { file, path })
    }

    pub(crate) fn put(&mut self, kind: Kind, content: &impl BorshSerialize) -> Result<(), ArchiveError> {
        let written = borsh::to_writer(&mut self.file, &(kind, codec::encode(content)));
        Ok(written.map_err(|cause| FileError::new("write", self.path, cause))?)
    }
}

pub(crate) struct Reader {
    file: BufReader<File>,
    path: PathBuf,
}

impl Reader {
    pub(super) fn open(path: &Path) -> Result<Self, FileError> {
        let open = || {
            let (mut file, mut header) = (BufReader::new(File::open(path)?), Vec::new());
            file.by_ref().take(HEADER.len() as u64).read_to_end(&mut header)?;
            let other = || io::Error::other("it is not from `archive export`, or it needs a newer Tamandua");
            (header == HEADER).then_some(file).ok_or_else(other)
        };
        Ok(Self { file: open().map_err(|cause| FileError::new("read", path, cause))?, path: path.to_owned() })
    }

    /// Whether the next frame is of `kind`.
    pub(super) fn is_at(&mut self, kind: Kind) -> bool {
        self.file.fill_buf().is_ok_and(|ahead| ahead.first() == Some(&(kind as u8)))
    }

    /// The next frame, undecoded.
    pub(super) fn next(&mut self) -> Result<(Kind, Vec<u8>), ArchiveError> {
        let mut read = || {
            let (kind, length) = <(Kind, u32)>::deserialize_reader(&mut self.file)?;
            let (limit, mut bytes) =
                (if kind == Kind::Preamble { Genesis::MAX_BYTES } else { MAX_FRAME_BYTES }, Vec::new());
            self.file.by_ref().take(u64::from(length).min(limit as u64)).read_to_end(&mut bytes)?;
            (bytes.len() == length as usize)
                .then_some((kind, bytes))
                .ok_or(io::ErrorKind::UnexpectedEof.into())
        };
        read().map_err(|cause: io::Error| self.wrong(&format!("it is cut short or damaged ({cause})")))
    }

    pub(crate) fn expect<T: BorshDeserialize>(&mut self, kind: Kind) -> Result<T, ArchiveError> {
        let (found, bytes) = self.next()?;
        codec::decode(&bytes, bytes.len())
            .ok()
            .filter(|_| found == kind)
            .ok_or_else(|| self.wrong("it is damaged"))
    }

    pub(crate) fn wrong(&self, reason: &str) -> ArchiveError {
        ArchiveError::WrongState { path: self.path.clone(), reason: reason.into() }
    }
}
