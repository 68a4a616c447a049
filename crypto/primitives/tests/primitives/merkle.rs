//! The counted Merkle tree.

use tamandua_primitives::merkle::{MerklePath, MerkleTree};
use tamandua_primitives::{Hash, codec};

use crate::support::Seeded;

#[test]
fn a_path_proves_its_own_leaf_place_and_count() {
    let mut rng = Seeded::new(1);
    for count in 0..20 {
        let leaves: Vec<Hash> = (0..count).map(|_| rng.hash()).collect();
        let tree = MerkleTree::new(leaves.clone());
        assert_eq!(tree.path(leaves.len()), None);
        for (index, leaf) in (0..).zip(leaves) {
            let path = tree.path(index as usize).unwrap();
            assert_ne!(path.root(rng.hash(), index, count), Some(tree.root()));
            for place in
                (0..=count).flat_map(|index| [count - 1, count, count + 1].map(|count| (index, count)))
            {
                assert_eq!(path.root(leaf, place.0, place.1) == Some(tree.root()), place == (index, count));
            }
        }
    }
}

#[test]
fn a_path_of_the_wrong_length_gives_no_root() {
    let path = |len| codec::decode::<MerklePath>(&codec::encode(&vec![Hash::default(); len]), 4096);
    for len in 0..6 {
        assert_eq!(path(len).unwrap().root(Hash::default(), 2, 8).is_some(), len == 3);
    }
    assert!(path(64).unwrap().root(Hash::default(), 0, u64::MAX).is_some());
    assert!(path(65).is_err());
}

#[test]
fn an_updated_tree_equals_a_fresh_one_through_growth_and_shrinking() {
    let mut rng = Seeded::new(2);
    let (mut leaves, mut tree) = (Vec::new(), MerkleTree::new(Vec::new()));
    for round in 0..400 {
        let (old_count, count) = (leaves.len(), rng.below(if round % 3 == 0 { 5 } else { 70 }));
        leaves.resize(count, Hash::default());
        let changed: Vec<usize> =
            (0..count).filter(|index| *index >= old_count || rng.below(20) == 0).collect();
        changed.iter().for_each(|&index| leaves[index] = rng.hash());
        let ignored = (count + 1, rng.hash());
        tree.update(count, changed.iter().map(|&index| (index, leaves[index])).chain([ignored]));
        let fresh = MerkleTree::new(leaves.clone());
        assert_eq!(tree.root(), fresh.root(), "from {old_count} to {count}");
        assert!((0..=count).all(|index| tree.path(index) == fresh.path(index)));
    }
}
