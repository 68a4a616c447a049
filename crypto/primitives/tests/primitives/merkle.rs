//! The counted Merkle tree.

use tamandua_primitives::merkle::{MerklePath, MerkleTree};
use tamandua_primitives::{Hash, SharedTree, codec};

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
fn every_version_of_a_shared_tree_equals_a_fresh_one_through_growth_and_shrinking() {
    let mut rng = Seeded::new(2);
    let mut versions = vec![(Vec::new(), SharedTree::new(|leaf: &Hash| *leaf, []))];
    for round in 0..400 {
        let (mut leaves, tree) = versions[round].clone();
        let (old_count, count) = (leaves.len(), rng.below(if round % 3 == 0 { 5 } else { 70 }));
        leaves.resize(count, Hash::default());
        let changed: Vec<usize> =
            (0..count).filter(|index| *index >= old_count || rng.below(20) == 0).collect();
        changed.iter().for_each(|&index| leaves[index] = rng.hash());
        let changed: Vec<_> = changed.into_iter().map(|index| (index as u64, leaves[index])).collect();
        versions.push((leaves, tree.updated(count as u64, &changed)));
    }
    for (leaves, tree) in versions {
        let fresh = MerkleTree::new(leaves.clone());
        assert_eq!(tree.root(), fresh.root());
        for index in 0..=leaves.len() {
            assert_eq!(
                (tree.get(index as u64), tree.path(index as u64)),
                (leaves.get(index), fresh.path(index))
            );
        }
    }
}
