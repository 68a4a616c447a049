//! The siblings on the way to a position.
//!
//! ```text
//! path = u16 depth ‖ one bit a level, set where the sibling is not empty ‖ those siblings, from the root down
//! ```

use std::io::{self, Read, Write};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_primitives::{Hash, codec};

use crate::leaf::{EMPTY, MAX_DEPTH, branch_hash};
use crate::{Error, Leaf, Position};

/// A tree, wherever it is kept.
pub(crate) trait Paths {
    /// The way towards `position`, and the leaf that it ends at, which may be another position's.
    fn path(&self, position: &Position) -> Result<(Path, Option<Leaf>), Error>;
}

/// It is held as it is sent, so that a few bytes of empty siblings cannot fill a reader's memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Path {
    depth: u16,
    filled: [u8; MAX_DEPTH / 8],
    siblings: Vec<Hash>,
}

impl Path {
    /// A path that ends at the root, with room for a tree of `leaves`.
    pub(crate) fn new(leaves: u64) -> Self {
        let siblings = Vec::with_capacity(leaves.max(1).ilog2() as usize + 4);
        Self { depth: 0, filled: [0; MAX_DEPTH / 8], siblings }
    }

    pub(crate) fn depth(&self) -> usize {
        self.depth.into()
    }

    /// Goes down a level, from less than [`MAX_DEPTH`].
    pub(crate) fn push(&mut self, sibling: Hash) {
        if sibling != EMPTY {
            self.filled[self.depth() / 8] |= 1 << (self.depth % 8);
            self.siblings.push(sibling);
        }
        self.depth += 1;
    }

    /// The root of a tree in which the way towards `position` ends at a subtree with the hash `end`.
    pub(crate) fn root(&self, position: &Position, end: Hash) -> Hash {
        let mut siblings = self.siblings.iter().rev();
        (0..self.depth()).rev().fold(end, |hash, depth| {
            let sibling = *self.is_filled(depth).then(|| siblings.next()).flatten().unwrap_or(&EMPTY);
            branch_hash(&if position.side(depth) == 0 { [hash, sibling] } else { [sibling, hash] })
        })
    }

    fn is_filled(&self, depth: usize) -> bool {
        self.filled[depth / 8] >> (depth % 8) & 1 == 1
    }
}

impl BorshSerialize for Path {
    fn serialize<W: Write>(&self, writer: &mut W) -> io::Result<()> {
        self.depth.serialize(writer)?;
        writer.write_all(&self.filled[..self.depth().div_ceil(8)])?;
        self.siblings.iter().try_for_each(|sibling| writer.write_all(&sibling.0))
    }
}

impl BorshDeserialize for Path {
    fn deserialize_reader<R: Read>(reader: &mut R) -> io::Result<Self> {
        let mut path = Self {
            depth: u16::deserialize_reader(reader)?,
            filled: [0; MAX_DEPTH / 8],
            siblings: Vec::new(),
        };
        let depth = path.depth();
        if depth > MAX_DEPTH {
            return Err(codec::invalid("a path is longer than a position"));
        }
        reader.read_exact(&mut path.filled[..depth.div_ceil(8)])?;
        if (depth..depth.next_multiple_of(8)).any(|below| path.is_filled(below)) {
            return Err(codec::invalid("a path has a sibling below its end"));
        }
        let count = path.filled.iter().map(|byte| byte.count_ones()).sum();
        path.siblings =
            (0..count).map(|_: u32| Hash::deserialize_reader(reader)).collect::<Result<_, _>>()?;
        if path.siblings.contains(&EMPTY) {
            return Err(codec::invalid("a path spells out an empty sibling"));
        }
        Ok(path)
    }
}
