//! CSV files as spreadsheets save them: any of three separators, any line ends, a title above the header, spaces
//! and empty rows.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use csv::{ReaderBuilder, StringRecord};

use crate::failure::Failure;

pub(super) const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// How far down the header is looked for.
pub(super) const MAX_TITLE_ROWS: usize = 50;
pub(super) const OPEN_QUOTE: &str = "a quote is left open, so the rows below it would be lost";
const MAX_LINE_BYTES: usize = 1 << 20;

/// The error for something wrong on one line of a file.
pub(super) fn at_line(path: &Path, line: u64, reason: impl fmt::Display) -> Failure {
    Failure::usage(format!("{}, line {line}: {reason}", path.display()))
}

/// Without the spaces, seen or not, that copying and pasting leaves.
pub(super) fn clean(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
}

pub(super) struct Sheet<'a> {
    path: &'a Path,
    /// With one kind of line end, and one after the last line.
    text: String,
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

impl<'a> Sheet<'a> {
    pub(super) fn new(path: &'a Path, mut text: String) -> Result<Self, Failure> {
        if text.contains('\r') {
            text = text.replace("\r\n", "\n");
            text = text.replace('\r', "\n");
        }
        if let Some((_, line)) = text.split('\n').zip(1..).find(|(line, _)| line.len() > MAX_LINE_BYTES) {
            return Err(at_line(path, line, format!("it is over the limit of {MAX_LINE_BYTES} bytes")));
        }
        // Only an open quote takes a second line end into its row.
        text.reserve_exact(2);
        text += "\n\n";
        Ok(Self { path, text })
    }

    pub(super) fn rows(&self, separator: u8) -> impl Iterator<Item = Row> {
        let bytes = self.text.as_bytes();
        let mut reader =
            ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(bytes);
        let rows = std::iter::from_fn(move || {
            let (start, mut record) = (reader.position().clone(), StringRecord::new());
            if !reader.read_record(&mut record).expect("rows of any width are read from UTF-8 in memory") {
                return None;
            }
            // The reader's position is before any blank lines that it skipped.
            let blank = bytes[start.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
            let is_open = reader.position().byte() as usize == bytes.len();
            Some(Row { line: start.line() + blank as u64, record, is_open })
        });
        rows.filter(|row| row.is_open || row.width() > 0)
    }

    /// Gives `visit` each row below `header`. An error that it returns gets the file and the line put before it.
    pub(super) fn for_each(
        &self,
        separator: u8,
        header: &Row,
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<(), Failure> {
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
        let mut rows = self.rows(separator).filter(|row| row.line > header.line);
        rows.try_for_each(|row| {
            check(&row).map_err(|error| at_line(self.path, row.line, format!("{error:#}")))
        })
    }
}
