//! What the chain keeps of an asset, and what a receipt says of one.

use std::io::{self, Read};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec;

use super::{AssetId, holding_of};
use crate::{Address, Event, Memo};

/// The most decimals. An amount has 64 bits, so with 18 there can be only 18 whole units.
pub const MAX_DECIMALS: u8 = 18;
const MAX_SYMBOL_LEN: usize = 12;

/// What never changes about an asset.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize)]
pub struct Terms {
    symbol: String,
    decimals: u8,
    is_freezable: bool,
}

/// Why no asset can have some symbol or decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum InvalidTerms {
    #[error(
        "a symbol has 1 to {MAX_SYMBOL_LEN} ASCII letters or digits, starts with a letter, and is not TAM"
    )]
    Symbol,
    #[error("an asset has at most {MAX_DECIMALS} decimals")]
    Decimals,
}

impl Terms {
    /// Checks and gathers them.
    pub fn new(symbol: &str, decimals: u8, is_freezable: bool) -> Result<Self, InvalidTerms> {
        let is_symbol = symbol.len() <= MAX_SYMBOL_LEN
            && symbol.starts_with(|c: char| c.is_ascii_alphabetic())
            && symbol.chars().all(|c| c.is_ascii_alphanumeric())
            && !symbol.eq_ignore_ascii_case("TAM");
        is_symbol.then_some(()).ok_or(InvalidTerms::Symbol)?;
        (decimals <= MAX_DECIMALS).then_some(()).ok_or(InvalidTerms::Decimals)?;
        Ok(Self { symbol: symbol.into(), decimals, is_freezable })
    }

    /// Its short name. Any number of assets may have the same.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// How many decimals its amounts have.
    pub fn decimals(&self) -> u8 {
        self.decimals
    }

    /// Whether its issuer may freeze a holding.
    pub fn is_freezable(&self) -> bool {
        self.is_freezable
    }
}

impl BorshDeserialize for Terms {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let symbol = codec::bounded_bytes::<_, MAX_SYMBOL_LEN>(reader)?;
        let (decimals, is_freezable) = BorshDeserialize::deserialize_reader(reader)?;
        Self::new(&String::from_utf8_lossy(&symbol), decimals, is_freezable)
            .map_err(|error| codec::invalid(error.to_string()))
    }
}

/// An asset.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Record {
    /// Who may mint and freeze it, and hand that role over.
    pub issuer: Address,
    /// The base units that exist.
    pub supply: u64,
    /// Its symbol, its decimals and whether it can be frozen.
    pub terms: Terms,
}

/// What one address has of one asset. The default is not stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Holding {
    /// In base units.
    pub units: u64,
    /// Whether nothing can leave it or come to it.
    pub is_frozen: bool,
}

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub(crate) enum Cause {
    Transfer,
    Mint,
    Burn,
}

/// An event's data. Its subject is the holding that gained, or for a burning the one that lost.
#[derive(BorshSerialize, BorshDeserialize)]
pub(crate) struct Entry {
    pub(crate) cause: Cause,
    pub(crate) units: u64,
    pub(crate) memo: Memo,
}

impl Entry {
    /// With that holding's holder and asset.
    pub(crate) fn of(event: &Event) -> Option<(Address, AssetId, Self)> {
        let (holder, asset) = holding_of(&event.subject)?;
        Some((holder, asset, codec::decode(&event.data, event.data.len()).ok()?))
    }
}
