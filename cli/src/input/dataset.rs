//! Another data set for the audit: JSON Lines, or CSV as spreadsheets save it, with any columns.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Map, Value};
use tamandua_os::files;
use tamandua_telemetry::audit::Table;

use super::sheet::{Row, SEPARATORS, Sheet, clean};
use crate::failure::{Failure, Result, ensure};

const MAX_FILE_BYTES: usize = 1 << 30;
/// Each column's sketch may take 1.2 MB.
const MAX_COLUMNS: usize = 256;

/// Sketches every column of a file. The column `by` says whose each row is.
pub fn read(path: &Path, by: Option<&str>) -> Result<Table> {
    let (text, mut table, mut columns) =
        (files::read_text(path, MAX_FILE_BYTES)?, Table::default(), BTreeSet::new());
    let is_by = |column: &str| by.is_some_and(|by| by.trim().eq_ignore_ascii_case(column));
    let mut add = |cells: Vec<(&str, &str)>| {
        for (column, _) in &cells {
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
    if text.trim_start().starts_with(['{', '[']) {
        json_rows(path, &text, &mut add)?
    } else {
        csv_rows(Sheet::new(path, text.as_bytes())?, &mut add)?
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
        Value::String(text) => whole(clean(text)).to_owned(),
        Value::Null => String::new(),
        other => whole(&other.to_string()).to_owned(),
    }
}

/// 412 for 412.0, which is how many programs export a column of whole numbers that has a gap.
fn whole(cell: &str) -> &str {
    let is_whole =
        |(units, zeros): &(&str, &str)| units.parse::<i64>().is_ok() && zeros.trim_matches('0').is_empty();
    cell.split_once('.').filter(is_whole).map_or(cell, |(units, _)| units)
}

type Add<'a> = dyn FnMut(Vec<(&str, &str)>) -> Result<()> + 'a;

fn json_rows(path: &Path, text: &str, add: &mut Add<'_>) -> Result<()> {
    let invalid =
        |error: serde_json::Error| Failure::usage(format!("{} is not JSON objects: {error}", path.display()));
    let mut row = |object: Map<String, Value>| {
        let cells: Vec<_> = object.iter().map(|(column, value)| (column, cell(value))).collect();
        add(cells.iter().map(|(column, value)| (column.as_str(), value.as_str())).collect())
    };
    if text.trim_start().starts_with('[') {
        return serde_json::from_str::<Vec<_>>(text).map_err(invalid)?.into_iter().try_for_each(row);
    }
    serde_json::Deserializer::from_str(text).into_iter().try_for_each(|object| row(object.map_err(invalid)?))
}

fn csv_rows(sheet: Sheet<'_, &[u8]>, add: &mut Add<'_>) -> Result<()> {
    let filled = |row: &Row| row.cells().filter(|cell| !cell.is_empty()).count();
    // The separator is the first that splits the most rows, and the header the first of the fullest rows.
    let split = |separator: &u8| Reverse(sheet.top(*separator).filter(|row| filled(row) > 1).count());
    let separator = SEPARATORS.into_iter().min_by_key(split).unwrap_or(b',');
    let Some(header) = sheet.top(separator).min_by_key(|row| Reverse(filled(row))) else { return Ok(()) };
    sheet.for_each(separator, &header, |row| {
        Ok(add(header
            .cells()
            .zip(row.cells().map(whole))
            .filter(|(column, _)| !column.is_empty())
            .collect())?)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn whole_number_is_compared_without_its_point() {
        let cells = [json!(412), json!(412.0), json!(" 412.00"), json!(412.5), json!("1.0.0")]
            .map(|value| cell(&value));
        assert_eq!(cells, ["412", "412", "412", "412.5", "1.0.0"]);
    }
}
