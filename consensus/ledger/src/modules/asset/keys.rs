//! ```text
//! prefix ‖ 0 ‖ asset             its record
//! prefix ‖ 1 ‖ holder ‖ asset    a holding, so that one listing proves all that an address holds
//! ```

use tamandua_dictionary::Key;
use tamandua_primitives::codec;

use super::AssetId;
use crate::Address;
use crate::modules::Prefix;

/// The module's byte.
pub const PREFIX: u8 = Prefix::Asset as u8;
const RECORDS: u8 = 0;
const HOLDINGS: u8 = 1;

fn key(table: u8, first: &[u8], second: &[u8]) -> Key {
    Key::join(&[&[PREFIX, table], first, second]).expect("66 bytes fit in a key")
}

/// The key of an asset's record.
pub fn record_key(asset: &AssetId) -> Key {
    key(RECORDS, &asset.0.0, &[])
}

/// The key of what `holder` has of `asset`.
pub fn holding_key(holder: &Address, asset: &AssetId) -> Key {
    key(HOLDINGS, &holder.0.0, &asset.0.0)
}

/// The start of the keys of all that `holder` has.
pub fn holdings_prefix(holder: &Address) -> Key {
    key(HOLDINGS, &holder.0.0, &[])
}

/// The holder and the asset, if `key` is a holding's.
pub fn holding_of(key: &Key) -> Option<(Address, AssetId)> {
    codec::decode(key.strip_prefix(&[PREFIX, HOLDINGS])?, 64).ok()
}
