//! Putting more rows in order than fit in memory: sorted runs in nameless files, and then a merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use borsh::{BorshDeserialize, BorshSerialize};
use rayon::prelude::*;

use crate::files::FileError;

const RUN_BYTES: usize = 192 << 20;
const BUFFER_BYTES: usize = 256 << 10;

/// Takes rows in any order. They have about their encoding's size on disk, until it is dropped.
pub struct Sorter<T> {
    folder: PathBuf,
    run_bytes: usize,
    /// Each with its number of rows.
    runs: Vec<(File, usize)>,
    rows: Vec<T>,
    bytes: usize,
}

/// A file, from a place of this reader's own.
struct At<'a>(&'a File, u64);

impl Read for At<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(bytes, self.1).inspect(|&length| self.1 += length as u64)
    }
}

impl<T: BorshSerialize + BorshDeserialize + Clone + Ord + Send> Sorter<T> {
    /// One that keeps its runs in `folder`.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), run_bytes: RUN_BYTES, runs: Vec::new(), rows: Vec::new(), bytes: 0 }
    }

    /// Adds a row.
    pub fn push(&mut self, row: T) -> Result<(), FileError> {
        self.bytes += size_of::<T>() + borsh::object_length(&row).unwrap_or(0);
        self.rows.push(row);
        if self.bytes >= self.run_bytes {
            self.spill().map_err(|cause| FileError::new("sort rows in", &self.folder, cause))?;
        }
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        self.rows.par_sort_unstable();
        let mut file = BufWriter::with_capacity(BUFFER_BYTES, tempfile::tempfile_in(&self.folder)?);
        self.rows.iter().try_for_each(|row| borsh::to_writer(&mut file, row))?;
        self.runs.push((file.into_inner()?, self.rows.len()));
        self.rows.clear();
        self.bytes = 0;
        Ok(())
    }

    /// All rows in order, as often as it is asked.
    pub fn sorted(&mut self) -> impl ExactSizeIterator<Item = Result<T, FileError>> {
        self.rows.par_sort_unstable();
        let total = self.runs.iter().map(|(_, count)| count).sum::<usize>() + self.rows.len();
        let mut runs: Vec<Box<dyn Iterator<Item = io::Result<T>>>> =
            vec![Box::new(self.rows.iter().cloned().map(Ok))];
        for (file, count) in &self.runs {
            let mut file = BufReader::with_capacity(BUFFER_BYTES, At(file, 0));
            runs.push(Box::new((0..*count).map(move |_| T::deserialize_reader(&mut file))));
        }
        // `drained` has the runs that have no row among the `heads`.
        let (mut heads, mut drained) = (BinaryHeap::new(), Vec::from_iter(0..runs.len()));
        let mut next = move || {
            for run in drained.drain(..) {
                heads.extend(runs[run].next().transpose()?.map(|row| Reverse((row, run))));
            }
            let Reverse((row, run)) = heads.pop().ok_or(io::ErrorKind::UnexpectedEof)?;
            drained.push(run);
            Ok(row)
        };
        let folder = &self.folder;
        (0..total).map(move |_| next().map_err(|cause| FileError::new("sort rows in", folder, cause)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_out_in_order_twice_however_they_fill_the_runs() {
        let folder = tempfile::tempdir().unwrap();
        for count in 0..30u64 {
            let mut rows = Vec::from_iter((0..count).map(|line| ((line * 7 % 20).to_string(), line)));
            let mut sorter = Sorter { run_bytes: 300, ..Sorter::new(folder.path()) };
            rows.iter().for_each(|row| sorter.push(row.clone()).unwrap());
            rows.sort();
            (0..2).for_each(|_| assert_eq!(Vec::from_iter(sorter.sorted().map(Result::unwrap)), rows));
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
