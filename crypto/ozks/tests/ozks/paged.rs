//! A paged tree, against the one in memory.

use std::collections::BTreeMap;

use tamandua_ozks::paged::{Leaves, Page, PageCache, PagedTree, Prefix};
use tamandua_ozks::{Entry, Error, Leaf, MemoryStore, Position, Prover, Reveal, Store, Tree};

#[derive(Default)]
struct Disk {
    entries: MemoryStore,
    leaves: BTreeMap<Position, Leaf>,
    pages: BTreeMap<[u8; 8], Page>,
}

/// The disk as of an epoch.
struct At<'a>(&'a Disk, u64);

impl Leaves for At<'_> {
    fn under(&self, prefix: Prefix) -> Result<Vec<Leaf>, Error> {
        let [lowest, highest] = prefix.ends();
        let is_wanted = |leaf: &&Leaf| {
            (&lowest[..]..=&highest[..]).contains(&&leaf.position.0[..8]) && leaf.epoch <= self.1
        };
        Ok(self.0.leaves.values().filter(is_wanted).copied().collect())
    }
}

impl Store for At<'_> {
    fn get(&self, label: &[u8], version: u32) -> Result<Option<Entry>, Error> {
        self.0.entries.get(label, version)
    }
}

#[test]
fn every_epoch_has_the_roots_and_proofs_of_the_tree_in_memory_also_when_it_is_loaded_later() {
    let (prover, cache, mut disk) = (Prover::new(&[1; 32], 100), PageCache::new(0), Disk::default());
    let (mut trees, mut paged, mut labels) = (vec![Tree::default()], PagedTree::default(), 0u32..);
    for (epoch, count) in (1..).zip([1, 1, 0, 62, 1, 700, 3]) {
        let mut leaves = Vec::new();
        for label in labels.by_ref().take(count).map(u32::to_le_bytes) {
            let entry = prover.entries(epoch, &[(&label, 1, &label)]).remove(0);
            leaves.push(entry.leaf);
            disk.entries.put(&label, 1, entry);
        }
        let (before, (proof, pages)) =
            (trees.last().unwrap(), paged.open(&cache, At(&disk, epoch - 1)).insert(&leaves).unwrap());
        assert_eq!(proof, before.prove_insertions(&leaves));
        disk.leaves.extend(leaves.iter().map(|leaf| (leaf.position, *leaf)));
        disk.pages.extend(pages.iter().map(|page| (page.prefix.ends()[0], *page)));
        trees.push(before.insert(leaves).unwrap());
        paged = paged.with(&pages);
        assert_eq!(paged.root(), trees[epoch as usize].root());
    }
    let whole = PagedTree::paginate(&At(&disk, 7)).unwrap();
    assert!(disk.pages.len() > 10);
    for pages in [Vec::from_iter(disk.pages.values().copied()), whole] {
        for (tree, epoch) in trees.iter().zip(0..) {
            let loaded = PagedTree::load(&pages, epoch, &At(&disk, epoch)).unwrap();
            assert_eq!((loaded.root(), loaded.leaves()), (tree.root(), tree.len()));
            let open = loaded.open(&cache, At(&disk, epoch));
            for label in [0, 1, 64, 500, 9999u32].map(u32::to_le_bytes) {
                let expected = prover.versions(tree, &disk.entries, &label, 0, Reveal::All).unwrap();
                assert_eq!(open.versions(&prover, &label, 0, Reveal::All), Ok(expected));
            }
            let later = Vec::from_iter(disk.leaves.values().filter(|leaf| leaf.epoch == epoch + 1).copied());
            assert_eq!(open.insert(&later).unwrap().0, tree.prove_insertions(&later));
        }
    }

    let (_, gone) = disk.leaves.pop_first().unwrap();
    let open = paged.open(&cache, At(&disk, 7));
    assert!(matches!(open.has(&gone.position), Err(Error::Store(_))));
    assert_eq!(open.insert(&[*disk.leaves.last_key_value().unwrap().1]), Err(Error::Occupied));
    let rest = Tree::default().insert(disk.leaves.values().copied().collect()).unwrap();
    assert_eq!(paged.with(&paged.reread(&[gone.position], &At(&disk, 7)).unwrap()).root(), rest.root());
}
