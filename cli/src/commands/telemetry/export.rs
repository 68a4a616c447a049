//! The collected reports as JSON Lines or CSV, one at a time. A report's text is a stranger's.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use tamandua_os::files::FileError;
use tamandua_telemetry::Stored;

use super::source::{Opened, Source};
use crate::context::Context;
use crate::failure::{Failure, Result, ensure};
use crate::output::files::{check_own, has_columns};
use crate::output::{self, counted, spreadsheet};

/// With --json they are all in memory at once.
const MAX_IN_ONE_OBJECT: usize = 200_000;
const DAY_MS: u64 = 24 * 3600 * 1000;

#[derive(clap::Args)]
pub(crate) struct Export {
    #[command(flatten)]
    source: Source,
    /// Write this file, instead of stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// What to write [default: csv for a file named .csv, and otherwise jsonl]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Jsonl,
    Csv,
}

fn write(reports: &Opened, format: Format, out: impl Write) -> Result<usize> {
    let (mut out, mut count) = (BufWriter::new(out), 0);
    let columns: Vec<_> = ["_date", "_epoch", "_pseudonym"].into_iter().chain(reports.fields()).collect();
    if format == Format::Csv {
        writeln!(out, "{}", columns.join(","))?;
    }
    reports.for_each(|stored| {
        let line = match format {
            Format::Csv => csv_line(&columns, &row(stored)),
            Format::Jsonl => json_line(row(stored)),
        };
        count += 1;
        Ok(writeln!(out, "{line}")?)
    })?;
    out.flush()?;
    Ok(count)
}

impl Export {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let reports = self.source.open(context)?;
        let is_csv = self
            .out
            .as_deref()
            .and_then(Path::extension)
            .is_some_and(|kind| kind.eq_ignore_ascii_case("csv"));
        let format = self.format.unwrap_or(if is_csv { Format::Csv } else { Format::Jsonl });
        if let Some(path) = &self.out {
            let is_report = |line: &str| line.starts_with('{') && line.contains("\"_epoch\":");
            check_own(path, |start| {
                has_columns(start, &["_date", "_epoch"]) || start.lines().next().is_some_and(is_report)
            })?;
            let count = write_whole(path, |file| write(&reports, format, file))?;
            let sentence = || format!("Wrote {} to {}.", counted(count, "report"), path.display());
            return context.print(&json!({ "count": count, "out": path }), sentence);
        }
        if context.json {
            let mut rows = Vec::new();
            reports.for_each(|stored| {
                ensure!(
                    rows.len() < MAX_IN_ONE_OBJECT,
                    Failure::usage("there are too many reports for one object; give --out")
                );
                rows.push(row(stored));
                Ok(())
            })?;
            return context.print(&json!({ "count": rows.len(), "reports": rows }), String::new);
        }
        let mut pipe = Pipe { out: io::stdout().lock(), is_closed: false };
        let written = write(&reports, format, &mut pipe);
        if pipe.is_closed { Ok(()) } else { written.map(drop) }
    }
}

/// Notes that its reader has left, which is the reader's choice and no error.
struct Pipe<W> {
    out: W,
    is_closed: bool,
}

impl<W: Write> Write for Pipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect_err(|error| self.is_closed = error.kind() == ErrorKind::BrokenPipe)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().inspect_err(|error| self.is_closed = error.kind() == ErrorKind::BrokenPipe)
    }
}

/// The file appears only once all of it is written, and only its owner may read it.
fn write_whole(path: &Path, write: impl FnOnce(&File) -> Result<usize>) -> Result<usize> {
    let (mut partial, failed) = (path.as_os_str().to_owned(), |cause| FileError::new("write", path, cause));
    partial.push(format!(".{}.partial", std::process::id()));
    let file = File::options().write(true).create_new(true).mode(0o600).open(&partial).map_err(failed)?;
    let count = write(&file).and_then(|count| {
        file.sync_all().and_then(|()| fs::rename(&partial, path)).map_err(failed)?;
        Ok(count)
    });
    count.inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// The report's fields beside what the collector adds, whose names no field can have.
fn row(Stored { epoch, day, pseudonym, mut fields, .. }: Stored) -> Map<String, Value> {
    let date = output::time(u64::from(day) * DAY_MS).split('T').next().map(str::to_owned);
    fields.extend([("_date".into(), json!(date)), ("_epoch".into(), json!(epoch))]);
    fields.extend(pseudonym.map(|pseudonym| ("_pseudonym".into(), json!(hex::encode(pseudonym)))));
    fields
}

fn json_line(row: Map<String, Value>) -> String {
    output::escape_json(&Value::Object(row).to_string())
}

/// Text is always quoted, so that a reader can tell it from a number, and cannot start a formula.
fn csv_line(columns: &[&str], row: &Map<String, Value>) -> String {
    let cell = |column: &&str| match row.get(*column) {
        Some(Value::String(text)) => format!("\"{}\"", spreadsheet::text(text).replace('"', "\"\"")),
        other => other.map(Value::to_string).unwrap_or_default(),
    };
    columns.iter().map(cell).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reports_text_stays_text_in_both_formats() {
        let report = json!({ "a": "=1+1", "b": "7", "c": "x\",\n@y\u{1b}[2J\u{9b}\u{202e}", "d": -7 });
        let row = report.as_object().unwrap();
        let expected = concat!(r#""'=1+1","7","x"","#, "\n", r#"'@y\u{1b}[2J\u{9b}\u{202e}",-7,"#);
        assert_eq!(csv_line(&["a", "b", "c", "d", "absent"], row), expected);
        let line = json_line(row.clone());
        assert!(line.bytes().all(|byte| byte.is_ascii_graphic()), "{line}");
        assert_eq!(serde_json::from_str::<Value>(&line).unwrap(), report);
    }
}
