//! The tree against its definition, and the auditor against a prover who cheats.

use proptest::prelude::*;
use tamandua_ozks::{Error, Insertions, Leaf, Position, Tree};
use tamandua_primitives::Hash;
use tamandua_primitives::codec::{decode, encode};

use crate::support::{flips, leaves, model_hash};

const EMPTY: u8 = 0;
const SIBLING: u8 = 1;
const NEIGHBOUR: u8 = 2;
const BRANCH: u8 = 3;

fn forged(new: &[Leaf], nodes: &[u8], siblings: &[Hash], neighbours: &[Leaf]) -> Insertions {
    let new: Vec<_> = new.iter().map(|leaf| (leaf.position, leaf.commitment)).collect();
    decode(&encode(&(new, nodes, siblings, neighbours)), usize::MAX).unwrap()
}

fn at(first_byte: u8, last_byte: u8, epoch: u64) -> Leaf {
    let mut position = [0; 32];
    (position[0], position[31]) = (first_byte, last_byte);
    Leaf { position: Position(position), commitment: Hash([first_byte; 32]), epoch }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(8), ..ProptestConfig::with_cases(32) })]

    /// The positions differ in their first and last bytes alone, so some paths are as long as paths get.
    #[test]
    fn any_epochs_give_the_defined_root_and_replay_to_it(
        spots in prop::collection::btree_map((0..=255u8, 0..4u8), 0..5u64, 0..300),
    ) {
        let (mut tree, mut all) = (Tree::default(), Vec::new());
        for epoch in 0..5 {
            let new: Vec<_> = spots.iter().filter(|(_, e)| **e == epoch).map(|(&(a, b), _)| at(a, b, epoch)).collect();
            let next = tree.insert(new.clone()).unwrap();
            let proof: Insertions = decode(&encode(&tree.prove_insertions(&new)), usize::MAX).unwrap();
            prop_assert_eq!(tree.root(), model_hash(&all, 0));
            all.extend(new);
            prop_assert_eq!(proof.replay(epoch), Ok((tree.root(), model_hash(&all, 0))));
            prop_assert_eq!((next.root(), next.len()), (model_hash(&all, 0), all.len() as u64));
            tree = next;
        }
    }
}

#[test]
fn a_large_parallel_insertion_gives_the_defined_root() {
    let tree = Tree::default().insert(leaves(0..3000, 1)).unwrap().insert(leaves(3000..5000, 2)).unwrap();
    assert_eq!(tree.root(), model_hash(&[leaves(0..3000, 1), leaves(3000..5000, 2)].concat(), 0));
}

#[test]
fn a_position_takes_one_leaf() {
    let tree = Tree::default().insert(leaves(0..50, 1)).unwrap();
    assert_eq!(tree.insert(leaves(49..60, 2)).err(), Some(Error::Occupied));
    assert_eq!(tree.prove_insertions(&leaves(49..60, 2)).replay(2), Err(Error::Occupied));
    let twice = [leaves(70..71, 2), leaves(70..71, 2)].concat();
    assert_eq!(tree.insert(twice.clone()).err(), Some(Error::Occupied));
    assert_eq!(tree.prove_insertions(&twice).replay(2), Err(Error::Malformed));
}

#[test]
fn no_bit_of_the_insertions_is_free() {
    let tree = Tree::default().insert(leaves(0..40, 1)).unwrap();
    let proof = tree.prove_insertions(&leaves(40..44, 2));
    let roots = proof.replay(2).unwrap();
    for bytes in flips(&encode(&proof), &[0, 1, 7]) {
        assert_ne!(
            decode::<Insertions>(&bytes, usize::MAX).ok().and_then(|proof| proof.replay(2).ok()),
            Some(roots)
        );
    }
}

#[test]
fn the_old_tree_cannot_be_described_in_another_way() {
    let old = [at(0x00, 0, 1), at(0x40, 0, 1), at(0x80, 0, 1)];
    let (root, left, new) = (model_hash(&old, 0), model_hash(&old[..2], 1), [at(0xc0, 0, 2)]);
    let before = |proof: Insertions| proof.replay(2).map(|(before, _)| before);
    assert_eq!(before(forged(&new, &[BRANCH, SIBLING, NEIGHBOUR], &[left], &old[2..])), Ok(root));

    // A subtree that gets a leaf must be shown, and a neighbour must be on its own path.
    assert_eq!(before(forged(&new, &[SIBLING], &[root], &[])), Err(Error::Malformed));
    assert_eq!(
        before(forged(&new, &[BRANCH, SIBLING, NEIGHBOUR], &[left], &old[..1])),
        Err(Error::Malformed)
    );
    // Nothing may be left over, or missing.
    assert_eq!(
        before(forged(&new, &[BRANCH, SIBLING, NEIGHBOUR, EMPTY], &[left], &old[2..])),
        Err(Error::Malformed)
    );
    assert_eq!(before(forged(&new, &[BRANCH, SIBLING], &[left], &[])), Err(Error::Malformed));
    // The root's two children as a leaf's position and commitment.
    let posing = Leaf { position: Position(left.0), commitment: model_hash(&old[2..], 1), epoch: 0 };
    assert_ne!(before(forged(&new, &[NEIGHBOUR], &[], &[posing])).unwrap(), root);
}

#[test]
fn a_branch_below_the_last_bit_is_refused() {
    assert_eq!(forged(&[at(0, 0, 1)], &[BRANCH; 1000], &[], &[]).replay(1), Err(Error::Malformed));
}

#[test]
fn positions_that_start_alike_are_counted_as_the_work_that_they_are() {
    let pairs: Vec<_> = (0..100).flat_map(|first| [at(first, 0, 1), at(first, 1, 1)]).collect();
    assert!(Tree::default().prove_insertions(&pairs).max_hashes() >= 100 * 248 + 200);
    assert!(Tree::default().prove_insertions(&leaves(0..200, 1)).max_hashes() < 200 * 5);
}
