//! CSV files for spreadsheets, in which no text can become a formula or drive a terminal.

use std::path::Path;

use serde_json::Value;
use tamandua_os::files::{self, FileError};

/// `text` with its controls spelled out, and an apostrophe before each sign that could start a formula. A
/// spreadsheet that is set to another separator starts a cell after that one too, whatever the quotes say.
pub(crate) fn text(text: &str) -> String {
    let (mut defused, mut could_start) = (String::new(), true);
    for c in super::spell_out(text, "\n\t").chars() {
        if could_start && "=+-@＝＋－＠".contains(c) {
            defused.push('\'');
        }
        defused.push(c);
        could_start = ",;\t\n".contains(c) || (could_start && (c.is_whitespace() || c == '"'));
    }
    defused
}

fn is_number(cell: &str) -> bool {
    cell.strip_prefix('-')
        .unwrap_or(cell)
        .splitn(2, '.')
        .all(|digits| digits.parse::<u64>().is_ok() && !digits.starts_with('+'))
}

/// The named fields of an object.
pub(crate) fn cells<const N: usize>(fields: &Value, columns: [&str; N]) -> [String; N] {
    columns.map(|name| match &fields[name] {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    })
}

pub(crate) fn write<const N: usize>(
    path: &Path,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Result<(), FileError> {
    let fill = |file| {
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(header)?;
        for row in rows {
            writer.write_record(row.map(|cell| if is_number(&cell) { cell } else { text(&cell) }))?;
        }
        writer.flush()
    };
    let mut bytes = Vec::new();
    fill(&mut bytes).map_err(|cause| FileError::new("write", path, cause))?;
    files::write_atomic(path, bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_start_a_formula_under_any_separator() {
        let cases = [
            ("=1+1", "'=1+1"),
            (" @a", " '@a"),
            ("a;-2+b", "a;'-2+b"),
            ("a\t\"+b", "a\t\"'+b"),
            ("a-b", "a-b"),
            ("a\r=b\u{1b}\u{202e}", r"a\r=b\u{1b}\u{202e}"),
        ];
        for (cell, defused) in cases {
            assert_eq!(text(cell), defused);
        }
        assert!(is_number("-1.5") && !is_number("-1+1"));
    }
}
