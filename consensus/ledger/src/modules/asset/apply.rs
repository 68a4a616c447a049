//! What each action does to an asset's record and holdings.

use tamandua_dictionary::Key;
use tamandua_primitives::codec;

use super::{Action, AssetId, Cause, Entry, Holding, Record, holding_key, record_key};
use crate::modules::bank::{BALANCE_OVERFLOW, INSUFFICIENT_FUNDS, ZERO_AMOUNT};
use crate::modules::{Effects, Failure, View};
use crate::{Address, Event, Memo};

/// The signer has made an asset with this salt and these terms before.
pub const ASSET_EXISTS: Failure = Failure::new("asset_exists");
/// No asset has this id.
pub const NO_SUCH_ASSET: Failure = Failure::new("no_such_asset");
/// The signer is not the asset's issuer.
pub const NOT_THE_ISSUER: Failure = Failure::new("not_the_issuer");
/// The supply would not fit in 64 bits.
pub const SUPPLY_OVERFLOW: Failure = Failure::new("supply_overflow");
/// The asset was not made freezable.
pub const NOT_FREEZABLE: Failure = Failure::new("not_freezable");
/// The payer's holding or the payee's is frozen.
pub const FROZEN: Failure = Failure::new("holding_frozen");

impl Action {
    pub(super) fn execute(&self, signer: &Address, view: &mut View<'_>) -> Result<Effects, Failure> {
        let (asset, mut effects) = (self.asset(signer), Effects::default());
        let holding = |holder| holding_key(holder, &asset);
        let mut tell = |subject, cause, units, memo| {
            effects.events.push(Event { subject, data: codec::encode(&Entry { cause, units, memo }) })
        };
        match self {
            Self::Create { terms, .. } => {
                view.get(&record_key(&asset))?.map_or(Ok(()), |_| Err(ASSET_EXISTS))?;
                let record = Record { issuer: *signer, supply: 0, terms: terms.clone() };
                view.put_record(&record_key(&asset), &record)?;
                effects.output = codec::encode(&asset);
            }
            Self::Mint { units: 0, .. } => return Err(ZERO_AMOUNT),
            Self::Mint { to, units, memo, .. } => {
                let record = issued(view, &asset, signer)?;
                let supply = record.supply.checked_add(*units).ok_or(SUPPLY_OVERFLOW)?;
                view.put_record(&record_key(&asset), &Record { supply, ..record })?;
                credit(view, &holding(to), *units)?;
                tell(holding(to), Cause::Mint, *units, *memo);
            }
            Self::Burn { units, .. } => {
                let record = existing(view, &asset)?;
                debit(view, &holding(signer), Some(*units))?;
                let supply = record.supply.checked_sub(*units).ok_or(Failure::MALFORMED_VALUE)?;
                view.put_record(&record_key(&asset), &Record { supply, ..record })?;
                tell(holding(signer), Cause::Burn, *units, Memo::default());
            }
            Self::Transfer { to, units, memo, .. } => {
                let (units, to) = (debit(view, &holding(signer), *units)?, holding(to));
                credit(view, &to, units)?;
                tell(to, Cause::Transfer, units, *memo);
            }
            Self::Handover { issuer, .. } => {
                let record = issued(view, &asset, signer)?;
                view.put_record(&record_key(&asset), &Record { issuer: *issuer, ..record })?;
            }
            Self::Freeze { holder, is_frozen, .. } => {
                issued(view, &asset, signer)?.terms.is_freezable().then_some(()).ok_or(NOT_FREEZABLE)?;
                let held = view.record::<Holding>(&holding(holder))?.unwrap_or_default();
                store(view, &holding(holder), Holding { is_frozen: *is_frozen, ..held })?;
            }
        }
        Ok(effects)
    }
}

fn existing(view: &View<'_>, asset: &AssetId) -> Result<Record, Failure> {
    view.record(&record_key(asset))?.ok_or(NO_SUCH_ASSET)
}

fn issued(view: &View<'_>, asset: &AssetId, signer: &Address) -> Result<Record, Failure> {
    Some(existing(view, asset)?).filter(|record| record.issuer == *signer).ok_or(NOT_THE_ISSUER)
}

fn liquid_units(view: &View<'_>, key: &Key) -> Result<u64, Failure> {
    let held = view.record::<Holding>(key)?.unwrap_or_default();
    if held.is_frozen { Err(FROZEN) } else { Ok(held.units) }
}

/// Takes `wanted`, or else everything, and tells how much that was.
fn debit(view: &mut View<'_>, key: &Key, wanted: Option<u64>) -> Result<u64, Failure> {
    let held = liquid_units(view, key)?;
    let taken = Some(wanted.unwrap_or(held)).filter(|taken| *taken > 0).ok_or(ZERO_AMOUNT)?;
    let units = held.checked_sub(taken).ok_or(INSUFFICIENT_FUNDS)?;
    store(view, key, Holding { units, is_frozen: false }).map(|()| taken)
}

fn credit(view: &mut View<'_>, key: &Key, more: u64) -> Result<(), Failure> {
    let units = liquid_units(view, key)?.checked_add(more).ok_or(BALANCE_OVERFLOW)?;
    store(view, key, Holding { units, is_frozen: false })
}

/// Deletes a holding that says nothing. With an empty tail it stays at zero instead, so that no payment fails for it.
fn store(view: &mut View<'_>, key: &Key, holding: Holding) -> Result<(), Failure> {
    if holding == Holding::default() && view.delete(key).is_ok() {
        return Ok(());
    }
    view.put_record(key, &holding)
}
