//! What an amount is counted in.

use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};

use crate::InvalidAmount;
use crate::amount::{self, DECIMALS};
use crate::modules::asset::{AssetId, InvalidAssetId};

/// TAM or an asset. As text it is `TAM`, or the asset's id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(BorshSerialize, BorshDeserialize)]
pub enum Currency {
    /// The chain's own, in which fees are paid.
    #[default]
    Tam,
    /// One that somebody issues.
    Asset(AssetId),
}

/// Why some text is not an amount of a currency.
// Not part of `InvalidAmount`, which programs of release 1 may cast to a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidUnits {
    /// The currency is TAM, or the fault is the same in any currency.
    #[error(transparent)]
    Amount(InvalidAmount),
    /// An amount of an asset is not plain digits with at most one point.
    #[error("an amount is a number in digits, such as 1.5")]
    NotDigits,
    /// It is too precise or too large for an asset with this many decimals.
    #[error("an amount of this asset has at most {0} decimals, and is at most {max}", max = amount::format(u64::MAX.into(), *.0))]
    BeyondAsset(u8),
}

impl Currency {
    /// The asset, unless it is TAM.
    pub fn asset(self) -> Option<AssetId> {
        if let Self::Asset(asset) = self { Some(asset) } else { None }
    }

    /// How many decimals its amounts have.
    pub fn decimals(self) -> u8 {
        self.asset().map_or(DECIMALS, |asset| asset.decimals())
    }

    /// The base units in a decimal amount of it, such as `1.5`.
    pub fn parse(self, text: &str) -> Result<u64, InvalidUnits> {
        amount::parse(text, self.decimals()).map_err(|error| match (self, error) {
            (Self::Tam, _) | (_, InvalidAmount::Comma) => InvalidUnits::Amount(error),
            (_, InvalidAmount::Syntax) => InvalidUnits::NotDigits,
            _ => InvalidUnits::BeyondAsset(self.decimals()),
        })
    }

    /// Base units of it as a decimal amount.
    pub fn format(self, units: impl Into<i128>) -> String {
        let units = units.into();
        format!(
            "{}{}",
            if units < 0 { "-" } else { "" },
            amount::format(units.unsigned_abs(), self.decimals())
        )
    }

    /// The same for people, with what it is an amount of.
    pub fn describe(self, units: impl Into<i128>) -> String {
        match self {
            Self::Tam => format!("{} TAM", self.format(units)),
            Self::Asset(asset) => format!("{} of the asset {asset}", self.format(units)),
        }
    }
}

impl From<AssetId> for Currency {
    fn from(asset: AssetId) -> Self {
        Self::Asset(asset)
    }
}

impl FromStr for Currency {
    type Err = InvalidAssetId;

    fn from_str(text: &str) -> Result<Self, InvalidAssetId> {
        if text.eq_ignore_ascii_case("TAM") { Ok(Self::Tam) } else { text.parse().map(Self::Asset) }
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tam => f.write_str("TAM"),
            Self::Asset(asset) => asset.fmt(f),
        }
    }
}
