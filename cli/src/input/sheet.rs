//! CSV files as spreadsheets save them: any of three separators, any line ends, a title above the header, spaces
//! and empty rows.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use csv::{ReaderBuilder, StringRecord};
use tamandua_os::files::FileError;

use crate::failure::{Failure, Result};

pub(super) const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// How far down the header is looked for.
const MAX_TITLE_ROWS: usize = 50;
pub(super) const OPEN_QUOTE: &str = "a quote is left open, so the rows below it would be lost";
const MAX_LINE_BYTES: usize = 1 << 20;
/// The part of a file that is kept in memory, to look for its header in.
const TOP_BYTES: usize = (MAX_TITLE_ROWS + 1) * MAX_LINE_BYTES;

/// The error for something wrong on one line of a file.
pub(super) fn at_line(path: &Path, line: u64, reason: impl fmt::Display) -> Failure {
    Failure::usage(format!("{}, line {line}: {reason}", path.display()))
}

/// Without the spaces, seen or not, that copying and pasting leaves.
pub(super) fn clean(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
}

pub(super) struct Sheet<'a, R> {
    path: &'a Path,
    top: Vec<u8>,
    rest: Lines<'a, R>,
}

/// A file's text with one kind of line end, and an empty line after its last. A failure is the cause of its error.
struct Lines<'a, R> {
    path: &'a Path,
    /// None once it has ended.
    text: Option<BufReader<R>>,
    count: u64,
    ready: VecDeque<u8>,
}

/// A row that is not empty.
pub(super) struct Row {
    pub(super) line: u64,
    record: StringRecord,
    /// Whether its last quote runs on to the end of the file.
    is_open: bool,
}

impl Row {
    pub(super) fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(clean)
    }

    /// Empty past the row's end.
    pub(super) fn cell(&self, place: usize) -> &str {
        self.record.get(place).map_or("", clean)
    }

    /// Up to the last cell that is not empty.
    pub(super) fn width(&self) -> usize {
        (0..self.record.len()).rfind(|&place| !self.cell(place).is_empty()).map_or(0, |place| place + 1)
    }
}

impl<R: Read> Lines<'_, R> {
    fn read_line(&mut self) -> io::Result<()> {
        let Some(text) = &mut self.text else { return Ok(()) };
        let (mut line, mut end) = (Vec::new(), None);
        while end.is_none() && line.len() <= MAX_LINE_BYTES && !text.fill_buf()?.is_empty() {
            let bytes = text.buffer();
            let length = bytes.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(bytes.len());
            line.extend_from_slice(&bytes[..length]);
            end = bytes.get(length).copied();
            text.consume(length + usize::from(end.is_some()));
        }
        if end == Some(b'\r') && text.fill_buf()?.starts_with(b"\n") {
            text.consume(1);
        }
        self.count += 1;
        let refuse = |reason: &str| Err(io::Error::other(at_line(self.path, self.count, reason)));
        if line.len() > MAX_LINE_BYTES {
            return refuse(&format!("it is over the limit of {MAX_LINE_BYTES} bytes"));
        }
        line.push(b'\n');
        if end.is_none() {
            // Only an open quote takes a second line end into its row.
            line.push(b'\n');
            self.text = None;
        }
        self.ready = line.into();
        Ok(())
    }
}

impl<R: Read> Read for Lines<'_, R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.ready.is_empty() {
            self.read_line()?;
        }
        self.ready.read(bytes)
    }
}

fn unreadable(path: &Path, error: io::Error) -> Failure {
    error.downcast::<Failure>().unwrap_or_else(|cause| FileError::new("read", path, cause).into())
}

/// The rows of `text`, which [`Lines`] gave.
fn rows(text: impl BufRead, separator: u8) -> impl Iterator<Item = io::Result<Row>> {
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.take(u64::MAX));
    let mut next = move || {
        let mut record = StringRecord::new();
        let is_there = reader.read_record(&mut record).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            _ => io::ErrorKind::InvalidData.into(),
        })?;
        let (end, text) = (reader.position().clone(), reader.get_mut());
        let is_open = end.byte() == u64::MAX - text.limit() && text.fill_buf()?.is_empty();
        // Counted back from its end, since the position of its start is before any blank lines.
        let line_ends = record.as_slice().matches('\n').count() as u64 + u64::from(!is_open);
        Ok(is_there.then(|| Row { line: end.line() - line_ends, record, is_open }))
    };
    let is_row = |row: &io::Result<Row>| row.as_ref().map_or(true, |row| row.is_open || row.width() > 0);
    std::iter::from_fn(move || next().transpose()).filter(is_row)
}

impl<'a, R: Read> Sheet<'a, R> {
    pub(super) fn new(path: &'a Path, text: R) -> Result<Self> {
        let mut rest = Lines { path, text: Some(BufReader::new(text)), count: 0, ready: VecDeque::new() };
        let mut top = Vec::new();
        rest.by_ref()
            .take(TOP_BYTES as u64)
            .read_to_end(&mut top)
            .map_err(|error| unreadable(path, error))?;
        Ok(Self { path, top, rest })
    }

    /// The rows that may be the header.
    pub(super) fn top(&self, separator: u8) -> impl Iterator<Item = Row> {
        rows(&self.top[..], separator).map_while(Result::ok).take(MAX_TITLE_ROWS)
    }

    /// Gives `visit` each row below `header`. An error that it returns gets the file and the line put before it.
    pub(super) fn for_each(
        self,
        separator: u8,
        header: &Row,
        mut visit: impl FnMut(&Row) -> anyhow::Result<()>,
    ) -> Result<()> {
        let width = header.width();
        let mut check = |row: &Row| {
            anyhow::ensure!(!row.is_open, OPEN_QUOTE);
            // An unquoted 1,234 would otherwise be read as 1.
            anyhow::ensure!(
                row.width() <= width,
                "it has more cells than the header has names; is a comma unquoted?"
            );
            visit(row)
        };
        for row in rows(self.top.chain(BufReader::new(self.rest)), separator) {
            let row = row.map_err(|error| unreadable(self.path, error))?;
            if row.line > header.line {
                check(&row).map_err(|error| at_line(self.path, row.line, format!("{error:#}")))?;
            }
        }
        Ok(())
    }
}
