//! The first balances, from a CSV file and from flags.

use std::path::Path;

use anyhow::Result;
use tamandua_ledger::{Address, Amount};

use super::{amounts::Amounts, sheet::at_line, table::Table};
use crate::failure::Failure;
use crate::output;

/// The file is held in memory while it is read, beside 48 bytes for each row.
const TABLE: Table<3> = Table {
    columns: ["address", "amount", "balance"],
    required: 1,
    rows: "accounts",
    max_rows: 100_000_000,
    max_bytes: 12 << 30,
};
const ROWS_PER_UPDATE: usize = 1 << 16;

/// The accounts of `file` and `funds` in order of address. One that is there twice is refused, not summed.
pub(crate) fn read(file: Option<&Path>, funds: &[(Address, Amount)]) -> Result<Vec<(Address, Amount)>> {
    let mut rows: Vec<_> = funds.iter().map(|&(address, amount)| (address, 0, amount)).collect();
    let (mut amounts, spinner) = (Amounts::default(), output::spinner("reading the accounts"));
    if let Some(path) = file {
        TABLE.read(path, |line, [address, amount, balance]| {
            anyhow::ensure!(amount.is_empty() != balance.is_empty(), "it needs one `amount` or `balance`");
            let amount = amounts.parse(if amount.is_empty() { balance } else { amount })?;
            rows.push((address.parse()?, line, amount));
            if rows.len() % ROWS_PER_UPDATE == 0 {
                spinner.set_message(format!("reading the accounts: {} so far", rows.len()));
            }
            Ok(())
        })?;
    }
    spinner.set_message("sorting the accounts");
    rows.sort_unstable();
    if let Some([(address, first, _), (_, second, _)]) = rows.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(match (file, *first, *second) {
            (Some(path), 0, 1..) => at_line(path, *second, format!("{address} is also given with --fund")),
            (Some(path), 1.., _) => at_line(path, *second, format!("{address} is also on line {first}")),
            _ => Failure::usage(format!("--fund names {address} twice")),
        }
        .into());
    }
    Ok(rows.into_iter().map(|(address, _, amount)| (address, amount)).collect())
}

pub(crate) fn has(accounts: &[(Address, Amount)], address: &Address) -> bool {
    accounts.binary_search_by(|(other, _)| other.cmp(address)).is_ok()
}
