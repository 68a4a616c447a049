//! The money that a receipt shows was moved, in any currency.

use crate::modules::{asset, bank};
use crate::{Address, Currency, Memo, Outcome, Receipt};

/// A payment, a minting or a burning. The receipt's signer made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Movement {
    /// Its place among its receipt's movements, from 0.
    pub place: u32,
    /// Who had the money: the signer, or nobody if it was minted.
    pub from: Option<Address>,
    /// Who got it, or nobody if it was burned.
    pub to: Option<Address>,
    /// What it is in.
    pub currency: Currency,
    /// In that currency's base units.
    pub units: u64,
    /// Its tag and reference.
    pub memo: Memo,
}

impl Movement {
    /// By how much it changed what `address` has.
    pub fn change_of(&self, address: &Address) -> i128 {
        let part = |party: Option<Address>| if party == Some(*address) { i128::from(self.units) } else { 0 };
        part(self.to) - part(self.from)
    }
}

impl Receipt {
    /// All that its actions moved, in order. The fee is not among them.
    pub fn movements(&self) -> Vec<Movement> {
        let Outcome::Applied { events, .. } = &self.outcome else { return Vec::new() };
        let mut movements: Vec<Movement> = Vec::new();
        for event in events {
            let (place, signer) = (movements.len() as u32, Some(self.signer));
            if let Some((payee, amount)) = bank::payment_in(event) {
                let (currency, units, memo) = (Currency::Tam, amount.0, Memo::default());
                movements.push(Movement { place, from: signer, to: Some(payee), currency, units, memo });
            } else if let Some((memo, last)) = bank::memo_in(event).zip(movements.last_mut()) {
                last.memo = memo;
            } else if let Some((holder, asset, asset::Entry { cause, units, memo })) = asset::Entry::of(event)
            {
                let (from, to) = match cause {
                    asset::Cause::Transfer => (signer, Some(holder)),
                    asset::Cause::Mint => (None, Some(holder)),
                    asset::Cause::Burn => (signer, None),
                };
                movements.push(Movement { place, from, to, currency: asset.into(), units, memo });
            }
        }
        movements
    }
}
