//! A CSV file of users' keys.

use std::path::Path;

use tamandua_client_core::modules::directory::DeviceList;
use tamandua_directory::Row;

use super::{sheet::at_line, table::Table};
use crate::failure::Result;
use crate::output;

/// The file is held in memory while it is read, beside about 250 bytes for each row.
const TABLE: Table<3> = Table {
    columns: ["username", "device", "key"],
    required: 3,
    rows: "keys",
    max_rows: 100_000_000,
    max_bytes: 12 << 30,
};
const ROWS_PER_UPDATE: usize = 1 << 16;

/// The rows in order of username and device.
///
/// Two spellings of one username are refused: in the system that they come from they may be two people, who would
/// here share an account.
pub(crate) fn read(path: &Path) -> Result<Vec<Row>> {
    let (mut rows, spinner) =
        (Vec::<(Row, u64, Option<Box<str>>)>::new(), output::spinner("reading the keys"));
    TABLE.read(path, |line, [username, device, key]| {
        let row: Row = (username.parse()?, device.parse()?, key.parse()?);
        let spelling = (row.0.as_str() != username).then(|| username.into());
        rows.push((row, line, spelling));
        if rows.len() % ROWS_PER_UPDATE == 0 {
            spinner.set_message(format!("reading the keys: {} so far", rows.len()));
        }
        Ok(())
    })?;
    rows.sort_unstable_by(|(a, a_line, _), (b, b_line, _)| (&a.0, &a.1, a_line).cmp(&(&b.0, &b.1, b_line)));
    rows.dedup_by(|(a, _, a_spelling), (b, _, b_spelling)| (a, a_spelling) == (b, b_spelling));

    for user in rows.chunk_by(|(a, ..), (b, ..)| a.0 == b.0) {
        for ((first, first_line, first_spelling), ((name, device, _), line, spelling)) in
            user.iter().zip(&user[1..])
        {
            let reason = if spelling != first_spelling {
                format!(
                    "line {first_line} spells the username `{name}` in another way; if both are one user, spell them alike"
                )
            } else if *device == first.1 {
                format!("line {first_line} gives `{device}` of `{name}` another key")
            } else {
                continue;
            };
            return Err(at_line(path, *line, reason));
        }
        if let Some(((name, ..), line, _)) = user.get(DeviceList::MAX_LEN) {
            return Err(at_line(path, *line, format!("`{name}` has over {} devices", DeviceList::MAX_LEN)));
        }
    }
    Ok(rows.into_iter().map(|(row, ..)| row).collect())
}
