//! What reaches the terminal. Text from the chain or a peer cannot drive it.

use std::io::{self, Write};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// A closed pipe is the reader's choice, and no error.
pub(crate) fn text(text: &str) {
    if !text.is_empty() {
        writeln!(io::stdout(), "{}", printable(text)).ok();
    }
}

pub(crate) fn json(value: &serde_json::Value) {
    // JSON escapes only the ASCII controls by itself.
    let escape =
        |c: char| if is_unsafe(c) && c != '\n' { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    writeln!(io::stdout(), "{}", format!("{value:#}").chars().map(escape).collect::<String>()).ok();
}

/// A line on stderr, beside the result.
pub(crate) fn note(text: &str) {
    writeln!(io::stderr(), "{}", printable(text)).ok();
}

/// Controls, and the marks that reorder text.
pub(crate) fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn printable(text: &str) -> String {
    text.split('\n').map(one_line).collect::<Vec<_>>().join("\n")
}

/// `text` with its controls spelled out, line breaks too.
pub(crate) fn one_line(text: &str) -> String {
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// Rows in left-aligned columns.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A spinner on a terminal's stderr, which goes when it is dropped.
pub(crate) fn spinner(message: impl Into<String>) -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("the template is valid");
    let spinner = ProgressBar::new_spinner().with_style(style).with_message(message.into());
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}
