//! A batch of payments from a spreadsheet.

use std::{collections::HashMap, path::Path};

use anyhow::{anyhow, ensure};
use tamandua_client::Payment;

use super::{amounts::Amounts, table::Table};
use crate::failure::Result;

const MAX_REFERENCE_CHARS: usize = 500;
const TABLE: Table<3> = Table {
    columns: ["address", "amount", "reference"],
    required: 2,
    rows: "payments",
    max_rows: 100_000,
    max_bytes: 64 << 20,
};

/// Every row, and a warning for each that repeats an earlier one.
pub fn read(path: &Path) -> Result<(Vec<Payment>, Vec<String>)> {
    let (mut payments, mut warnings) = (Vec::new(), Vec::new());
    let (mut amounts, mut first_lines) = (Amounts::default(), HashMap::new());
    TABLE.read(path, |line, [address, amount, reference]| {
        ensure!(!address.is_empty(), "the address is empty");
        let to = address.parse().map_err(|error| anyhow!("`{address:.80}`: {error}"))?;
        let amount = amounts.parse(amount)?;
        ensure!(
            reference.chars().count() <= MAX_REFERENCE_CHARS,
            "a reference has at most {MAX_REFERENCE_CHARS} characters"
        );
        let first = *first_lines.entry((to, amount.0, reference.to_owned())).or_insert(line);
        if first != line {
            warnings.push(format!("line {line} repeats line {first}, {amount} TAM to {to}; both are paid"));
        }
        payments.push(Payment { to, amount, reference: reference.to_owned() });
        Ok(())
    })?;
    Ok((payments, warnings))
}
