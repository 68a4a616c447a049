//! Look-ups and histories, honest and not.

use tamandua_ozks::*;
use tamandua_primitives::codec::{decode, encode};

use crate::support::{flips, leaves};

struct Set {
    prover: Prover,
    store: MemoryStore,
    tree: Tree,
}

impl Set {
    /// Among 200 strangers, alice has a version of each of `epochs`.
    fn new(epochs: &[u64]) -> Self {
        let tree = Tree::default().insert(leaves(0..200, 0)).unwrap();
        let mut set = Self { prover: Prover::new(&[1; 32], 64), store: MemoryStore::default(), tree };
        (1..).zip(epochs).for_each(|(version, &epoch)| set.add(version, epoch));
        set
    }

    fn add(&mut self, version: u32, epoch: u64) {
        let entry = self.prover.entries(epoch, &[(b"alice", version, &value(version))]).remove(0);
        self.tree = self.tree.insert(vec![entry.leaf]).unwrap();
        self.store.put(b"alice", version, entry);
    }

    fn anchor(&self) -> Anchor {
        Anchor { key: self.prover.public_key(), root: self.tree.root() }
    }

    fn prove(&self, known: u32, reveal: Reveal) -> VersionsProof {
        let proof = self.prover.versions(&self.tree, &self.store, b"alice", known, reveal).unwrap();
        decode(&encode(&proof), usize::MAX).unwrap()
    }

    fn verify(&self, proof: &VersionsProof, known: u32, reveal: Reveal) -> Result<Vec<Version>, Error> {
        proof.verify(&self.anchor(), b"alice", known, reveal, 1..=9)
    }
}

fn value(version: u32) -> Vec<u8> {
    format!("the key of version {version}").into_bytes()
}

fn version(number: u32, epoch: u64) -> Version {
    Version { number, epoch, value: value(number) }
}

#[test]
fn a_look_up_opens_the_newest_value_and_a_history_all() {
    let set = Set::new(&[2, 5, 7]);
    let lookup = set.prove(0, Reveal::Latest);
    assert_eq!(set.verify(&lookup, 0, Reveal::Latest), Ok(vec![version(3, 7)]));
    assert!(!encode(&lookup).windows(value(2).len()).any(|bytes| bytes == value(2)));
    assert_eq!(set.verify(&lookup, 0, Reveal::All), Err(Error::Opening));
    let history = set.verify(&set.prove(0, Reveal::All), 0, Reveal::All);
    assert_eq!(history, Ok(vec![version(1, 2), version(2, 5), version(3, 7)]));
}

#[test]
fn known_versions_are_not_proved_again() {
    let set = Set::new(&[2, 5, 7]);
    assert_eq!(set.verify(&set.prove(2, Reveal::All), 2, Reveal::All), Ok(vec![version(3, 7)]));
    let unchanged = set.prove(3, Reveal::Latest);
    assert_eq!((unchanged.new_versions(), set.verify(&unchanged, 3, Reveal::Latest)), (0, Ok(vec![])));
    assert_eq!(set.verify(&unchanged, 2, Reveal::Latest), Err(Error::Vrf));
    assert_eq!(set.verify(&unchanged, u32::MAX, Reveal::Latest), Err(Error::TooManyVersions));
}

#[test]
fn presence_and_absence_are_both_proved() {
    let set = Set::new(&[4]);
    let prove = |label: &[u8]| set.prover.presence(&set.tree, &set.store, label).unwrap();
    assert_eq!(prove(b"alice").verify(&set.anchor(), b"alice", 0..=4), Ok(Some(version(1, 4))));
    assert_eq!(prove(b"alice").verify(&set.anchor(), b"alice", 0..=3), Err(Error::Epoch));
    assert_eq!(prove(b"bob").verify(&set.anchor(), b"alice", 0..=4), Err(Error::Vrf));
    for label in (0..40u8).map(|byte| [byte]) {
        assert_eq!(prove(&label).verify(&set.anchor(), &label, 0..=4), Ok(None));
    }
}

#[test]
fn the_newest_version_cannot_be_hidden() {
    let mut set = Set::new(&[2]);
    let old = set.prove(0, Reveal::Latest);
    set.add(2, 3);
    assert_eq!(set.verify(&old, 0, Reveal::Latest), Err(Error::Path));

    // Its true path, ending at the leaf itself as if that were a neighbour.
    let (member, leaf) =
        (encode(&set.prove(1, Reveal::All)), set.store.get(b"alice", 2).unwrap().unwrap().leaf);
    let content = 8 + 1 + 32 + 4 + value(2).len();
    let absence = encode(&set.prove(2, Reveal::All)).len() - 4;
    let forged = [&[0; 4], &member[4..member.len() - absence - content], &encode(&Some(leaf))[..]].concat();
    assert_eq!(set.verify(&decode(&forged, usize::MAX).unwrap(), 1, Reveal::All), Err(Error::Path));
}

#[test]
fn epochs_must_rise_and_lie_within_the_tree() {
    for epochs in [&[5, 2][..], &[5, 5], &[0], &[10]] {
        let set = Set::new(epochs);
        assert_eq!(
            set.verify(&set.prove(0, Reveal::Latest), 0, Reveal::Latest),
            Err(Error::Epoch),
            "{epochs:?}"
        );
    }
}

#[test]
fn no_bit_of_a_look_up_is_free() {
    let set = Set::new(&[2, 5]);
    for bytes in flips(&encode(&set.prove(0, Reveal::Latest)), &[0, 7]) {
        let proof = decode::<VersionsProof>(&bytes, usize::MAX);
        assert!(!proof.is_ok_and(|proof| set.verify(&proof, 0, Reveal::Latest).is_ok()));
    }
}

#[test]
fn an_older_tree_is_proved_from_a_newer_store() {
    let mut set = Set::new(&[2]);
    let tree = set.tree.clone();
    set.add(2, 3);
    set.tree = tree;
    assert_eq!(set.verify(&set.prove(0, Reveal::Latest), 0, Reveal::Latest), Ok(vec![version(1, 2)]));
    let lost = set.prover.versions(&set.tree, &MemoryStore::default(), b"alice", 0, Reveal::Latest);
    assert_eq!(lost, Err(Error::Missing));
}

#[test]
fn the_cache_is_bounded_and_changes_no_proof() {
    let set = Set::new(&[2]);
    let cold = set.prove(0, Reveal::Latest);
    assert_eq!((set.prove(0, Reveal::Latest), set.prover.cached_proofs()), (cold.clone(), 2));
    for label in 0..300u32 {
        set.prover.presence(&set.tree, &set.store, &label.to_le_bytes()).unwrap();
    }
    assert_eq!((set.prove(0, Reveal::Latest), set.prover.cached_proofs()), (cold, 64));
}

#[test]
fn equal_values_and_labels_look_unrelated() {
    let leaf = |secret, label: &[u8]| Prover::new(&[secret; 32], 0).entries(1, &[(label, 1, b"key")])[0].leaf;
    for other in [leaf(1, b"bob"), leaf(2, b"alice")] {
        assert!(
            other.position != leaf(1, b"alice").position && other.commitment != leaf(1, b"alice").commitment
        );
    }
}
