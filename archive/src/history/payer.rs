//! A payer's slots, read once.
//!
//! A fee may empty an account, so a witness has the payer's slot and the one before it. In a large state those come
//! from the disk, where they lie side by side. So both are read when a transaction is admitted, and serve its bundle
//! unless a block has written them since.

use std::{ops::Bound, sync::Arc};

use tamandua_dictionary::{Key, Placed, Source};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Height};
use tamandua_store::{Direction, Step};

use super::State;
use super::tables::{self, Live};
use crate::ArchiveError;

/// Some slots as they were at a height.
#[derive(Clone)]
pub(crate) struct PayerSlots {
    height: Height,
    slots: Vec<Placed>,
}

impl State<'_> {
    /// The last two slots up to this account's key, but for any that a later block wrote. This state recalls them.
    pub(crate) fn payer_slots(&self, address: &Address) -> Result<PayerSlots, ArchiveError> {
        let (sentinel, account) = (tables::live(&[]), tables::live(&bank::account_key(address)));
        let (mut found, mut rows) = (PayerSlots { height: self.height(), slots: Vec::new() }, 0);
        self.history.tables.scan(
            (&sentinel, Bound::Included(&account)),
            Direction::Backward,
            |key, row| {
                let live = Live::read(Key::new(&key[sentinel.len()..])?, row)?;
                if live.written <= found.height {
                    found.slots.push(Placed { index: live.index, slot: Arc::new(live.slot) });
                }
                rows += 1;
                Ok(if rows < 2 { Step::Next } else { Step::Stop })
            },
        )?;
        found.slots.iter().for_each(|placed| self.remember(placed));
        Ok(found)
    }

    /// Spares later searches those of `earlier` that are still true. A slot leaves an index only by a write to it.
    pub(crate) fn recall(&self, earlier: &PayerSlots) {
        let is_true = |placed: &&Placed| {
            earlier.height <= self.height() && self.history.scalars.is_unwritten(placed.index, earlier.height)
        };
        earlier.slots.iter().filter(is_true).for_each(|placed| self.remember(placed));
    }
}
