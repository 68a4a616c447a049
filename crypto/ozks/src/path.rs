//! The siblings on the way to a position.
//!
//! ```text
//! path = u16 depth ‖ one bit a level, set where the sibling is not empty ‖ those siblings, from the root down
//! ```

use std::io::{self, Read, Write};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::{Hash, codec};

use crate::Position;
use crate::leaf::{EMPTY, MAX_DEPTH, branch_hash};

/// At most [`MAX_DEPTH`] siblings, from the root down.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Path(pub(crate) Vec<Hash>);

impl Path {
    /// The root of a tree in which the way towards `position` ends at a subtree with the hash `end`.
    pub(crate) fn root(&self, position: &Position, end: Hash) -> Hash {
        self.0.iter().enumerate().rev().fold(end, |hash, (depth, &sibling)| {
            branch_hash(&if position.side(depth) == 0 { [hash, sibling] } else { [sibling, hash] })
        })
    }
}

impl BorshSerialize for Path {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        let mut filled = [0; MAX_DEPTH / 8];
        for (depth, sibling) in self.0.iter().enumerate() {
            filled[depth / 8] |= u8::from(*sibling != EMPTY) << (depth % 8);
        }
        (self.0.len() as u16).serialize(writer)?;
        writer.write_all(&filled[..self.0.len().div_ceil(8)])?;
        self.0
            .iter()
            .filter(|sibling| **sibling != EMPTY)
            .try_for_each(|sibling| writer.write_all(&sibling.0))
    }
}

impl BorshDeserialize for Path {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let (len, mut filled) = (usize::from(u16::deserialize_reader(reader)?), [0; MAX_DEPTH / 8]);
        if len > MAX_DEPTH {
            return Err(codec::invalid("a path is longer than a position"));
        }
        reader.read_exact(&mut filled[..len.div_ceil(8)])?;
        let is_filled = |depth: usize| filled[depth / 8] >> (depth % 8) & 1 == 1;
        if (len..len.next_multiple_of(8)).any(is_filled) {
            return Err(codec::invalid("a path has a sibling below its end"));
        }
        let sibling = |depth| match is_filled(depth).then(|| Hash::deserialize_reader(reader)).transpose()? {
            Some(EMPTY) => Err(codec::invalid("a path spells out an empty sibling")),
            sibling => Ok(sibling.unwrap_or(EMPTY)),
        };
        (0..len).map(sibling).collect::<Result<_, _>>().map(Self)
    }
}
