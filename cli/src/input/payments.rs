//! A batch of payments from a spreadsheet.

use std::{collections::HashMap, path::Path};

use anyhow::{anyhow, ensure};
use tamandua_client::Order;
use tamandua_ledger::{Currency, Payee};

use super::{amounts::Amounts, table::Table};
use crate::failure::Result;

const MAX_WARNINGS: usize = 20;
const MAX_REFERENCE_CHARS: usize = 500;
const TABLE: Table<4> = Table {
    columns: ["address", "amount", "reference", "asset"],
    required: 2,
    rows: "payments",
    max_rows: 100_000,
    max_bytes: 64 << 20,
};

/// Each payment with its reference, and the warnings.
pub type Rows = (Vec<(Order, String)>, Vec<String>);

/// A column `asset` names each row's currency. Release 1 ignored it, so it may also be about something else.
#[derive(Default)]
struct Currencies {
    given: Option<Currency>,
    has_currencies: bool,
    /// The first cell that is no currency, and its line.
    other: Option<(u64, String)>,
}

impl Currencies {
    fn of(&mut self, line: u64, cell: &str) -> anyhow::Result<Currency> {
        let own = cell.parse::<Currency>().ok();
        if own.is_none() && !cell.is_empty() {
            self.other.get_or_insert((line, cell.into()));
        }
        ensure!(
            own.zip(self.given).is_none_or(|(own, given)| own == given),
            "its asset is not that of --asset"
        );
        let currency = own.or(self.given).unwrap_or_default();
        self.has_currencies |= own.is_some() || self.given.is_some() || could_be_currency(cell);
        match &self.other {
            Some((line, cell)) if self.has_currencies => Err(anyhow!(
                "`{cell:.80}` in line {line} is not an asset's id of 64 hex digits; anyone can use any symbol"
            )),
            _ => Ok(currency),
        }
    }
}

/// A symbol, or an id that was cut short, mistyped or taken for a number.
fn could_be_currency(cell: &str) -> bool {
    let is_word = !cell.is_empty() && cell.chars().all(|c| c.is_ascii_alphabetic());
    let is_symbol = is_word && (cell.len() <= 3 || !cell.contains(char::is_lowercase));
    is_symbol || cell.contains("E+") || cell.chars().filter(char::is_ascii_hexdigit).count() >= 12
}

/// Every row, and warnings of those that repeat an earlier one. `currency` is that of all rows, if it is given.
pub fn read(path: &Path, currency: Option<Currency>, has_public_references: bool) -> Result<Rows> {
    let (mut rows, mut warnings, mut repeats) = (Vec::new(), Vec::new(), 0);
    let (mut amounts, mut first_lines) = (Amounts::default(), HashMap::new());
    let mut currencies = Currencies { given: currency, ..Currencies::default() };
    TABLE.read(path, |line, [address, amount, reference, asset]| {
        ensure!(!address.is_empty(), "the address is empty");
        let to: Payee = address.parse().map_err(|error| anyhow!("`{address:.80}`: {error}"))?;
        let currency = currencies.of(line, asset)?;
        let units = amounts.parse_in(currency, amount)?;
        ensure!(
            reference.chars().count() <= MAX_REFERENCE_CHARS,
            "a reference has at most {MAX_REFERENCE_CHARS} characters"
        );
        let first = *first_lines.entry((to, currency, units, reference.to_owned())).or_insert(line);
        repeats += usize::from(first != line);
        if first != line && repeats <= MAX_WARNINGS {
            let amount = currency.describe(units);
            warnings.push(format!("line {line} repeats line {first}, {amount} to {to}; both are paid"));
        }
        let public = if has_public_references { reference } else { "" };
        rows.push((Order::new(to, currency, units).with_reference(public.parse()?), reference.to_owned()));
        Ok(())
    })?;
    if repeats > MAX_WARNINGS {
        warnings.push(format!("{repeats} lines in all repeat an earlier one; each is paid"));
    }
    warnings.extend(currencies.other.map(|(line, cell)| {
        format!("the column `asset` has no ids, but `{cell:.40}` in line {line}, so every row is paid in TAM")
    }));
    Ok((rows, warnings))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(cells: &[&str]) -> Option<Vec<String>> {
        let mut currencies = Currencies::default();
        cells.iter().map(|cell| currencies.of(1, cell).ok().map(|currency| currency.to_string())).collect()
    }

    #[test]
    fn cell_that_may_mean_an_asset_never_becomes_tam() {
        let id = format!("{:064}", 2);
        assert_eq!(column(&[&id, "", "tam"]).unwrap(), [&id, "TAM", "TAM"]);
        assert_eq!(column(&["laptop", "", "LT-0042"]).unwrap(), ["TAM"; 3]);
        for cells in [
            &["EUR"][..],
            &["eur"],
            &["USDC"],
            &[&format!("0x{id}")],
            &[&id[..12]],
            &["2E+00"],
            &["Euro", "TAM"],
        ] {
            assert_eq!(column(cells), None, "{cells:?}");
        }
    }
}
