//! All that differs from one protocol version to another. No other file compares versions.
//!
//! A rule that changes gets a field here, with the old value in the old versions. A new action only says which
//! version it came with.

use std::borrow::Cow;

use tamandua_dictionary::KeySet;
use tamandua_primitives::codec::{self, DecodeError};

use crate::limits::{MAX_BLOCK_COST_NS, MAX_BLOCK_WEIGHT, MAX_FEE_PRICE, MAX_RECORD_BYTES};
use crate::modules::{log, with_carried};
use crate::{Action, Address, FeePrice, Item, Load, PROTOCOL_VERSION, Transaction};

/// The rules of one protocol version.
#[derive(Debug, PartialEq, Eq)]
pub struct Protocol {
    /// Its number.
    pub version: u32,
    /// The most that a block holds.
    block: Load,
    /// While the window's records have this many bytes, each new one gets only a τ-th of it. So the window never has
    /// over twice this and one record, whatever τ is.
    window_bytes: u64,
    /// Whether an address that anyone can sign for is kept from signing, and from being paid or given a vote.
    bars_weak_addresses: bool,
    /// No vote raises the price above this, or by more than this factor.
    highest_price: (FeePrice, u64),
    /// How many ballots a voter may open under one version of the set, if they are counted.
    pub(crate) ballots_per_voter: Option<u8>,
    /// The longest leaf of a log.
    pub leaf_bytes: usize,
    /// Whether every node's mempool knows a bundler's seal. No block holds one.
    pub has_seals: bool,
}

const FIRST: Protocol = Protocol {
    version: 1,
    block: Load { weight: MAX_BLOCK_WEIGHT, cost_ns: u64::MAX, record_bytes: u64::MAX },
    window_bytes: u64::MAX,
    bars_weak_addresses: false,
    highest_price: (FeePrice(u64::MAX), u64::MAX),
    ballots_per_voter: None,
    leaf_bytes: log::MAX_LEAF_BYTES,
    has_seals: false,
};

const SECOND: Protocol = Protocol {
    version: 2,
    block: Load { weight: MAX_BLOCK_WEIGHT, cost_ns: MAX_BLOCK_COST_NS, record_bytes: MAX_RECORD_BYTES },
    window_bytes: 128 * MAX_RECORD_BYTES,
    bars_weak_addresses: true,
    highest_price: (MAX_FEE_PRICE, 10),
    ballots_per_voter: Some(32),
    leaf_bytes: log::MAX_ENTRY_BYTES,
    has_seals: true,
};

static VERSIONS: [Protocol; PROTOCOL_VERSION as usize] = [FIRST, SECOND];

/// Why no block of some protocol version may hold a transaction. It costs no fee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Inadmissible {
    /// One of its actions came with a later version.
    #[error(
        "it needs protocol version {needed}, and the chain is at version {version}: its validators can move it on \
         with `tamandua validator vote upgrade {needed} --height HEIGHT`"
    )]
    TooNew {
        /// The version that the action came with.
        needed: u32,
        /// The chain's.
        version: u32,
    },
    /// It is signed by, pays or gives a vote to a [weak](Address::is_weak) address.
    #[error("anyone can sign for the address {0}, so it can neither hold money nor vote")]
    WeakAddress(Address),
}

/// An item that a block of one version may hold, if its signatures and its proof are true.
#[derive(Clone)]
pub struct Decoded {
    pub(crate) item: Item,
    pub(crate) load: Load,
    pub(crate) version: u32,
}

impl Decoded {
    /// The item.
    pub fn item(&self) -> &Item {
        &self.item
    }

    /// Its weight and its cost. What it adds to a record depends on the state, and is left at zero.
    pub fn load(&self) -> Load {
        self.load
    }
}

