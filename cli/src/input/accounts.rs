//! The first balances, from a CSV file and from flags. However many there are, few are in memory.

use std::path::Path;

use tamandua_archive::accounts;
use tamandua_ledger::{Address, Amount, Protocol};
use tamandua_os::files::FileError;
use tamandua_os::{progress, sort::Sorter};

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
    /// Each account with its line.
    sorter: Sorter<(Address, u64, Amount)>,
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
        let mut amounts = Amounts::default();
        TABLE.read(path, |line, [address, amount, balance]| {
            anyhow::ensure!(amount.is_empty() != balance.is_empty(), "it needs one `amount` or `balance`");
            let amount = amounts.parse(if amount.is_empty() { balance } else { amount })?;
            let address = address.parse()?;
            Protocol::latest().admits_address(address)?;
            seen(&address);
            Ok(self.sorter.push((address, line, amount))?)
        })
    }

    /// Writes them in order of address. One that is there twice is refused, not summed.
    pub(crate) fn write(mut self) -> Result<()> {
        let mut previous = None;
        let rows = self.sorter.sorted();
        let total = rows.len() as u64;
        let checked = rows.zip(1..).map(|(row, done)| {
            progress::report_row("sorting the accounts", done, total);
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
