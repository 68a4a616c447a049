//! What reaches a terminal or a spreadsheet. Text from the chain or a peer can drive neither.

pub(crate) mod files;
pub(crate) mod logging;
pub(crate) mod spreadsheet;

use std::io::{self, ErrorKind, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, UNIX_EPOCH};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use tamandua_error::Code;

use crate::failure::{Exit, Failure, Result};

/// The code of a result that stdout did not take.
pub(crate) const UNWRITTEN: Code = Exit::Refused.code("output_failed");

/// A longer cell overflows its column, instead of widening every row.
const MAX_COLUMN_CHARS: usize = 200;
/// The end of the year 9999, past which a time has no RFC 3339 form.
const MAX_TIME_MS: u64 = 253_402_300_799_999;

/// All spinners and bars, so that each has a line of its own.
static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

static IS_JSON_ON_ONE_LINE: AtomicBool = AtomicBool::new(false);

/// For a command whose output is read line by line while it runs.
pub(crate) fn keep_json_on_one_line() {
    IS_JSON_ON_ONE_LINE.store(true, Ordering::Relaxed);
}

/// Prints a line that is safe already, and tells whether anyone is still reading. A closed pipe is the reader's choice.
pub(crate) fn line(line: &str) -> Result<bool> {
    match writeln!(io::stdout(), "{line}") {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Failure::coded(UNWRITTEN, format!("cannot write the output: {error}"))),
    }
}

pub(crate) fn text(text: &str) -> Result<bool> {
    if text.is_empty() { Ok(true) } else { line(&printable(text)) }
}

pub(crate) fn json(value: &serde_json::Value) -> Result<bool> {
    let json =
        if IS_JSON_ON_ONE_LINE.load(Ordering::Relaxed) { value.to_string() } else { format!("{value:#}") };
    line(&escape_json(&json))
}

/// A line on stderr, beside the result.
pub(crate) fn note(text: &str) {
    writeln!(io::stderr(), "{}", printable(text)).ok();
}

/// Controls, line separators, and the marks that reorder text.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with `spell` in place of each unsafe character, but for those in `kept`.
fn escape(text: &str, kept: &str, spell: impl Fn(char) -> String) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) && !kept.contains(c) { escaped += &spell(c) } else { escaped.push(c) }
    }
    escaped
}

/// The same JSON. By itself it escapes only the ASCII controls.
pub(crate) fn escape_json(json: &str) -> String {
    escape(json, "\n", |c| format!("\\u{:04x}", u32::from(c)))
}

fn spell_out(text: &str, kept: &str) -> String {
    escape(text, kept, |c| c.escape_default().to_string())
}

/// `text` with its controls spelled out, but for line breaks.
pub(crate) fn printable(text: &str) -> String {
    spell_out(text, "\n")
}

/// `text` with its controls spelled out, line breaks too.
pub(crate) fn one_line(text: &str) -> String {
    spell_out(text, "")
}

/// Rows in left-aligned columns.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell))).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(MAX_COLUMN_CHARS)
    });
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A table of names and values.
pub(crate) fn facts<'a>(rows: impl IntoIterator<Item = (&'a str, String)>) -> String {
    table(rows.into_iter().map(|(name, value)| [name.into(), value]))
}

/// `count` and a noun, such as "1 token" or "2 tokens".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// RFC 3339, to the second.
pub(crate) fn time(time_ms: u64) -> String {
    humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_millis(time_ms.min(MAX_TIME_MS)))
        .to_string()
}

/// A spinner on a terminal's stderr, which goes when it is dropped.
pub(crate) fn spinner(message: impl Into<String>) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("the template is valid");
    let spinner = BARS.add(ProgressBar::new_spinner().with_style(style).with_message(message.into()));
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_and_marks_of_direction_are_spelled_out() {
        let text = "é\u{1b}[2J\r\u{7f}\u{9b}\u{61c}\u{2028}\u{202e}\u{2066}\n";
        assert_eq!(one_line(text), r"é\u{1b}[2J\r\u{7f}\u{9b}\u{61c}\u{2028}\u{202e}\u{2066}\n");
        let json = escape_json(&serde_json::to_string(text).unwrap());
        assert_eq!(json, r#""é\u001b[2J\r\u007f\u009b\u061c\u2028\u202e\u2066\n""#);
    }

    #[test]
    fn very_long_cell_is_whole_and_does_not_widen_the_others() {
        let long = "x".repeat(70_000);
        let text = table([[long.clone(), "1".into()], ["y".into(), "2".into()]]);
        assert_eq!(text, format!("{long}  1\n{:MAX_COLUMN_CHARS$}  2", "y"));
    }
}