impl Protocol {
    /// The rules of `version`, or the latest that this build has if that is later still.
    pub fn of(version: u32) -> &'static Self {
        &VERSIONS[version.clamp(1, PROTOCOL_VERSION) as usize - 1]
    }

    /// The rules of the latest version that this build has.
    pub fn latest() -> &'static Self {
        Self::of(PROTOCOL_VERSION)
    }

    /// Decodes an item within this version's limits.
    pub fn decode(&self, bytes: &[u8]) -> Result<Decoded, DecodeError> {
        let (item, weight) = Item::decode_under(self, bytes)?;
        let mut transactions = item.transactions().iter();
        transactions
            .try_for_each(|one| self.admits(one))
            .map_err(|error| codec::invalid(error.to_string()))?;
        let load = Load { weight, cost_ns: item.cost_ns(bytes.len()), record_bytes: 0 };
        if !load.fits_in(self.block) {
            return Err(codec::invalid("the bundle costs more than a whole block may").into());
        }
        Ok(Decoded { item, load, version: self.version })
    }

    /// Whether a block may hold `transaction`.
    pub fn admits(&self, transaction: &Transaction) -> Result<(), Inadmissible> {
        let body = transaction.body();
        self.has_actions(&body.actions).and_then(|()| self.admits_parties(body.signer, &body.actions))
    }

    /// Whether each of `actions` exists in this version.
    pub fn has_actions(&self, actions: &[Action]) -> Result<(), Inadmissible> {
        let carried = actions.iter().filter_map(Action::as_carrier).flat_map(|carrier| carrier.actions());
        let needed =
            actions.iter().chain(carried).map(Action::since).max().filter(|needed| *needed > self.version);
        needed.map_or(Ok(()), |needed| Err(Inadmissible::TooNew { needed, version: self.version }))
    }

    /// Whether `signer` may sign, and those to whom `actions` give money or a vote may have it.
    pub fn admits_parties(&self, signer: Address, actions: &[Action]) -> Result<(), Inadmissible> {
        let beneficiaries = with_carried(signer, actions).filter_map(|(_, action)| action.beneficiary());
        let actors = actions.iter().filter_map(Action::as_carrier).map(|carrier| carrier.actor());
        let mut parties = beneficiaries.chain(actors).chain([signer]);
        parties.try_for_each(|address| self.admits_address(address))
    }

    /// Whether `address` may sign, be paid or vote.
    pub fn admits_address(&self, address: Address) -> Result<(), Inadmissible> {
        if self.bars_weak_addresses && address.is_weak() {
            Err(Inadmissible::WeakAddress(address))
        } else {
            Ok(())
        }
    }

    /// Every key that `transaction` may touch.
    pub fn keys<'a>(&self, transaction: &'a Transaction) -> Cow<'a, KeySet> {
        let (body, named) = (transaction.body(), transaction.keys());
        let actions = with_carried(body.signer, &body.actions);
        let mut added = actions.filter_map(|(actor, action)| action.added_key(&actor, self)).peekable();
        match added.peek() {
            None => Cow::Borrowed(named),
            Some(_) => Cow::Owned(named.entries().iter().cloned().chain(added).collect()),
        }
    }

    /// The keys that a witness for `transactions` should offer.
    pub fn bundle_keys(&self, transactions: &[Transaction]) -> KeySet {
        let mut keys = Vec::new();
        transactions.iter().for_each(|transaction| keys.extend_from_slice(self.keys(transaction).entries()));
        keys.into_iter().collect()
    }

    /// Whether a block of `room` can execute `transaction`, if that comes first.
    pub fn has_room(&self, transaction: &Transaction, room: Load) -> bool {
        transaction.max_record_bytes(&self.keys(transaction)) <= room.record_bytes
    }

    /// The most that the next block holds, after a window whose records have `window_bytes`.
    pub(crate) fn block(&self, window_bytes: u64, tau: u64) -> Load {
        let share = if window_bytes < self.window_bytes { u64::MAX } else { self.window_bytes / tau };
        Load { record_bytes: self.block.record_bytes.min(share), ..self.block }
    }

    /// The highest price that a vote may set in place of `price`. Any lower one can be undone, and is allowed.
    pub(crate) fn highest_price_after(&self, price: FeePrice) -> FeePrice {
        let (ceiling, factor) = self.highest_price;
        FeePrice(price.0.saturating_mul(factor).min(ceiling.0).max(price.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn window_of_full_records_stays_within_twice_its_limit_whatever_tau_is() {
        for tau in [4, 120, 129, 1200, 10_000] {
            let (mut window, mut bytes, mut most) = (std::collections::VecDeque::new(), 0, 0);
            for _ in 0..4 * tau {
                let room = SECOND.block(bytes, tau).record_bytes;
                assert!(room >= 60_000 && (tau > 128 || room == MAX_RECORD_BYTES));
                window.push_back(room);
                bytes += room;
                most = most.max(bytes);
                bytes -= if window.len() as u64 == tau { window.pop_front().unwrap() } else { 0 };
            }
            assert!(most <= 2 * SECOND.window_bytes + MAX_RECORD_BYTES, "τ = {tau}");
        }
    }
}
