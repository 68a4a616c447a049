//! Currencies that accounts issue. The holdings of an asset always add up to its supply.

mod action;
mod apply;
mod id;
mod keys;
mod records;
mod rehearsal;

pub use action::Action;
pub use apply::{ASSET_EXISTS, FROZEN, NO_SUCH_ASSET, NOT_FREEZABLE, NOT_THE_ISSUER, SUPPLY_OVERFLOW};
pub use id::{AssetId, InvalidAssetId};
pub use keys::{PREFIX, holding_key, holding_of, holdings_prefix, record_key};
pub(crate) use records::{Cause, Entry};
pub use records::{Holding, InvalidTerms, MAX_DECIMALS, Record, Terms};
#[doc(hidden)]
pub use rehearsal::Rehearsal;
