//! A CSV file's named columns, in any case and order, among any others.

use std::{io::Read, path::Path};

use super::sheet::{OPEN_QUOTE, Row, SEPARATORS, Sheet, at_line};
use super::stream;
use crate::failure::{Failure, Result, ensure};

/// What to take from a file.
pub(super) struct Table<const N: usize> {
    /// The columns' names, in lower case.
    pub(super) columns: [&'static str; N],
    /// How many of them, from the first, the file must have. A cell of a missing column is empty.
    pub(super) required: usize,
    /// What the rows are, for the message that there are none.
    pub(super) rows: &'static str,
    pub(super) max_rows: usize,
    pub(super) max_bytes: usize,
}

impl<const N: usize> Table<N> {
    /// Gives `visit` the line and the trimmed cells of each row that is not empty, of which there must be one. An
    /// error that it returns gets the file and the line put before it.
    pub(super) fn read(
        &self,
        path: &Path,
        visit: impl FnMut(u64, [&str; N]) -> anyhow::Result<()>,
    ) -> Result<()> {
        self.read_from(path, stream::open(path, self.rows, self.max_bytes)?, visit)
    }

    fn read_from(
        &self,
        path: &Path,
        text: impl Read,
        mut visit: impl FnMut(u64, [&str; N]) -> anyhow::Result<()>,
    ) -> Result<()> {
        let sheet = Sheet::new(path, text)?;
        let (separator, header) = self.find_header(&sheet).ok_or_else(|| {
            let names = self.columns[..self.required].join("` and `");
            Failure::usage(format!("{} has no header row with the columns `{names}`", path.display()))
        })?;
        let places = self.places(&header).map_err(|reason| at_line(path, header.line, reason))?;
        let mut count = 0;
        sheet.for_each(separator, &header, |row| {
            count += 1;
            anyhow::ensure!(count <= self.max_rows, "there are over {} rows", self.max_rows);
            // A stray quote further down closes an open one, and the rows between become one cell.
            anyhow::ensure!(
                !row.cells().any(|cell| cell.lines().skip(1).any(|line| self.is_row(line))),
                OPEN_QUOTE
            );
            let cells = places.map(|place| place.map_or("", |place| row.cell(place)));
            cells.into_iter().try_for_each(stream::check_decoded)?;
            visit(row.line, cells)
        })?;
        ensure!(
            count > 0,
            Failure::usage(format!("{} has no {} below its header", path.display(), self.rows))
        );
        Ok(())
    }

    fn is_row(&self, line: &str) -> bool {
        match self.columns.contains(&"address") {
            true => line.to_ascii_lowercase().contains("tam1"),
            false => line.bytes().filter(|byte| SEPARATORS.contains(byte)).count() + 1 >= self.required,
        }
    }

    fn find_header(&self, sheet: &Sheet<'_, impl Read>) -> Option<(u8, Row)> {
        let is_header = |row: &Row| {
            let has = |column: &&str| row.cells().any(|name| name.eq_ignore_ascii_case(column));
            self.columns[..self.required].iter().all(has)
        };
        let find = |separator| Some((separator, sheet.top(separator).find(is_header)?));
        SEPARATORS.into_iter().find_map(find)
    }

    fn places(&self, header: &Row) -> Result<[Option<usize>; N], String> {
        let mut places = [None; N];
        for (place, name) in header.cells().enumerate() {
            let column = self.columns.iter().position(|column| name.eq_ignore_ascii_case(column));
            if column.is_some_and(|column| places[column].replace(place).is_some()) {
                return Err(format!("there are two columns named `{name}`"));
            }
        }
        Ok(places)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: Table<3> = Table {
        columns: ["name", "size", "note"],
        required: 2,
        rows: "sizes",
        max_rows: 3,
        max_bytes: 4 << 20,
    };

    fn read(content: &str) -> Result<Vec<String>> {
        let (file, mut rows) = (tempfile::NamedTempFile::new().unwrap(), Vec::new());
        std::fs::write(&file, content).unwrap();
        TABLE.read(file.path(), |line, cells| {
            rows.push(format!("{line}:{}", cells.join("|")));
            Ok(())
        })?;
        Ok(rows)
    }

    #[test]
    fn sheet_reads_alike_however_it_was_saved() {
        for content in [
            "\n\nname,size\na,1\n\nb,2",
            "\u{feff}Sizes;;\r\n;;\r\n Size ;x;NAME\r\n1;;\u{a0}a\r\n;;\r\n\"2\";y;\"b\"\r\n\r\n",
            "sep=\t\r\rname\tsize\t\ra\t1\t\r\rb\t2\t\r",
        ] {
            assert_eq!(read(content).unwrap(), ["4:a|1|", "6:b|2|"], "{content:?}");
        }
        assert_eq!(read("name,size,note\na,1,\"x\r\ny\"\nb,2,\"\"").unwrap(), ["2:a|1|x\ny", "4:b|2|"]);
    }

    #[test]
    fn rows_past_the_part_that_is_kept_in_memory_keep_their_lines_and_errors() {
        let table = Table { max_rows: 100, ..TABLE };
        let long = format!("a,1,{}\r\n", "x".repeat(1_000_000)).repeat(60);
        let read = |end: &[u8]| {
            let (text, mut last) = (b"name,size,note\n".chain(long.as_bytes()).chain(end), String::new());
            let result = table.read_from(Path::new("f"), text, |line, [name, ..]| {
                last = format!("{line}:{name}");
                Ok(())
            });
            result.map_or_else(|error| error.to_string(), |()| last)
        };
        assert_eq!(read(b"\rb,2,\"y\rz\""), "63:b");
        assert_eq!(
            read("b,2\n\u{fffd},3".as_bytes()),
            "f, line 63: `\u{fffd}` is not Unicode text; save the file as UTF-8"
        );
        assert!(read(b"b,2,\"y").starts_with("f, line 62: a quote is left open"));
    }

    #[test]
    fn sheet_that_could_be_misread_is_refused_with_its_line() {
        let endless = format!("name,size\n{}", ",".repeat(2 << 20));
        for (content, cause) in [
            ("name,size\n\na,1,234\n", "line 3: it has more cells"),
            ("name,size,note\na,1,\"x\nb\n", "line 2: a quote is left open"),
            ("name,size,note\na,1,\"x\nb,2,y\"\nc,3,z\n", "line 2: a quote is left open"),
            ("title\nname,size,Size\n", "line 2: there are two columns named `Size`"),
            ("name,size\na,1\nb,2\nc,3\nd,4\n", "line 5: there are over 3 rows"),
            (&endless, "line 2: it is over the limit"),
            ("name,size\n,\n", "no sizes below its header"),
            ("a,1\n", "no header row with the columns `name` and `size`"),
        ] {
            let error = read(content).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
