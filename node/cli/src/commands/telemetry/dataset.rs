//! Another data set for the audit: JSON Lines, or CSV as spreadsheets save it, with any columns.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};
use csv::{ReaderBuilder, StringRecord};
use serde_json::{Map, Value};
use tamandua_client::files;
use tamandua_telemetry::audit::Table;

use crate::failure::Failure;
use crate::input::table::at_line;

const MAX_FILE_BYTES: usize = 1 << 30;
/// Each column's sketch may take 1.2 MB.
const MAX_COLUMNS: usize = 256;
/// How far down the header is looked for.
const MAX_TITLE_ROWS: usize = 50;

/// Sketches every column of a file. The column `by` says whose each row is.
pub(super) fn read(path: &Path, by: Option<&str>) -> Result<Table> {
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
        csv_rows(path, &text, &mut add)?
    }
    ensure!(table.rows() > 0, Failure::usage(format!("{} has no rows below a header", path.display())));
    if let Some(by) = by.filter(|_| !columns.iter().any(|column| is_by(column))) {
        return Err(Failure::usage(format!("{} has no column `{by}`", path.display())).into());
    }
    Ok(table)
}

/// A value as it is compared: a number in a report matches the same digits in a file.
pub(super) fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => clean(text).to_owned(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn clean(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}'))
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

fn csv_rows(path: &Path, text: &str, add: &mut Add<'_>) -> Result<()> {
    let records = |separator| {
        ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes())
            .into_records()
    };
    let filled = |record: &StringRecord| record.iter().filter(|cell| !clean(cell).is_empty()).count();
    let widths = |separator| {
        records(separator)
            .take(MAX_TITLE_ROWS)
            .map(|record| record.as_ref().map_or(0, filled))
            .collect::<Vec<_>>()
    };
    // The separator is the one that splits the most rows, and the header the first of the widest rows.
    let separator = [b'\t', b';', b',']
        .into_iter()
        .max_by_key(|&separator| widths(separator).iter().filter(|&&width| width > 1).count());
    let separator = separator.unwrap_or(b',');
    let widths = widths(separator);
    let title_rows = widths.iter().position(|width| Some(width) == widths.iter().max()).unwrap_or(0);
    let mut records = records(separator)
        .skip(title_rows)
        .map(|record| record.map_err(|error| Failure::usage(format!("{}: {error}", path.display()))));
    let header = records.next().transpose()?.unwrap_or_default();
    for record in records {
        let record = record?;
        if record.iter().skip(header.len()).any(|cell| !clean(cell).is_empty()) {
            let line = record.position().map_or(0, csv::Position::line);
            return Err(at_line(
                path,
                line,
                "it has more cells than the header has names; is a separator unquoted?",
            )
            .into());
        }
        if filled(&record) > 0 {
            add(header
                .iter()
                .map(clean)
                .zip(record.iter().map(clean))
                .filter(|(column, _)| !column.is_empty())
                .collect())?;
        }
    }
    Ok(())
}
