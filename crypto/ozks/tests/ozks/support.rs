//! Seeded leaves, and the tree's definition written out plainly.

use tamandua_ozks::{Leaf, Position};
use tamandua_primitives::Hash;

pub(crate) fn leaves(seeds: std::ops::Range<u64>, epoch: u64) -> Vec<Leaf> {
    let leaf = |seed: u64| Leaf {
        position: Position(Hash::of("position", &seed).0),
        commitment: Hash::of("commitment", &seed),
        epoch,
    };
    seeds.map(leaf).collect()
}

/// The hash of the subtree at `depth` with these leaves, in any order.
pub(crate) fn model_hash(leaves: &[Leaf], depth: usize) -> Hash {
    match leaves {
        [] => Hash::default(),
        [leaf] => Hash::of("tamandua/ozks/leaf", leaf),
        _ => {
            let (left, right): (Vec<_>, Vec<_>) =
                leaves.iter().partition(|leaf| leaf.position.0[depth / 8] & (0x80 >> (depth % 8)) == 0);
            Hash::of("tamandua/ozks/branch", &(model_hash(&left, depth + 1), model_hash(&right, depth + 1)))
        }
    }
}

/// `bytes` with each of `bits` flipped in turn, in each byte.
pub(crate) fn flips(bytes: &[u8], bits: &[u8]) -> Vec<Vec<u8>> {
    let flip = |place: usize, bit: u8| {
        let mut changed = bytes.to_vec();
        changed[place] ^= 1 << bit;
        changed
    };
    (0..bytes.len()).flat_map(|place| bits.iter().map(move |&bit| flip(place, bit))).collect()
}
