//! OPTIKS-core on `tamandua-ozks`.

use std::hint::black_box;
use std::ops::Range;

use tamandua_ozks::{Anchor, Leaf, MemoryStore, Prover, Reveal, Store, Tree, VersionsProof};
use tamandua_primitives::codec;

use crate::{BATCH, key, label, timed, weighed};

pub struct Ours {
    prover: Prover,
    store: MemoryStore,
    tree: Tree,
    epoch: u64,
}

impl Ours {
    /// A set of `keys`, with the bytes that its tree and its store take. The tree grows an epoch at a time, as a
    /// service's does, so the gaps that this leaves in the heap are counted.
    pub fn fill(keys: u64) -> (Self, f64, f64) {
        let mut ours = Self {
            prover: Prover::new(&[1; 32], 1 << 20),
            store: MemoryStore::default(),
            tree: Tree::default(),
            epoch: 0,
        };
        let batches = (0..keys / BATCH).map(|batch| batch * BATCH..(batch + 1) * BATCH);
        let (epochs, bytes) = weighed(|| batches.map(|numbers| ours.store(numbers)).collect::<Vec<_>>());
        let ((), tree_bytes) = weighed(|| {
            epochs.iter().for_each(|leaves| ours.tree = ours.tree.insert(leaves.clone()).unwrap())
        });
        let leaves_bytes = keys as f64 * size_of::<Leaf>() as f64;
        // Freed, they would be memory that akd could grow into unseen.
        epochs.leak();
        (ours, tree_bytes, bytes - leaves_bytes)
    }

    /// Stores the next version of each label, in a new epoch.
    fn store(&mut self, numbers: Range<u64>) -> Vec<Leaf> {
        let pairs: Vec<_> = numbers.map(|number| (label(number), key(number))).collect();
        let next = |label| (1..).find(|&version| self.store.get(label, version).unwrap().is_none()).unwrap();
        let versions: Vec<_> = pairs.iter().map(|(label, key)| (&label[..], next(label), &key[..])).collect();
        self.epoch += 1;
        let entries = self.prover.entries(self.epoch, &versions);
        let leaves = entries.iter().map(|entry| entry.leaf).collect();
        versions
            .into_iter()
            .zip(entries)
            .for_each(|((label, version, _), entry)| self.store.put(label, version, entry));
        leaves
    }

    /// The seconds for one epoch, which is then audited. As with akd, the auditors' proof is not in that time.
    pub fn insert(&mut self, numbers: Range<u64>) -> f64 {
        let (leaves, storing) = timed(|| self.store(numbers));
        let (tree, inserting) = timed(|| self.tree.insert(leaves.clone()).unwrap());
        assert_eq!(
            self.tree.prove_insertions(&leaves).replay(self.epoch),
            Ok((self.tree.root(), tree.root()))
        );
        let ((), freeing) = timed(|| self.tree = tree);
        storing + inserting + freeing
    }

    /// The seconds to prove and encode the keys of `numbers`. Each proof is then verified.
    pub fn look_up(&self, numbers: &[u64], sizes: &mut Vec<usize>) -> f64 {
        let labels: Vec<_> = numbers.iter().copied().map(label).collect();
        let prove = |label: &Vec<u8>| {
            codec::encode(&self.prover.versions(&self.tree, &self.store, label, 0, Reveal::Latest).unwrap())
        };
        let (proofs, seconds) = timed(|| black_box(labels.iter().map(prove).collect::<Vec<_>>()));
        let anchor = Anchor { key: self.prover.public_key(), root: self.tree.root() };
        for (&number, bytes) in numbers.iter().zip(proofs) {
            let proof: VersionsProof = codec::decode(&bytes, bytes.len()).unwrap();
            assert_eq!(
                proof.verify(&anchor, &label(number), 0, Reveal::Latest, 1..=self.epoch).unwrap()[0].value,
                key(number)
            );
            sizes.push(bytes.len());
        }
        seconds
    }
}
