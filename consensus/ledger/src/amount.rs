//! Money: base units inside, decimal TAM as text.

use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Deserialize, Serialize};

pub(crate) const DECIMALS: u8 = 6;

/// A number of base units, each a millionth of a TAM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[derive(BorshSerialize, BorshDeserialize, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Amount(pub u64);

impl Amount {
    /// Nothing.
    pub const ZERO: Self = Self(0);
    /// One TAM.
    pub const TAM: Self = Self(1_000_000);
    /// The most there can be.
    pub const MAX: Self = Self(u64::MAX);

    /// The sum, unless it overflows.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        self.0.checked_add(other.0).map(Self)
    }

    /// The difference, unless it is negative.
    pub fn checked_sub(self, other: Self) -> Option<Self> {
        self.0.checked_sub(other.0).map(Self)
    }

    /// The sum, or [`Amount::MAX`].
    pub fn saturating_add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

/// Why some text is not an amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidAmount {
    /// It is not plain digits with at most one point.
    #[error("an amount is a number of TAM in digits, such as 1.5")]
    Syntax,
    /// A comma may mean thousands or decimals.
    #[error("a comma can be read two ways: use a point for decimals, and nothing between thousands")]
    Comma,
    /// It would lose digits.
    #[error("an amount has at most {DECIMALS} decimals")]
    TooPrecise,
    /// It does not fit.
    #[error("an amount is at most {}", Amount::MAX)]
    TooLarge,
}

/// The base units in `text`, of a currency with so many decimals. Its errors speak of TAM.
pub(crate) fn parse(text: &str, decimals: u8) -> Result<u64, InvalidAmount> {
    if text.contains(',') {
        return Err(InvalidAmount::Comma);
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if whole.len() + fraction.len() == 0 || !whole.bytes().chain(fraction.bytes()).all(|b| b.is_ascii_digit())
    {
        return Err(InvalidAmount::Syntax);
    }
    let (fraction, decimals) = (fraction.trim_end_matches('0'), usize::from(decimals));
    if fraction.len() > decimals {
        return Err(InvalidAmount::TooPrecise);
    }
    format!("0{whole}{fraction:0<decimals$}").parse().map_err(|_| InvalidAmount::TooLarge)
}

pub(crate) fn format(units: u128, decimals: u8) -> String {
    let (one, decimals) = (10u128.saturating_pow(decimals.into()), usize::from(decimals));
    format!("{}.{:0decimals$}", units / one, units % one).trim_end_matches('0').trim_end_matches('.').into()
}

impl FromStr for Amount {
    type Err = InvalidAmount;

    fn from_str(text: &str) -> Result<Self, InvalidAmount> {
        parse(text, DECIMALS).map(Self)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format(self.0.into(), DECIMALS))
    }
}

impl TryFrom<String> for Amount {
    type Error = InvalidAmount;

    fn try_from(text: String) -> Result<Self, InvalidAmount> {
        text.parse()
    }
}

impl From<Amount> for String {
    fn from(amount: Amount) -> Self {
        amount.to_string()
    }
}
