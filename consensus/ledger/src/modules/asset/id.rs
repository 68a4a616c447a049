//! An asset's name: 31 bytes of a hash, and then its number of decimals.

use std::io::{self, Read};
use std::{fmt, str::FromStr};

use borsh::{BorshDeserialize, BorshSerialize};
use serde::{Serialize, Serializer};
use tamandua_primitives::{Hash, codec};

use super::{MAX_DECIMALS, Terms};
use crate::Address;

/// Names one asset for good. As text it is 64 hex digits.
///
/// It has the decimals in it, so a signer with no network reads an amount as the chain does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, BorshSerialize)]
pub struct AssetId(pub(super) Hash);

/// Text that is not an [`AssetId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an asset is named by its id of 64 hex digits, which `asset list` shows; anyone can use any symbol")]
#[non_exhaustive]
pub struct InvalidAssetId;

impl AssetId {
    /// The id of the asset that `creator` makes with this salt and these terms.
    pub fn new(creator: &Address, salt: &[u8; 16], terms: &Terms) -> Self {
        let mut hash = Hash::of("tamandua/asset", &(creator, salt, terms));
        hash.0[31] = terms.decimals();
        Self(hash)
    }

    /// How many decimals its amounts have.
    pub fn decimals(&self) -> u8 {
        self.0.0[31]
    }

    fn of(hash: Hash) -> Result<Self, InvalidAssetId> {
        Some(Self(hash)).filter(|id| id.decimals() <= MAX_DECIMALS).ok_or(InvalidAssetId)
    }
}

impl FromStr for AssetId {
    type Err = InvalidAssetId;

    fn from_str(text: &str) -> Result<Self, InvalidAssetId> {
        text.parse().map_err(|_| InvalidAssetId).and_then(Self::of)
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for AssetId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl BorshDeserialize for AssetId {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        Self::of(Hash::deserialize_reader(reader)?)
            .map_err(|_| codec::invalid("an asset's id has too many decimals"))
    }
}
