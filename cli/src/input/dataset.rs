//! Another data set for the audit: JSON Lines, or CSV as spreadsheets save it, with any columns.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::{borrow::Cow, cell::Cell, cmp::Reverse, fmt};

use serde::de::{self, Deserializer};
use serde_json::{Map, Value};
use tamandua_os::files::FileError;
use tamandua_telemetry::audit::Table;

use super::sheet::{Row, SEPARATORS, Sheet, clean};
use super::stream;
use crate::failure::{Failure, Result, ensure};

const MAX_FILE_BYTES: usize = 1 << 30;
const MAX_OBJECT_BYTES: usize = 16 << 20;
/// Each column's sketch may take 1.2 MB.
const MAX_COLUMNS: usize = 256;

/// Sketches every column of a file. The column `by` says whose each row is.
pub fn read(path: &Path, by: Option<&str>) -> Result<Table> {
    let (mut text, mut table, mut columns) =
        (BufReader::new(stream::open(path, "rows", MAX_FILE_BYTES)?), Table::default(), BTreeSet::new());
    let is_by = |column: &str| by.is_some_and(|by| by.trim().eq_ignore_ascii_case(column));
    let mut add = |cells: Vec<(&str, &str)>| {
        for (column, cell) in &cells {
            [column, cell]
                .into_iter()
                .try_for_each(|text| stream::check_decoded(text))
                .map_err(Failure::usage)?;
            if !columns.contains(*column) {
                columns.insert(column.to_string());
            }
        }
        ensure!(
            columns.len() <= MAX_COLUMNS,
            Failure::usage(format!("{} has over {MAX_COLUMNS} columns", path.display()))
        );
        table.add_row(cells.iter().find(|(column, _)| is_by(column)).map(|(_, person)| *person), cells);
        Ok(())
    };
    let start = text
        .fill_buf()
        .map_err(|cause| FileError::new("read", path, cause))?
        .trim_ascii_start()
        .first()
        .copied();
    match start {
        Some(b'{' | b'[') => json_rows(path, text, start == Some(b'['), &mut add)?,
        _ => csv_rows(Sheet::new(path, text)?, &mut add)?,
    }
    ensure!(table.rows() > 0, Failure::usage(format!("{} has no rows below a header", path.display())));
    if let Some(by) = by.filter(|_| !columns.iter().any(|column| is_by(column))) {
        return Err(Failure::usage(format!("{} has no column `{by}`", path.display())));
    }
    Ok(table)
}

/// A value as it is compared: a number in a report matches the same digits in a file.
pub(crate) fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => plain(clean(text)).into(),
        Value::Null => String::new(),
        other => plain(&other.to_string()).into(),
    }
}

/// 412 for 412.0, which is how many programs export a column of whole numbers that has a gap, and for a
/// spreadsheet's 4.12E+02. Without its sign, an exponent may be part of a hex id.
fn plain(cell: &str) -> Cow<'_, str> {
    let has_exponent = ["E+", "E-", "e+", "e-"].iter().any(|mark| cell.contains(mark));
    // Six characters could otherwise become three hundred.
    let is_short = |number: &f64| *number == 0.0 || (1e-20..1e20).contains(&number.abs());
    if let Some(number) = cell.parse().ok().filter(|number| has_exponent && is_short(number)) {
        return number.to_string().into();
    }
    let is_whole =
        |(units, zeros): &(&str, &str)| units.parse::<i64>().is_ok() && zeros.trim_matches('0').is_empty();
    cell.split_once('.').filter(is_whole).map_or(cell, |(units, _)| units).into()
}

type Add<'a> = dyn FnMut(Vec<(&str, &str)>) -> Result<()> + 'a;

/// Takes a list's objects one at a time. Its own failure outranks the parser's word for it.
struct Objects<'a, 'b> {
    add: &'a mut Add<'b>,
    failure: Option<Failure>,
    /// The bytes that the next object may still have.
    room: &'a Cell<usize>,
}

impl Objects<'_, '_> {
    fn take<E: de::Error>(&mut self, object: Map<String, Value>) -> Result<(), E> {
        self.room.set(MAX_OBJECT_BYTES);
        let cells: Vec<_> = object.iter().map(|(column, value)| (column, cell(value))).collect();
        self.failure =
            (self.add)(cells.iter().map(|(column, value)| (column.as_str(), value.as_str())).collect()).err();
        self.failure.as_ref().map_or(Ok(()), |failure| Err(E::custom(failure)))
    }
}

impl<'de> de::Visitor<'de> for &mut Objects<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).try_for_each(|object| self.take(object?))
    }
}

struct Rationed<'a, R>(R, &'a Cell<usize>);

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(bytes)?;
        let too_long = || io::Error::other(format!("one is over the limit of {MAX_OBJECT_BYTES} bytes"));
        self.1.set(self.1.get().checked_sub(length).ok_or_else(too_long)?);
        Ok(length)
    }
}

fn json_rows(path: &Path, text: impl Read, is_list: bool, add: &mut Add<'_>) -> Result<()> {
    let room = &Cell::new(MAX_OBJECT_BYTES);
    let (mut json, mut objects) = (
        serde_json::Deserializer::from_reader(BufReader::new(Rationed(text, room))),
        Objects { add, failure: None, room },
    );
    let read = match is_list {
        true => json.deserialize_seq(&mut objects).and_then(|()| json.end()),
        false => json.into_iter().try_for_each(|object| objects.take(object?)),
    };
    let invalid = |error| Failure::usage(format!("{} is not JSON objects: {error}", path.display()));
    read.map_err(|error| objects.failure.unwrap_or_else(|| invalid(error)))
}

fn csv_rows(sheet: Sheet<'_, impl Read>, add: &mut Add<'_>) -> Result<()> {
    let filled = |row: &Row| row.cells().filter(|cell| !cell.is_empty()).count();
    // The separator is the first that splits the most rows, and the header the first of the fullest rows.
    let split = |separator: &u8| Reverse(sheet.top(*separator).filter(|row| filled(row) > 1).count());
    let separator = SEPARATORS.into_iter().min_by_key(split).unwrap_or(b',');
    let Some(header) = sheet.top(separator).min_by_key(|row| Reverse(filled(row))) else { return Ok(()) };
    sheet.for_each(separator, &header, |row| {
        let cells = Vec::from_iter(row.cells().map(plain));
        let named = header.cells().zip(cells.iter().map(AsRef::as_ref));
        Ok(add(named.filter(|(column, _)| !column.is_empty()).collect())?)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn number_is_compared_without_a_needless_point_or_an_exponent() {
        let cells = [json!(412), json!(412.0), json!(" 412.00"), json!(412.5), json!("1.0.0")]
            .map(|value| cell(&value));
        assert_eq!(cells, ["412", "412", "412", "412.5", "1.0.0"]);
        assert_eq!(["4.12E+02", "1.5e-1", "12e4", "case-1"].map(plain), ["412", "0.15", "12e4", "case-1"]);
        assert_eq!(["0.00E+00", "1e+300", "1e+400"].map(plain), ["0", "1e+300", "1e+400"]);
    }
}
