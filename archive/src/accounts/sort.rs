//! Putting more accounts in order than fit in memory: sorted runs in nameless files, and then one merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, BufReader, BufWriter, Seek};
use std::path::{Path, PathBuf};

use borsh::BorshDeserialize;
use rayon::prelude::*;
use tamandua_ledger::{Address, Amount};
use tamandua_os::files::FileError;

/// About 200 MB.
const RUN_ROWS: usize = 1 << 22;

/// An account, with a number that says where it came from. Rows of one address sort by that.
pub type Row = (Address, u64, Amount);
type Run = Box<dyn Iterator<Item = io::Result<Row>>>;

/// Takes rows in any order.
pub struct Sorter {
    folder: PathBuf,
    run_rows: usize,
    runs: Vec<Run>,
    rows: Vec<Row>,
}

impl Sorter {
    /// One that takes 48 bytes of disk for each row in `folder`, until it ends.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), run_rows: RUN_ROWS, runs: Vec::new(), rows: Vec::new() }
    }

    /// Adds a row.
    pub fn push(&mut self, row: Row) -> Result<(), FileError> {
        self.rows.push(row);
        if self.rows.len() == self.run_rows {
            self.spill().map_err(|cause| FileError::new("sort the accounts in", &self.folder, cause))?;
        }
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        self.rows.par_sort_unstable();
        let mut file = BufWriter::new(tempfile::tempfile_in(&self.folder)?);
        self.rows.drain(..).try_for_each(|row| borsh::to_writer(&mut file, &row))?;
        let mut file = BufReader::new(file.into_inner()?);
        file.rewind()?;
        self.runs.push(Box::new((0..self.run_rows).map(move |_| Row::deserialize_reader(&mut file))));
        Ok(())
    }

    /// All rows in order.
    pub fn finish(self) -> impl Iterator<Item = Result<Row, FileError>> {
        let Self { folder, run_rows, mut runs, mut rows } = self;
        let total = (runs.len() * run_rows + rows.len()) as u64;
        rows.par_sort_unstable();
        runs.push(Box::new(rows.into_iter().map(Ok)));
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
        (1..=total).map(move |done| {
            super::report("sorting the accounts", done, total);
            next().map_err(|cause| FileError::new("sort the accounts in", &folder, cause))
        })
    }
}

#[cfg(test)]
mod tests {
    use tamandua_primitives::{Hash, PublicKey};

    use super::*;

    #[test]
    fn rows_come_out_in_order_however_they_fill_the_runs() {
        let folder = tempfile::tempdir().unwrap();
        for count in 0..30 {
            let row = |line: u64| (Address(PublicKey(Hash::of("test", &(line % 20)).0)), line, Amount(line));
            let mut rows = Vec::from_iter((0..count).map(row));
            let mut sorter = Sorter { run_rows: 7, ..Sorter::new(folder.path()) };
            rows.iter().for_each(|row| sorter.push(*row).unwrap());
            rows.sort();
            assert_eq!(Vec::from_iter(sorter.finish().map(Result::unwrap)), rows);
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
