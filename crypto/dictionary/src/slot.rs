//! Keys, values and the slots that hold them (Aardvark §V-B).
//!
//! A slot's encoding, which its scalar hashes, is `key ‖ value ‖ next`. A key has a one-byte length and a
//! value a varint length; the last slot's `next` is the empty key.

use std::cmp::Ordering;
use std::io::{self, Read, Write};
use std::{fmt, ops::Deref, sync::Arc};

use borsh::{BorshDeserialize, BorshSerialize};
use smallvec::{SmallVec, smallvec};
use tamandua_primitives::codec::{self, Varint};
use tamandua_primitives::{Hash, vector::Scalar};

use crate::{Error, SlotIndex};

/// A byte string of at most [`Key::MAX_LEN`], ordered as bytes. The default, empty key is the sentinel's.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Key(SmallVec<[u8; 40]>);

impl Key {
    /// The longest key, in bytes.
    pub const MAX_LEN: usize = 96;

    /// The key with these bytes.
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        Self::join(&[bytes])
    }

    /// The key made of these parts, one after another.
    pub fn join(parts: &[&[u8]]) -> Result<Self, Error> {
        let len = parts.iter().map(|part| part.len()).sum();
        if len > Self::MAX_LEN {
            return Err(Error::KeyTooLong(len));
        }
        let mut bytes = SmallVec::with_capacity(len);
        parts.iter().for_each(|part| bytes.extend_from_slice(part));
        Ok(Self(bytes))
    }

    /// The first eight bytes, padded with zeros. Keys whose heads differ are in the order of those, so a search that
    /// has the heads at hand seldom waits for a slot to come from memory.
    #[inline]
    pub(crate) fn head(&self) -> u64 {
        let padded = || std::array::from_fn(|place| self.0.get(place).copied().unwrap_or(0));
        u64::from_be_bytes(self.0.first_chunk().copied().unwrap_or_else(padded))
    }
}

// `SmallVec`'s own `clone` copies byte by byte.
impl Clone for Key {
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl Ord for Key {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        // Most comparisons in the window end within eight bytes, and need not call `memcmp`.
        match (self.0.first_chunk(), other.0.first_chunk()) {
            (Some(ours), Some(theirs)) if ours != theirs => {
                u64::from_be_bytes(*ours).cmp(&u64::from_be_bytes(*theirs))
            }
            _ => self.0[..].cmp(&other.0[..]),
        }
    }
}

impl PartialOrd for Key {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Deref for Key {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(&self.0))
    }
}

impl BorshSerialize for Key {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        writer.write_all(&[self.0.len() as u8])?;
        writer.write_all(&self.0)
    }
}

impl BorshDeserialize for Key {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let len = usize::from(u8::deserialize_reader(reader)?);
        if len > Self::MAX_LEN {
            return Err(codec::invalid(Error::KeyTooLong(len).to_string()));
        }
        let mut bytes = smallvec![0; len];
        reader.read_exact(&mut bytes)?;
        Ok(Self(bytes))
    }
}

/// A byte string of at most [`Value::MAX_LEN`].
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Value(SmallVec<[u8; 16]>);

impl Value {
    /// The longest value, in bytes.
    pub const MAX_LEN: usize = 1024;

    /// The value with these bytes.
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.len() > Self::MAX_LEN {
            return Err(Error::ValueTooLong(bytes.len()));
        }
        Ok(Self(SmallVec::from_slice(bytes)))
    }
}

impl From<u64> for Value {
    /// Eight bytes, little-endian.
    fn from(number: u64) -> Self {
        Self(SmallVec::from_slice(&number.to_le_bytes()))
    }
}

impl Deref for Value {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(&self.0))
    }
}

impl BorshSerialize for Value {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        Varint(self.0.len() as u64).serialize(writer)?;
        writer.write_all(&self.0)
    }
}

impl BorshDeserialize for Value {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let len = usize::try_from(Varint::deserialize_reader(reader)?.0).unwrap_or(usize::MAX);
        if len > Self::MAX_LEN {
            return Err(codec::invalid(Error::ValueTooLong(len).to_string()));
        }
        let mut bytes = smallvec![0; len];
        reader.read_exact(&mut bytes)?;
        Ok(Self(bytes))
    }
}

/// A key with its value and its successor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    /// The key.
    pub key: Key,
    /// Its value.
    pub value: Value,
    /// The smallest larger key in the dictionary, if there is one.
    pub next: Option<Key>,
}

impl Slot {
    /// Whether this slot settles `key`: it either holds it or shows that it is absent.
    pub fn covers(&self, key: &Key) -> bool {
        self.key <= *key && self.next.as_ref().is_none_or(|next| key < next)
    }

    /// Whether `key` is this slot's successor.
    pub fn precedes(&self, key: &Key) -> bool {
        self.next.as_ref() == Some(key)
    }

    /// The value of a key that this slot covers. The sentinel has none.
    pub fn value_of(&self, key: &Key) -> Option<&Value> {
        (self.key == *key && !key.is_empty()).then_some(&self.value)
    }

    /// What the bucket's commitment holds for this slot.
    pub fn scalar(&self) -> Scalar {
        Scalar::from_hash(Hash::of("tamandua/slot", self))
    }
}

/// The scalar of a position, which is zero when it is empty.
pub(crate) fn scalar_of(slot: Option<&Arc<Slot>>) -> Scalar {
    slot.map_or_else(Scalar::default, |slot| slot.scalar())
}

impl BorshSerialize for Slot {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        (&self.key, &self.value, self.next.as_ref().unwrap_or(&Key::default())).serialize(writer)
    }
}

impl BorshDeserialize for Slot {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let (key, value, next): (Key, Value, Key) = BorshDeserialize::deserialize_reader(reader)?;
        Ok(Self { key, value, next: Some(next).filter(|next| !next.is_empty()) })
    }
}

/// A slot with its index, as of some height.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placed {
    /// Where the slot is.
    pub index: SlotIndex,
    /// The slot.
    pub slot: Arc<Slot>,
}
