//! A text file that is read as it comes, since it may not fit in memory.

use std::io::{self, Read};
use std::{fs::File, path::Path};

use encoding_rs_io::DecodeReaderBytesBuilder;
use tamandua_os::{files::FileError, progress};

/// Its text in UTF-8. What cannot be decoded comes as U+FFFD, which [`check_decoded`] refuses.
pub(super) fn open(path: &Path, contents: &str, limit: usize) -> Result<impl Read + use<>, FileError> {
    let open = || File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
    let (total, file) = open().map_err(|cause| FileError::new("read", path, cause))?;
    let file = Metered { file, task: format!("reading the {contents}"), done: 0, total, limit };
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .strip_bom(true)
        .build(file))
}

/// For text that is used.
pub(super) fn check_decoded(text: &str) -> anyhow::Result<()> {
    anyhow::ensure!(
        !text.contains(char::REPLACEMENT_CHARACTER),
        "`{text:.80}` is not Unicode text; save the file as UTF-8"
    );
    Ok(())
}

/// A file that has a limit, and reports how far it has been read.
struct Metered {
    file: File,
    task: String,
    done: u64,
    /// Zero for a pipe.
    total: u64,
    limit: usize,
}

impl Read for Metered {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.done.max(self.total) > self.limit as u64 {
            let cause = format!("it is over the limit of {} bytes", self.limit);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        let length = self.file.read(bytes)?;
        self.done += length as u64;
        progress::report(&self.task, self.done.min(self.total), self.total);
        Ok(length)
    }
}
