//! A CSV file of users' keys. However many there are, few are in memory.

use std::collections::BTreeMap;
use std::path::Path;

use tamandua_client::modules::directory::{Device, DeviceKey, Username};
use tamandua_client_core::modules::directory::{DeviceList, notice};
use tamandua_directory::User;
use tamandua_os::files::{self, FileError};
use tamandua_os::{progress, sort::Sorter};

use super::{sheet::at_line, table::Table};
use crate::failure::Result;

const TABLE: Table<3> = Table {
    columns: ["username", "device", "key"],
    required: 3,
    rows: "keys",
    max_rows: 100_000_000,
    max_bytes: 12 << 30,
};

/// A username and a device in their normal forms, the line, the key, and the username as it was spelled if that differs.
type Row = (String, String, u64, Vec<u8>, Option<String>);

/// A file that has been checked whole.
pub(crate) struct Keys {
    rows: Sorter<Row>,
    pub(crate) users: usize,
    pub(crate) keys: usize,
}

impl Keys {
    /// Reads the file at `path`, if there is one, and sorts it in the folder `scratch`.
    pub(crate) fn read(path: Option<&Path>, scratch: &Path) -> Result<Self> {
        let mut keys = Self { rows: Sorter::new(scratch), users: 0, keys: 0 };
        let Some(path) = path else { return Ok(keys) };
        files::create_secret_folder(scratch)?;
        let reserved = notice();
        TABLE.read(path, |line, [username, device, key]| {
            [username, device].into_iter().try_for_each(check_unmangled)?;
            let (name, device, key): (Username, Device, DeviceKey) =
                (username.parse()?, device.parse()?, key.parse()?);
            anyhow::ensure!(name != reserved, "`{name}` is the directory's own name");
            let spelling = (name.as_str() != username).then(|| username.into());
            Ok(keys.rows.push((
                name.to_string(),
                device.to_string(),
                line,
                key.as_bytes().into(),
                spelling,
            ))?)
        })?;
        keys.check(path).map(|()| keys)
    }

    /// Two spellings of one username are refused: in the system that they come from they may be two people, who would
    /// here share an account.
    fn check(&mut self, path: &Path) -> Result<()> {
        let (rows, mut last, mut devices) = (self.rows.sorted(), None::<Row>, 0);
        let total = rows.len() as u64;
        for (row, done) in rows.zip(1..) {
            progress::report_row("checking the keys", done, total);
            let row = row?;
            let (name, device, line, key, spelling) = &row;
            let refuse = |reason: String| Err(at_line(path, *line, reason));
            match last.as_ref().filter(|last| last.0 == *name) {
                None => (self.users, devices) = (self.users + 1, 1),
                Some((_, _, first, _, other)) if other != spelling => {
                    return refuse(format!(
                        "line {first} spells the username `{name}` in another way; if both are one user, spell them alike"
                    ));
                }
                Some((_, same, _, known, _)) if (same, known) == (device, key) => continue,
                Some((_, same, first, ..)) if same == device => {
                    return refuse(format!("line {first} gives `{device}` of `{name}` another key"));
                }
                Some(_) if devices == DeviceList::MAX_LEN => {
                    return refuse(format!("`{name}` has over {devices} devices"));
                }
                Some(_) => devices += 1,
            }
            (self.keys, last) = (self.keys + 1, Some(row));
        }
        Ok(())
    }

    /// In order of username.
    pub(crate) fn users(&mut self) -> impl ExactSizeIterator<Item = Result<User, FileError>> {
        const CHECKED: &str = "each row was checked and counted";
        let mut rows = self.rows.sorted().peekable();
        (0..self.users).map(move |_| {
            let (first, mut devices) = (rows.next().expect(CHECKED)?, BTreeMap::new());
            let (name, mut next) = (first.0.clone(), Some(Ok(first)));
            while let Some((_, device, _, key, _)) = next.transpose()? {
                devices.insert(device.parse().expect(CHECKED), DeviceKey::new(key).expect(CHECKED));
                next = rows.next_if(|row| !row.as_ref().is_ok_and(|row| row.0 != name));
            }
            Ok((name.parse().expect(CHECKED), devices))
        })
    }
}

/// A spreadsheet takes a phone number for a number or a formula, and its users guard against that with a mark.
fn check_unmangled(cell: &str) -> anyhow::Result<()> {
    let is_number =
        |text: &str| !text.is_empty() && text.bytes().all(|byte| b"+-.,0123456789".contains(&byte));
    let is_rounded = cell
        .to_ascii_uppercase()
        .split_once("E+")
        .is_some_and(|(digits, power)| is_number(digits) && is_number(power));
    anyhow::ensure!(
        !is_rounded,
        "`{cell}` is a number that a spreadsheet has rounded; export that column as text"
    );
    let is_marked = cell
        .strip_prefix(['\'', '’'])
        .is_some_and(|rest| rest.starts_with(|c: char| "+-=@".contains(c) || c.is_ascii_digit()));
    anyhow::ensure!(
        !is_marked && !cell.starts_with("=\""),
        "`{cell}` has a spreadsheet's mark for text in front; remove it"
    );
    Ok(())
}
