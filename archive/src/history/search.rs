//! Finding the last key below another, as of a height since which many may have come and gone.
//!
//! The answer always comes from following that height's links, from a key that was there then. All else only picks a
//! better key to start from, by halving the range of keys, so a bad guess costs time and never the truth.

use std::ops::Bound;
use std::sync::atomic::Ordering;

use tamandua_dictionary::{Key, Placed, Slot};
use tamandua_store::{Direction, Step};

use super::State;
use super::tables::{self, Live, OLD_PLACES, missing};
use crate::ArchiveError;

/// How many of today's keys a search tries first, and how many steps it may then take by itself.
const OWN_STEPS: usize = 4;
/// The further steps of all the searches of one request. Each looks up about ten rows.
const SHARED_STEPS: usize = 2_000;

/// A probe looks at so many neighbouring rows, which is far cheaper than looking one up.
const SKIMMED_ROWS: usize = 32;

/// A place among the keys, which may lie between any two.
type Mark = Vec<u8>;

enum Probed {
    /// A key that was there at the height.
    Present(Placed),
    /// The last key in the range was not.
    Absent(Key),
    Empty,
}

impl State<'_> {
    pub(super) fn last_below(&self, key: &Key) -> Result<Placed, ArchiveError> {
        let is_last = |slot: &Slot| slot.next.as_ref().is_none_or(|next| next >= key);
        let known = self.by_next.lock().get(key).cloned().or_else(|| self.found.lock().clone());
        let start = match known.filter(|placed| placed.slot.key < *key) {
            Some(placed) if is_last(&placed.slot) => return Ok(placed),
            known => self.just_below(key)?.or(known),
        };
        let start = start
            .map_or_else(|| self.present(&Key::default())?.ok_or_else(|| missing("the sentinel")), Ok)?;
        let placed = self.close_in(start, key)?;
        *self.found.lock() = Some(placed.clone());
        Ok(placed)
    }

    /// The last of today's few keys below `key` that was there at this height. Most searches end with it.
    fn just_below(&self, key: &Key) -> Result<Option<Placed>, ArchiveError> {
        let (sentinel, below) = (tables::live(&[]), tables::live(key));
        let (mut found, mut tried) = (None, 0);
        self.history.tables.scan(
            (&sentinel, Bound::Excluded(&below)),
            Direction::Backward,
            |row, live| {
                let key = Key::new(&row[sentinel.len()..])?;
                (found, tried) = (self.find(&key, Some(Live::read(key.clone(), live)?))?, tried + 1);
                Ok(if found.is_some() || tried == OWN_STEPS { Step::Stop } else { Step::Next })
            },
        )?;
        Ok(found)
    }

    /// Each step follows one link from `low`, and tries to leap from there to the middle of what is left.
    fn close_in(&self, mut low: Placed, key: &Key) -> Result<Placed, ArchiveError> {
        let (mut range, mut steps) = (None::<(Mark, Mark)>, 0);
        while let Some(next) = low.slot.next.clone().filter(|next| next < key) {
            steps += 1;
            if steps > OWN_STEPS && self.steps.fetch_add(1, Ordering::Relaxed) >= SHARED_STEPS {
                return Err(ArchiveError::TooFar);
            }
            low = self.present(&next)?.ok_or_else(|| missing("a slot's successor"))?;
            // A link that leads past the ceiling shows that it was lowered too far.
            let (floor, ceiling) = match range.take().filter(|(_, ceiling)| next[..] < ceiling[..]) {
                Some((floor, ceiling)) => (floor.max(next.to_vec()), ceiling),
                None => (next.to_vec(), key.to_vec()),
            };
            let Some(middle) = halfway(&floor, &ceiling) else { continue };
            range = Some(match self.probe(&floor, &middle, next.len())? {
                Probed::Present(placed) => {
                    low = placed;
                    (middle, ceiling)
                }
                Probed::Absent(later) => (floor, later.to_vec()),
                Probed::Empty => (middle, ceiling),
            });
        }
        Ok(low)
    }

    /// Tries the last of today's keys that is above `floor` and at most `middle`, and the last such key of `len` bytes
    /// that has ever come or gone.
    fn probe(&self, floor: &[u8], middle: &[u8], len: usize) -> Result<Probed, ArchiveError> {
        let past = |mark: &[u8], rest: &[u8]| {
            [&[OLD_PLACES, len as u8], &mark[..len.min(mark.len())], rest].concat()
        };
        // A slot only ever moves down, and the row of a key that came has no old place.
        let is_low = |live: &[u8]| {
            Live::read(Key::default(), live).is_ok_and(|live| live.index.0 < self.summary.dictionary.size)
        };
        let today = self.last_row((tables::live(floor), tables::live(middle)), is_low)?;
        let once = self.last_row((past(floor, &[]), past(middle, &[0xff; 5])), |place| place != [0])?;
        let keys =
            [today.as_ref().and_then(|row| row.get(1..)), once.as_ref().and_then(|row| row.get(2..2 + len))];
        let mut keys = Vec::from_iter(keys.into_iter().flatten().filter(|key| *key > floor));
        keys.sort_by(|a, b| b.cmp(a));
        for key in &keys {
            if let Some(placed) = self.present(&Key::new(key)?)? {
                return Ok(Probed::Present(placed));
            }
        }
        Ok(keys.first().map(|key| Key::new(key)).transpose()?.map_or(Probed::Empty, Probed::Absent))
    }

    /// The last row of a range that `is_likely`, if that is among the last few, or else the last of all.
    fn last_row(
        &self,
        (low, high): (Vec<u8>, Vec<u8>),
        is_likely: impl Fn(&[u8]) -> bool,
    ) -> Result<Option<Vec<u8>>, ArchiveError> {
        let (mut last, mut skimmed) = (None, 0);
        self.history.tables.scan((&low, Bound::Included(&high)), Direction::Backward, |row, value| {
            let is_likely = is_likely(value);
            if is_likely || last.is_none() {
                last = Some(row.to_vec());
            }
            skimmed += 1;
            Ok(if is_likely || skimmed == SKIMMED_ROWS { Step::Stop } else { Step::Next })
        })?;
        Ok(last)
    }
}

