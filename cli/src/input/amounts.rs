//! A column of amounts as spreadsheets show them. What could be read two ways is refused, never guessed.

use anyhow::{Result, anyhow, bail};
use tamandua_ledger::{Amount, Currency};

const SPACES: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];

/// Reads one file's amounts, from top to bottom.
#[derive(Default)]
pub struct Amounts {
    /// A cell that shows that the file has decimal commas.
    with_comma: Option<String>,
    /// A cell such as `1.234`, which in such a file may mean a thousand times more.
    with_doubtful_point: Option<String>,
}

impl Amounts {
    /// An amount of TAM above zero.
    pub fn parse(&mut self, cell: &str) -> Result<Amount> {
        self.parse_in(Currency::Tam, cell).map(Amount)
    }

    /// The same in the base units of any currency.
    pub(crate) fn parse_in(&mut self, currency: Currency, cell: &str) -> Result<u64> {
        let bare =
            cell.strip_suffix("TAM").or(cell.strip_prefix("TAM")).filter(|_| currency == Currency::Tam);
        let number = bare.unwrap_or(cell).trim();
        if number.is_empty() {
            bail!("the amount is empty");
        }
        if number.contains(['e', 'E']) && number.replace(',', ".").parse::<f64>().is_ok() {
            bail!(
                "`{cell:.40}` has an exponent, behind which a spreadsheet hides digits: format the column as numbers"
            );
        }
        let (whole, mark, fraction) = split(number);
        let could_be_thousands =
            fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
        match mark {
            Some(',') if could_be_thousands => {
                bail!("`{cell}` can be read two ways: write {whole}{fraction} or {whole}.{fraction}")
            }
            // Nobody writes three decimals of a currency that has fewer.
            Some(_) if could_be_thousands && currency.decimals() < 3 => {
                bail!(
                    "`{cell}` can be read two ways: the asset has {} decimals, so write no more, and nothing between thousands",
                    currency.decimals()
                )
            }
            Some(',') => self.with_comma = Some(cell.into()),
            Some(_) if could_be_thousands => self.with_doubtful_point = Some(cell.into()),
            _ => {}
        }
        if let (Some(comma), Some(point)) = (&self.with_comma, &self.with_doubtful_point) {
            bail!(
                "`{point}` can be read two ways in a file that also has `{comma}`: use decimal points throughout"
            );
        }
        let whole =
            ungroup(whole, mark).ok_or_else(|| anyhow!("`{cell:.40}` is not an amount, such as 1.5"))?;
        match currency.parse(&format!("{whole}.{fraction}")) {
            Ok(0) => bail!("the amount is zero"),
            parsed => parsed.map_err(|error| anyhow!("`{cell:.40}`: {error}")),
        }
    }
}

/// At the decimal mark: the last point or comma, unless it is there more than once.
fn split(number: &str) -> (&str, Option<char>, &str) {
    let mark =
        number.chars().rfind(|c| ['.', ','].contains(c)).filter(|&mark| number.matches(mark).count() == 1);
    mark.and_then(|mark| number.split_once(mark))
        .map_or((number, None, ""), |(whole, fraction)| (whole, mark, fraction))
}

/// The digits, if any marks among them are of one kind and set off thousands.
fn ungroup(whole: &str, decimal_mark: Option<char>) -> Option<String> {
    let Some(mark) = whole.chars().find(|c| !c.is_ascii_digit()) else { return Some(whole.into()) };
    let (first, rest) = whole.split_once(mark)?;
    let is_mark = (SPACES.contains(&mark) || ['.', ','].contains(&mark)) && Some(mark) != decimal_mark;
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && rest.split(mark).all(|group| group.len() == 3);
    (is_mark && is_grouped).then(|| whole.replace(mark, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(cells: &[&str]) -> Option<Vec<String>> {
        let mut amounts = Amounts::default();
        cells.iter().map(|cell| amounts.parse(cell).ok().map(|amount| amount.to_string())).collect()
    }

    #[test]
    fn amount_with_one_reading_is_read() {
        for cell in ["1234.5", "1234,50", "1,234.5", "1.234,5", "1 234,5", "1'234.50", "1234.5 TAM"] {
            assert_eq!(column(&[cell]).unwrap(), ["1234.5"], "{cell}");
        }
        assert_eq!(column(&["1.234", "1,234,567"]).unwrap(), ["1.234", "1234567"]);
        assert_eq!(column(&["0,125", "0.125"]).unwrap(), ["0.125"; 2]);
    }

    #[test]
    fn amount_with_two_readings_or_none_is_refused() {
        for cell in ["1,234", "1.2E+07", "0.0000001", "-5", "0", "", "1,23,4", "12 34", "$5", "1.5.0"] {
            assert_eq!(column(&[cell]), None, "{cell}");
        }
        assert_eq!([column(&["2,5", "1.234"]), column(&["1.234", "2,5"])], [None, None]);
    }
}
