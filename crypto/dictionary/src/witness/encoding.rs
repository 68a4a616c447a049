//! A witness's bytes, which leave out the keys that its transactions name anyway.
//!
//! ```text
//! witness = varint height ‖ varint count ‖ slot… ‖ u8 points ‖ point…    points = 0: one for each slot
//! slot    = varint index ‖ key ‖ value ‖ next
//! key     = 0                        the previous slot's next
//!         | 1 ‖ u8 shared ‖ suffix   `shared` bytes of the previous slot's key, then the suffix
//!         | varint 2 + n             the n-th named key past the previous slot's key
//! next    = 0                        none
//!         | 1                        the first named key past this slot's key
//!         | u8 2 + shared ‖ suffix   `shared` bytes of this slot's key, then the suffix
//! suffix  = u8 length ‖ bytes
//! ```
//!
//! The encoder takes the first form that fits and the longest shared part. The decoder accepts nothing else.

use std::{io, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::codec::{DecodeError, Varint, invalid};
use tamandua_primitives::vector::Point;

use super::{Witness, WitnessProof};
use crate::{Access, Height, Key, KeySet, Placed, Slot, SlotIndex, Value};

impl Witness {
    /// Encodes the witness for a reader who knows the `named` keys.
    pub fn encode(&self, named: &KeySet) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(self.slots.len() * 64 + 128);
        self.write(named, &mut bytes).expect("writing to memory cannot fail");
        bytes
    }

    /// Decodes a witness of at most `max_slots` that was encoded for the same `named` keys.
    pub fn decode(bytes: &[u8], named: &KeySet, max_slots: usize) -> Result<Self, DecodeError> {
        let witness = Self::read(&mut &*bytes, named, max_slots)?;
        if witness.encode(named) != bytes {
            return Err(invalid("the witness is not in its shortest form").into());
        }
        Ok(witness)
    }

    fn write(&self, named: &KeySet, out: &mut Vec<u8>) -> io::Result<()> {
        (Varint(self.height.0), Varint(self.slots.len() as u64)).serialize(out)?;
        let mut cursor = Cursor::new(named);
        for placed in self.slots.iter() {
            Varint(placed.index.0).serialize(out)?;
            cursor.write_slot(&placed.slot, out)?;
        }
        let (count, points) = match &self.proof {
            WitnessProof::Aggregate(points) => (points.len() as u8, points),
            WitnessProof::Single(points) => (0, points),
        };
        out.push(count);
        points.iter().try_for_each(|point| point.serialize(out))
    }

    fn read(input: &mut &[u8], named: &KeySet, max_slots: usize) -> io::Result<Self> {
        let (Varint(height), Varint(count)) = BorshDeserialize::deserialize(input)?;
        if count > max_slots as u64 {
            return Err(invalid(format!(
                "the witness has {count} slots, and at most {max_slots} are needed"
            )));
        }
        let mut cursor = Cursor::new(named);
        let mut read_placed = || {
            let index = SlotIndex(Varint::deserialize(input)?.0);
            Ok(Placed { index, slot: cursor.read_slot(input)? })
        };
        let slots = (0..count).map(|_| read_placed()).collect::<io::Result<_>>()?;
        let aggregate = u8::deserialize(input)?;
        let mut points = |count| (0..count).map(|_| Point::deserialize(input)).collect::<io::Result<_>>();
        let proof = match aggregate {
            0 => WitnessProof::Single(points(count)?),
            count => WitnessProof::Aggregate(points(count.into())?),
        };
        Self::new(Height(height), slots, proof).map_err(|error| invalid(error.to_string()))
    }
}

/// What both ends know between two slots.
struct Cursor<'a> {
    /// The named keys past the previous slot's key.
    ahead: &'a [(Key, Access)],
    previous: Arc<Slot>,
}

impl<'a> Cursor<'a> {
    fn new(named: &'a KeySet) -> Self {
        Self { ahead: named.entries(), previous: Arc::default() }
    }

    /// Moves past `key`, and tells how far ahead it was if it is named.
    fn pass(&mut self, key: &Key) -> Option<usize> {
        let (passed, ahead) =
            self.ahead.split_at(self.ahead.iter().take_while(|(named, _)| named <= key).count());
        self.ahead = ahead;
        passed.last().filter(|(named, _)| named == key).map(|_| passed.len() - 1)
    }

    fn named(&self, distance: u64) -> io::Result<Key> {
        let entry = usize::try_from(distance).ok().and_then(|distance| self.ahead.get(distance));
        entry.map(|(key, _)| key.clone()).ok_or_else(|| invalid("a slot refers to a key that is not named"))
    }

    fn write_slot(&mut self, slot: &Arc<Slot>, out: &mut Vec<u8>) -> io::Result<()> {
        match self.pass(&slot.key) {
            _ if self.previous.precedes(&slot.key) => out.push(0),
            Some(distance) => Varint(2 + distance as u64).serialize(out)?,
            None => {
                out.push(1);
                write_relative(&slot.key, &self.previous.key, 0, out);
            }
        }
        slot.value.serialize(out)?;
        match &slot.next {
            None => out.push(0),
            Some(next) if self.ahead.first().is_some_and(|(named, _)| named == next) => out.push(1),
            Some(next) => write_relative(next, &slot.key, 2, out),
        }
        self.previous = slot.clone();
        Ok(())
    }

    fn read_slot(&mut self, input: &mut &[u8]) -> io::Result<Arc<Slot>> {
        let key = match Varint::deserialize(input)?.0 {
            0 => self.previous.next.clone().ok_or_else(|| invalid("a slot follows the last one"))?,
            1 => read_relative(&self.previous.key, u8::deserialize(input)?, input)?,
            tag => self.named(tag - 2)?,
        };
        self.pass(&key);
        let value = Value::deserialize(input)?;
        let next = match u8::deserialize(input)? {
            0 => None,
            1 => Some(self.named(0)?),
            tag => Some(read_relative(&key, tag - 2, input)?),
        };
        self.previous = Arc::new(Slot { key, value, next });
        Ok(self.previous.clone())
    }
}

fn write_relative(key: &Key, base: &Key, tag_offset: u8, out: &mut Vec<u8>) {
    let shared = key.iter().zip(base.iter()).take_while(|(a, b)| a == b).count();
    out.extend([tag_offset + shared as u8, (key.len() - shared) as u8]);
    out.extend_from_slice(&key[shared..]);
}

fn read_relative(base: &Key, shared: u8, input: &mut &[u8]) -> io::Result<Key> {
    let prefix =
        base.get(..shared.into()).ok_or_else(|| invalid("a key shares more bytes than there are"))?;
    Key::join(&[prefix, &Key::deserialize(input)?]).map_err(|error| invalid(error.to_string()))
}