/// The mean of two marks, read as fractions, if it lies strictly between them.
fn halfway(low: &[u8], high: &[u8]) -> Option<Mark> {
    let digit = |mark: &[u8], place: usize| u16::from(mark.get(place).copied().unwrap_or(0));
    let (mut mean, mut carry) = (vec![0; Key::MAX_LEN], 0);
    for place in (0..Key::MAX_LEN).rev() {
        let sum = digit(low, place) + digit(high, place) + carry;
        (mean[place], carry) = (sum as u8, sum >> 8);
    }
    for byte in &mut mean {
        (*byte, carry) = ((carry << 7) as u8 | *byte >> 1, u16::from(*byte & 1));
    }
    (low < &mean[..] && &mean[..] < high).then_some(mean)
}

#[cfg(test)]
mod tests {
    use std::{sync::Arc, time::Duration};

    use tamandua_dictionary::{SlotIndex, Source};
    use tamandua_ledger::modules::bank;
    use tamandua_ledger::{
        Address, Amount, ChainParams, FeePrice, Genesis, GenesisSpec, Height, Rules, Validator,
    };
    use tamandua_primitives::{Hash, PublicKey, codec};
    use tamandua_store::{Batch, MemoryStore};

    use super::*;
    use crate::{Archive, Embedded, Options};

    fn address(number: u32) -> Address {
        Address(PublicKey(Hash::of("test", &number).0))
    }

    /// An archive whose 6,000 keys of height 0 have since been joined by `new`, and of which those at `gone` have left.
    fn archive_after(new: impl Iterator<Item = Key>, gone: std::ops::Range<usize>) -> (Archive, Vec<Key>) {
        let voter = Address(Embedded::validator_key().public_key());
        let rules =
            Rules::new(vec![Validator { consensus_key: voter.0, voter, power: 1 }], FeePrice::default());
        let params = ChainParams::new(256, 12, 2, Duration::from_secs(1)).unwrap();
        let spec = GenesisSpec { chain_id: "test".into(), time_ms: 1, params, rules: rules.unwrap() };
        let mut accounts = Vec::from_iter((0..6000).map(|number| (address(number), Amount::TAM)));
        accounts.sort();
        let (store, genesis) = (Arc::new(MemoryStore::new()), Genesis::new(spec, accounts.clone()).unwrap());
        let archive =
            Archive::open(store, &genesis, Options::in_memory(0), || Ok(accounts.iter().copied().map(Ok)))
                .unwrap();
        let keys = Vec::from_iter(accounts.iter().map(|(address, _)| bank::account_key(address)));

        let (history, mut later) = (&archive.shared.history, Batch::default());
        for (key, index) in new.zip(10_000..) {
            later.put(tables::old_place(&key).at(Height(1)), codec::encode(&None::<SlotIndex>));
            Live::put(&Slot { key, ..Slot::default() }, SlotIndex(index), Height(1), &mut later);
        }
        for key in &keys[gone] {
            let Placed { index, slot } = history.at(Height(0)).unwrap().covering(key).unwrap();
            later.delete(tables::live(key));
            later.put(tables::old_place(key).at(Height(1)), codec::encode(&Some(index)));
            later.put(tables::old_value(index).at(Height(1)), codec::encode(&slot.value));
            later.put(tables::old_link(index).at(Height(1)), codec::encode(&(&slot.key, &slot.next)));
        }
        history.tables.write(later).unwrap();
        (archive, keys)
    }

    /// The most steps that any of some searches takes, each of which must give the right key.
    fn most_steps((archive, keys): &(Archive, Vec<Key>)) -> usize {
        let anywhere = (100_000..100_200).map(|number| bank::account_key(&address(number)));
        let steps = anywhere.chain([&[0xff][..], &[1], &[2]].map(|key| Key::new(key).unwrap())).map(|key| {
            let state = archive.shared.history.at(Height(0)).unwrap();
            let expected =
                keys[..keys.partition_point(|other| *other < key)].last().cloned().unwrap_or_default();
            assert_eq!(state.covering(&key).unwrap().slot.key, expected);
            state.steps.into_inner()
        });
        steps.max().unwrap()
    }

    #[test]
    fn search_in_the_past_leaps_over_keys_that_have_come_or_gone() {
        let named = |number: u32| Key::join(&[&[2; 33], &number.to_be_bytes()]).unwrap();
        let mingled = |number| bank::account_key(&address(number));
        assert!(most_steps(&archive_after((0..20_000).map(named), 0..0)) < 40);
        assert!(most_steps(&archive_after((0..20_000).map(named), 100..6000)) < 100);
        assert!(most_steps(&archive_after((6000..60_000).map(mingled), 2000..5000)) < 100);
    }

    #[test]
    fn searches_of_one_request_share_a_limit() {
        let (archive, keys) = archive_after(std::iter::empty(), 0..6000);
        let state = archive.shared.history.at(Height(0)).unwrap();
        state.steps.store(SHARED_STEPS, Ordering::Relaxed);
        assert_eq!(state.predecessor(&keys[1]).unwrap().slot.key, keys[0]);
        assert!(matches!(state.predecessor(&keys[5999]), Err(ArchiveError::TooFar)));
    }
}
