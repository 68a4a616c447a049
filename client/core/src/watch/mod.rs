//! Proofs that a wallet keeps current by itself (Aardvark §VI-E). It takes no socket and no clock.
//!
//! For each watched key it holds the covering slot and the predecessor. Whatever changes which slots those are
//! writes the new ones, so the blocks' changes always give their contents. They do not give a proof for an index
//! that was not held before. Until one is found, such a slot is usable only while the validators' window has it.

mod error;

use std::{collections::BTreeMap, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{
    Access, Changes, Key, KeySet, Placed, Slot, SlotIndex, Value, Witness, WitnessProof,
};
use tamandua_ledger::modules::{bank, kv, log};
use tamandua_ledger::{Address, Amount, ChainParams, Height, Transaction, TxId};
use tamandua_primitives::vector::{Opening, Point, VectorCommitment};
use tamandua_primitives::{PublicKey, codec};

pub use self::error::WatchError;
use crate::TxStatus;
use crate::client::balance_of;

/// The most watched keys. Each costs up to two proof updates a block.
const MAX_KEYS: usize = 1000;
/// How many settled transactions are remembered.
const MAX_SETTLED: usize = 1000;

/// How long a key can be used with no archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// For as long as the watch is synced.
    Proved,
    /// Up to this block, since a slot has no proof. A write to that slot extends it.
    Until(Height),
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) enum Proof {
    Opening(Point),
    Window {
        /// The block that made this index matter. Its witnesses may hold a proof of it.
        arrived: Height,
        written: Height,
        /// Whether the tail and that block were searched in vain.
        is_searched: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub(crate) struct Held {
    pub(crate) slot: Arc<Slot>,
    pub(crate) proof: Proof,
}

/// Some keys' slots as of one height, with their proofs.
#[derive(Clone, Debug, Default, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub struct Watch {
    pub(crate) height: Height,
    /// Each key with the last height at which it is wanted.
    pub(crate) keys: BTreeMap<Key, Height>,
    pub(crate) slots: BTreeMap<SlotIndex, Held>,
    /// Transactions that were signed on these proofs, each with the end of its range.
    pub(crate) sent: BTreeMap<TxId, (Height, TxStatus)>,
}

/// The end of a key that is watched for good.
pub(crate) const FOREVER: Height = Height(u64::MAX);

fn address_of(key: &Key) -> Option<Address> {
    Some(Address(PublicKey(*key.last_chunk()?))).filter(|address| bank::account_key(address) == *key)
}

fn name_of(key: &Key) -> String {
    let tables = [log::tree_key, log::settings_key];
    let label = codec::decode(key.get(2..).unwrap_or_default(), Key::MAX_LEN).ok();
    match (address_of(key), label.filter(|log| tables.iter().any(|table| table(log) == *key))) {
        (Some(address), _) => address.to_string(),
        (_, Some(log)) => format!("the log `{log}`"),
        _ if key.first() == Some(&kv::PREFIX) => {
            format!("the value {:?}", String::from_utf8_lossy(kv::name_of(key)))
        }
        _ => format!("the key {key:?}"),
    }
}

/// Carries the proof of `index` across a block. One that is no point stays as it is, and fails its check.
pub(crate) fn carry(params: &ChainParams, opening: Point, index: SlotIndex, changes: &Changes) -> Point {
    let size = params.bucket_size();
    let writes = changes.writes.iter().filter(|write| write.index.bucket(size) == index.bucket(size));
    let changes: Vec<_> = writes.map(|write| write.change(size)).collect();
    if changes.is_empty() {
        return opening;
    }
    let update = |old| params.scheme().update_opening(old, index.position(size), &changes).to_point();
    Opening::from_point(&opening).map_or(opening, update)
}

impl Watch {
    /// The height that it is synced to.
    pub fn height(&self) -> Height {
        self.height
    }

    /// The keys that it keeps for good.
    pub(crate) fn kept(&self) -> Vec<Key> {
        self.keys.iter().filter(|(_, end)| **end == FOREVER).map(|(key, _)| key.clone()).collect()
    }

    /// The accounts among those.
    pub fn addresses(&self) -> Vec<Address> {
        self.kept().iter().filter_map(address_of).collect()
    }

    /// The others, each with its name for people.
    #[doc(hidden)]
    pub fn others(&self) -> Vec<(String, Key)> {
        self.kept()
            .into_iter()
            .filter(|key| address_of(key).is_none())
            .map(|key| (name_of(&key), key))
            .collect()
    }

    /// A key's value, or `None` if it has none. This needs no proof: the changes were verified.
    pub fn value(&self, key: &Key) -> Result<Option<&Value>, WatchError> {
        Ok(self.find(key, Slot::covers)?.1.slot.value_of(key))
    }

    /// An account's balance, or `None` if it is absent.
    pub fn balance(&self, address: &Address) -> Result<Option<Amount>, WatchError> {
        balance_of(self.value(&bank::account_key(address))?).map_err(|_| WatchError::UnknownRecord)
    }

    /// Whether it has every slot that a write or a deletion of `key` needs.
    pub(crate) fn is_whole(&self, key: &Key) -> bool {
        self.value(key).is_ok_and(|value| value.is_none() || self.find(key, Slot::precedes).is_ok())
    }

    /// How long `address` can pay and be paid.
    pub fn standing(&self, params: &ChainParams, address: &Address) -> Standing {
        self.standing_of(params, &bank::account_key(address))
    }

    /// How long `key` can be used in a transaction.
    pub fn standing_of(&self, params: &ChainParams, key: &Key) -> Standing {
        let needed = self.slots.values().filter(|held| held.slot.covers(key) || held.slot.precedes(key));
        needed.filter_map(|held| held.last_block(params)).min().map_or(Standing::Proved, Standing::Until)
    }

    /// The accounts to write to now, so that the window keeps the slots that have no proof.
    pub fn due_for_renewal(&self, params: &ChainParams) -> Vec<Address> {
        let soon = self.height.next()..=self.height.plus(params.tau() / 2);
        let due = self
            .slots
            .values()
            .filter(|held| held.last_block(params).is_some_and(|last| soon.contains(&last)));
        due.filter_map(|held| address_of(&held.slot.key)).collect()
    }

    /// What became of a transaction that was signed on these proofs.
    pub fn status(&self, id: TxId) -> Option<&TxStatus> {
        self.sent.get(&id).map(|(_, status)| status)
    }

    /// A witness for the next block. It leaves out the slots that only the window can supply.
    #[doc(hidden)]
    pub fn witness(&self, params: &ChainParams, keys: &KeySet) -> Result<Witness, WatchError> {
        let mut proved = BTreeMap::new();
        for (key, access) in keys.entries() {
            let covering = self.find(key, Slot::covers)?;
            let may_go = *access == Access::Delete && covering.1.slot.value_of(key).is_some();
            let predecessor = may_go.then(|| self.find(key, Slot::precedes)).transpose()?;
            for (index, held) in predecessor.into_iter().chain([covering]) {
                if let Some(last) = held.last_block(params).filter(|last| *last <= self.height) {
                    return Err(WatchError::Forgotten(name_of(key), last));
                }
                if let Proof::Opening(opening) = held.proof {
                    proved.insert(&held.slot.key, (Placed { index, slot: held.slot.clone() }, opening));
                }
            }
        }
        let (slots, openings) = proved.into_values().unzip();
        Witness::new(self.height, slots, WitnessProof::Single(openings)).map_err(|_| WatchError::BadRequest)
    }

    /// What lets another wallet start on `key`: a witness, or for a slot with no proof an empty one from just
    /// before its last write, which the other will then see.
    pub(crate) fn handover(&self, params: &ChainParams, key: &Key) -> Result<Witness, WatchError> {
        let witness = self.witness(params, &KeySet::from_iter([(key.clone(), Access::Write)]))?;
        match self.find(key, Slot::covers)?.1.proof {
            Proof::Opening(_) => Ok(witness),
            Proof::Window { written, .. } => {
                Witness::new(written.minus(1), Vec::new(), WitnessProof::Single(Vec::new()))
                    .map_err(|_| WatchError::BadRequest)
            }
        }
    }

    pub(crate) fn find(
        &self,
        key: &Key,
        fits: fn(&Slot, &Key) -> bool,
    ) -> Result<(SlotIndex, &Held), WatchError> {
        let found = self.slots.iter().find(|(_, held)| fits(&held.slot, key));
        found.map(|(index, held)| (*index, held)).ok_or_else(|| WatchError::Unwatched(name_of(key)))
    }

    pub(crate) fn want(&mut self, key: Key, until: Height) -> Result<(), WatchError> {
        if self.keys.len() >= MAX_KEYS && !self.keys.contains_key(&key) {
            return Err(WatchError::TooMany);
        }
        self.keys.entry(key).and_modify(|end| *end = until.max(*end)).or_insert(until);
        Ok(())
    }

    /// Takes the slots of a witness that has a proof for each. Tells whether it is of that kind.
    pub(crate) fn hold(&mut self, witness: &Witness) -> bool {
        let WitnessProof::Single(openings) = witness.proof() else { return false };
        for (Placed { index, slot }, opening) in witness.slots().iter().zip(openings) {
            self.slots.insert(*index, Held { slot: slot.clone(), proof: Proof::Opening(*opening) });
        }
        true
    }

    /// Follows a transaction from the next block on, which is where its range must start.
    pub(crate) fn expect(&mut self, transaction: &Transaction) {
        self.sent.insert(transaction.id(), (transaction.body().last, TxStatus::Pending));
        let settled = self.sent.iter().filter(|(_, (_, status))| *status != TxStatus::Pending);
        let mut settled: Vec<_> = settled.map(|(id, (last, _))| (*last, *id)).collect();
        settled.sort_unstable();
        for (_, id) in settled.iter().rev().skip(MAX_SETTLED) {
            self.sent.remove(id);
        }
    }

    /// Moves to the block after its height.
    pub(crate) fn apply(&mut self, params: &ChainParams, changes: &Changes) {
        self.height = changes.height;
        for write in &changes.writes {
            let old = self.slots.remove(&write.index).map(|held| held.proof);
            let Some(slot) = write.slot.clone().filter(|slot| is_needed(&self.keys, slot)) else { continue };
            // A proof belongs to its index, whichever slot is there.
            let proof = match old {
                Some(Proof::Opening(opening)) => Proof::Opening(opening),
                Some(Proof::Window { arrived, is_searched: false, .. }) => {
                    Proof::Window { arrived, written: self.height, is_searched: false }
                }
                _ => Proof::Window { arrived: self.height, written: self.height, is_searched: false },
            };
            self.slots.insert(write.index, Held { slot, proof });
        }
        self.prune();
        for (index, held) in &mut self.slots {
            if let Proof::Opening(opening) = &mut held.proof {
                *opening = carry(params, *opening, *index, changes);
            }
        }
    }

    /// Drops the keys that are no longer wanted, and the slots that no key needs.
    pub(crate) fn prune(&mut self) {
        self.keys.retain(|_, end| *end >= self.height);
        self.slots.retain(|_, held| is_needed(&self.keys, &held.slot));
    }
}

/// A slot that misses the first key from its own on misses all later ones too.
fn is_needed(keys: &BTreeMap<Key, Height>, slot: &Slot) -> bool {
    keys.range(&slot.key..).next().is_some_and(|(key, _)| slot.covers(key) || slot.precedes(key))
}

impl Held {
    /// The last block whose window has this slot, if it has no proof.
    fn last_block(&self, params: &ChainParams) -> Option<Height> {
        match self.proof {
            Proof::Opening(_) => None,
            Proof::Window { written, .. } => Some(written.plus(params.tau() - 1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use tamandua_dictionary::Value;

    use super::*;

    #[test]
    fn account_in_a_later_form_is_an_error_and_not_an_absence() {
        let [own, later] = [1, 2].map(|byte| Address(PublicKey([byte; 32])));
        let watch = |bytes: &[u8]| {
            let slot = Slot { key: bank::account_key(&own), value: Value::new(bytes).unwrap(), next: None };
            let proof = Proof::Window { arrived: Height(0), written: Height(0), is_searched: true };
            Watch { slots: [(SlotIndex(1), Held { slot: slot.into(), proof })].into(), ..Watch::default() }
        };
        assert_eq!(watch(&7u64.to_le_bytes()).balance(&own), Ok(Some(Amount(7))));
        assert_eq!(watch(&[7; 9]).balance(&own), Err(WatchError::UnknownRecord));
        assert_eq!(watch(&[7; 9]).balance(&later), Ok(None));
    }
}
