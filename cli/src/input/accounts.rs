//! The first balances, from a CSV file and from flags. However many there are, few are in memory.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use tamandua_archive::accounts::{self, Sorter};
use tamandua_ledger::{Address, Amount, Protocol};
use tamandua_os::files::FileError;
use tamandua_os::progress;

use super::{amounts::Amounts, sheet::at_line, table::Table};
use crate::failure::{Failure, Result};

const TABLE: Table<3> = Table {
    columns: ["address", "amount", "balance"],
    required: 1,
    rows: "accounts",
    max_rows: 100_000_000,
    max_bytes: 12 << 30,
};
/// The line of an account that no file has.
const FLAG: u64 = 0;

/// Accounts on their way from `source` to the `accounts.bin` at `target`.
pub(crate) struct Accounts<'a> {
    source: Option<&'a Path>,
    target: &'a Path,
    sorter: Sorter,
}

impl<'a> Accounts<'a> {
    pub(crate) fn new(source: Option<&'a Path>, target: &'a Path) -> Self {
        Self { source, target, sorter: Sorter::new(target.parent().unwrap_or(target)) }
    }

    pub(crate) fn add(&mut self, address: Address, amount: Amount) -> Result<(), FileError> {
        self.sorter.push((address, FLAG, amount))
    }

    /// Adds `funds` and the file's accounts, and shows `seen` each address.
    pub(crate) fn read(&mut self, funds: &[(Address, Amount)], mut seen: impl FnMut(&Address)) -> Result<()> {
        for &(address, amount) in funds {
            seen(&address);
            self.add(address, amount)?;
        }
        let Some(path) = self.source else { return Ok(()) };
        let file = Metered::open(path).map_err(|cause| FileError::new("read", path, cause))?;
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let mut amounts = Amounts::default();
        TABLE.read_from(path, text, |line, [address, amount, balance]| {
            anyhow::ensure!(amount.is_empty() != balance.is_empty(), "it needs one `amount` or `balance`");
            let amount = amounts.parse(if amount.is_empty() { balance } else { amount })?;
            let address = address.parse()?;
            Protocol::latest().admits_address(address)?;
            seen(&address);
            Ok(self.sorter.push((address, line, amount))?)
        })
    }

    /// Writes them in order of address. One that is there twice is refused, not summed.
    pub(crate) fn write(self) -> Result<()> {
        let mut previous = None;
        let checked = self.sorter.finish().map(|row| {
            let (address, line, amount) = row?;
            let Some((_, first)) = previous.replace((address, line)).filter(|(other, _)| *other == address)
            else {
                return Ok((address, amount));
            };
            Err(match (self.source, first, line) {
                (Some(path), FLAG, 1..) => {
                    at_line(path, line, format!("{address} is also given with --fund"))
                }
                (Some(path), 1.., _) => at_line(path, line, format!("{address} is also on line {first}")),
                _ => Failure::usage(format!("--fund names {address} twice")),
            })
        });
        accounts::write(self.target, checked)
    }
}

/// A file that reports how much of it has been read, and ends at the table's limit.
struct Metered {
    file: File,
    done: u64,
    /// Zero for a pipe.
    total: u64,
}

impl Metered {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { total: file.metadata()?.len(), file, done: 0 })
    }
}

impl Read for Metered {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.done.max(self.total) > TABLE.max_bytes as u64 {
            let cause = format!("it is over the limit of {} bytes", TABLE.max_bytes);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        let length = self.file.read(bytes)?;
        self.done += length as u64;
        progress::report("reading the accounts", self.done.min(self.total), self.total);
        Ok(length)
    }
}
