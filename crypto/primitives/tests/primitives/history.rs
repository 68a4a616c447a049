//! The append-only tree.

use std::collections::BTreeMap;

use tamandua_primitives::history::{self, Frontier};
use tamandua_primitives::merkle::MerkleTree;
use tamandua_primitives::{Hash, codec};

use crate::support::Seeded;

#[test]
fn roots_and_paths_equal_the_whole_trees_at_every_count() {
    let mut rng = Seeded::new(1);
    let leaves: Vec<Hash> = (0..70).map(|_| rng.hash()).collect();
    let (mut frontier, mut stored) = (Frontier::default(), BTreeMap::new());
    let mut roots = vec![frontier.root()];
    for leaf in &leaves {
        for (id, node) in frontier.push(*leaf) {
            assert_eq!(stored.insert(id, node), None, "{id:?} is handed out once");
        }
        assert!(frontier.peaks().all(|(id, peak)| stored[&id] == peak));
        assert_eq!(codec::decode(&codec::encode(&frontier), 4096).as_ref(), Ok(&frontier));
        roots.push(frontier.root());
    }
    assert_eq!(frontier.count(), 70);
    for (count, root) in roots.into_iter().enumerate() {
        let tree = MerkleTree::new(leaves[..count].to_vec());
        assert_eq!(root, tree.root());
        for index in 0..count {
            let path = history::path(index as u64, count as u64, |id| stored.get(&id).copied().ok_or(id));
            assert_eq!(path, Ok(tree.path(index).unwrap()));
        }
    }
}

#[test]
fn a_failed_read_fails_the_path() {
    assert_eq!(history::path(0, 2, |_| Err("missing")), Err("missing"));
}

#[test]
fn a_frontier_whose_peaks_do_not_match_its_count_is_refused() {
    let decodes = |count: u64, peaks| {
        codec::decode::<Frontier>(&codec::encode(&(count, vec![Hash::default(); peaks])), 4096).is_ok()
    };
    assert!(decodes(0, 0) && decodes(5, 2));
    assert!(!decodes(0, 1) && !decodes(5, 1) && !decodes(5, 3) && !decodes(u64::MAX, 64));
}
