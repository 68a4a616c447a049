//! CSV files as spreadsheets save them: any of three separators, a title above the header, the header in any
//! case and order, spaces, empty rows and extra columns.

use std::path::Path;

use anyhow::Result;
use csv::{ReaderBuilder, StringRecord, StringRecordsIntoIter};
use tamandua_client::files;

use crate::failure::Failure;

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// How far down the header is looked for.
const MAX_TITLE_ROWS: usize = 50;

/// What to take from a file.
pub(crate) struct Table<const N: usize> {
    /// The columns' names, in lower case.
    pub(crate) columns: [&'static str; N],
    /// How many of them, from the first, the file must have. A cell of a missing column is empty.
    pub(crate) required: usize,
    pub(crate) max_rows: usize,
    pub(crate) max_bytes: usize,
}

/// The error for something wrong on one line of a file.
pub(crate) fn at_line(path: &Path, line: u64, reason: impl std::fmt::Display) -> Failure {
    Failure::usage(format!("{}, line {line}: {reason}", path.display()))
}

impl<const N: usize> Table<N> {
    /// Gives `row` the line and the trimmed cells of each row that is not empty. An error that it returns
    /// gets the file and the line put before it.
    pub(crate) fn read(&self, path: &Path, mut row: impl FnMut(u64, [&str; N]) -> Result<()>) -> Result<()> {
        // One kind of line end, so that lines are counted alike.
        let text = files::read_text(path, self.max_bytes)?.replace("\r\n", "\n").replace('\r', "\n");
        let (header, records) =
            SEPARATORS.iter().find_map(|&separator| self.find_header(&text, separator)).ok_or_else(|| {
                let names = self.columns[..self.required].join("` and `");
                Failure::usage(format!("{} has no header row with the columns `{names}`", path.display()))
            })?;
        let places = self.places(&header).map_err(|reason| at_line(path, line_of(&text, &header), reason))?;
        let width = header
            .iter()
            .enumerate()
            .filter(|(_, name)| !clean(name).is_empty())
            .last()
            .map_or(0, |(place, _)| place + 1);

        let mut count = 0;
        for record in records {
            let record = record.map_err(|error| Failure::usage(format!("{}: {error}", path.display())))?;
            if record.iter().all(|cell| clean(cell).is_empty()) {
                continue;
            }
            let line = line_of(&text, &record);
            count += 1;
            if count > self.max_rows {
                return Err(at_line(path, line, format!("there are over {} rows", self.max_rows)).into());
            }
            // An unquoted 1,234 would otherwise be read as 1.
            if record.iter().skip(width).any(|cell| !clean(cell).is_empty()) {
                return Err(at_line(
                    path,
                    line,
                    "it has more cells than the header has names; is a comma unquoted?",
                )
                .into());
            }
            // An open quote would swallow the rows below it in silence.
            let is_row = |line: &str| match self.columns.contains(&"address") {
                true => line.to_ascii_lowercase().contains("tam1"),
                false => line.bytes().filter(|byte| SEPARATORS.contains(byte)).count() + 1 >= self.required,
            };
            let holds_rows = |cell: &str| cell.lines().skip(1).any(is_row);
            if record.iter().any(holds_rows) {
                return Err(
                    at_line(path, line, "a quote is left open, so the rows below it would be lost").into()
                );
            }
            let cells = places.map(|place| place.and_then(|place| record.get(place)).map_or("", clean));
            row(line, cells).map_err(|error| at_line(path, line, format!("{error:#}")))?;
        }
        Ok(())
    }

    fn find_header<'a>(
        &self,
        text: &'a str,
        separator: u8,
    ) -> Option<(StringRecord, StringRecordsIntoIter<&'a [u8]>)> {
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut records = reader.into_records();
        let has = |record: &StringRecord, column: &str| {
            record.iter().any(|name| clean(name).eq_ignore_ascii_case(column))
        };
        let mut top = records.by_ref().take(MAX_TITLE_ROWS).flatten();
        let header =
            top.find(|record| self.columns[..self.required].iter().all(|column| has(record, column)))?;
        Some((header, records))
    }

    fn places(&self, header: &StringRecord) -> Result<[Option<usize>; N], String> {
        let mut places = [None; N];
        for (place, name) in header.iter().enumerate() {
            let column = self.columns.iter().position(|column| clean(name).eq_ignore_ascii_case(column));
            if column.is_some_and(|column| places[column].replace(place).is_some()) {
                return Err(format!("there are two columns named `{}`", clean(name)));
            }
        }
        Ok(places)
    }
}

/// Without the spaces, seen or not, that copying and pasting leaves.
fn clean(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
}

/// The reader's position is before any blank lines that it skipped.
fn line_of(text: &str, record: &StringRecord) -> u64 {
    record.position().map_or(0, |position| {
        let blank =
            text.as_bytes().iter().skip(position.byte() as usize).take_while(|&&byte| byte == b'\n').count();
        position.line() + blank as u64
    })
}
