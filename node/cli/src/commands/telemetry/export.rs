//! The collected reports as JSON Lines or CSV, one at a time. A report's text is a stranger's.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use tamandua_client::files::FileError;
use tamandua_client::modules::telemetry::Profile;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::FieldType;
use tamandua_telemetry::{Reports, Role, Stored};

use super::{counted, open, own_store, profile};
use crate::commands::wallet::defuse;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::is_unsafe;

/// With --json they are all in memory at once.
const MAX_IN_ONE_OBJECT: usize = 200_000;

/// Which reports.
#[derive(clap::Args)]
pub(super) struct Source {
    name: Label,
    /// The folders of collectors' stores, instead of this home's own
    #[arg(long, value_name = "DIR", num_args = 1..)]
    store: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub(crate) struct Export {
    #[command(flatten)]
    source: Source,
    /// Write this file, instead of stdout
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// [default: csv for a file named .csv, and otherwise jsonl]
    #[arg(long)]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Jsonl,
    Csv,
}

pub(super) struct Opened {
    pub(super) profile: Profile,
    stores: Vec<Reports>,
}

impl Source {
    pub(super) fn open(&self, context: &Context) -> Result<Opened> {
        let (mut wallet, folder) = open(context)?;
        let profile = profile(&mut wallet, &self.name)?;
        let paths = if self.store.is_empty() {
            vec![own_store(&folder, Role::Collector)?]
        } else {
            self.store.clone()
        };
        // A store that is named twice would double its reports.
        let mut paths: Vec<_> = paths.into_iter().map(|path| path.canonicalize().unwrap_or(path)).collect();
        paths.sort();
        paths.dedup();
        Ok(Opened {
            profile,
            stores: paths.iter().map(|path| Reports::open(path)).collect::<Result<_, _>>()?,
        })
    }
}

impl Opened {
    pub(super) fn for_each(&self, mut visit: impl FnMut(Stored) -> Result<()>) -> Result<()> {
        self.stores.iter().try_for_each(|store| store.for_each(&self.profile, &mut visit))
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &str> {
        let kept = self.profile.settings.fields.iter().filter(|field| field.kind != FieldType::Dropped);
        kept.map(|field| field.name.as_str())
    }

    fn write(&self, format: Format, out: impl Write) -> Result<usize> {
        let (mut out, mut count) = (BufWriter::new(out), 0);
        let columns: Vec<_> = ["_date", "_epoch", "_pseudonym"].into_iter().chain(self.fields()).collect();
        if format == Format::Csv {
            writeln!(out, "{}", columns.join(","))?;
        }
        self.for_each(|stored| {
            let row = row(stored);
            count += 1;
            Ok(writeln!(
                out,
                "{}",
                if format == Format::Csv { csv_line(&columns, &row) } else { json_line(row) }
            )?)
        })?;
        out.flush()?;
        Ok(count)
    }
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
            let count = write_whole(path, |file| reports.write(format, file))?;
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
        match reports.write(format, io::stdout().lock()) {
            Err(error)
                if error
                    .downcast_ref()
                    .is_some_and(|error: &io::Error| error.kind() == ErrorKind::BrokenPipe) =>
            {
                Ok(())
            }
            result => result.map(drop),
        }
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
    let midnight =
        humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(u64::from(day) * 24 * 3600));
    let date = midnight.to_string().split('T').next().map(str::to_owned);
    fields.extend([("_date".into(), json!(date)), ("_epoch".into(), json!(epoch))]);
    fields.extend(pseudonym.map(|pseudonym| ("_pseudonym".into(), json!(hex::encode(pseudonym)))));
    fields
}

/// JSON escapes only the ASCII controls by itself.
fn json_line(row: Map<String, Value>) -> String {
    let escape = |c: char| {
        if is_unsafe(c) || c == '\u{2028}' || c == '\u{2029}' {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.into()
        }
    };
    Value::Object(row).to_string().chars().map(escape).collect()
}

/// Text is always quoted, so that a reader can tell it from a number, and cannot start a formula.
fn csv_line(columns: &[&str], row: &Map<String, Value>) -> String {
    let spell = |c: char| {
        if is_unsafe(c) && c != '\n' && c != '\t' { c.escape_default().to_string() } else { c.into() }
    };
    let cell = |column: &&str| match row.get(*column) {
        Some(Value::String(text)) => {
            format!("\"{}\"", defuse(&text.chars().map(spell).collect::<String>()).replace('"', "\"\""))
        }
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
        assert!(!line.contains(is_unsafe));
        assert_eq!(serde_json::from_str::<Value>(&line).unwrap(), report);
    }
}
