use std::collections::BTreeMap;

use ct_merkle::mem_backed_tree::MemoryBackedTree;
use ct_merkle::{ConsistencyProof, InclusionProof, RootHash};
use serde_json::Value;
use sha2::Sha256;
use tamandua_primitives::Hash;
use tamandua_primitives::history::NodeId;
use tamandua_primitives::rfc6962::*;
use tamandua_vectors::vector_test;

struct Log {
    nodes: BTreeMap<NodeId, Hash>,
    checkpoints: Vec<Checkpoint>,
}

impl Log {
    fn of(leaves: &[Vec<u8>]) -> Self {
        let (mut tree, mut nodes) = (Tree::default(), BTreeMap::new());
        let mut checkpoints = vec![tree.checkpoint()];
        for leaf in leaves {
            tree.push(leaf_hash(leaf), |id, hash| assert!(nodes.insert(id, hash).is_none()));
            checkpoints.push(tree.checkpoint());
        }
        Self { nodes, checkpoints }
    }

    fn stored(&self) -> impl Fn(NodeId) -> Result<Hash, ()> {
        |id| self.nodes.get(&id).copied().ok_or(())
    }
}

/// `path` with one hash changed, dropped or added, in every place.
fn spoiled(path: &[Hash]) -> Vec<Vec<Hash>> {
    let spliced = |place: usize, removed: usize, added: &[Hash]| {
        [&path[..place], added, &path[place + removed..]].concat()
    };
    let within =
        (0..path.len()).flat_map(|place| [spliced(place, 1, &[Hash([7; 32])]), spliced(place, 1, &[])]);
    within.chain([spliced(path.len(), 0, &[Hash([7; 32])])]).collect()
}

vector_test! {
    fn agrees_with_the_published_vectors() {
        let file = tamandua_vectors::read("rfc6962-merkle.json");
        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let hash = |value: &Value| value.as_str().unwrap().parse::<Hash>().unwrap();
        let hashes = |value: &Value| list(value).iter().map(hash).collect::<Vec<_>>();
        let checkpoint =
            |size: &Value, root: &Value| Checkpoint { size: size.as_u64().unwrap(), root: hash(root) };
        let leaves: Vec<_> =
            list(&file["leaves"]).iter().map(|leaf| hex::decode(leaf.as_str().unwrap()).unwrap()).collect();
        let log = Log::of(&leaves);
        assert_eq!(
            Vec::from_iter(log.checkpoints.iter().map(|checkpoint| checkpoint.root)),
            hashes(&file["roots_by_size"])
        );

        let (inclusions, consistencies) = (list(&file["inclusion"]), list(&file["consistency"]));
        assert!(!inclusions.is_empty() && !consistencies.is_empty());
        for case in inclusions {
            let (index, tree) = (case["leafIdx"].as_u64().unwrap(), checkpoint(&case["treeSize"], &case["root"]));
            assert_eq!(inclusion_path(index, tree.size, log.stored()), Ok(hashes(&case["proof"])));
            assert!(tree.includes(index, hash(&case["leafHash"]), &hashes(&case["proof"])));
        }
        for case in consistencies {
            let (old, new) =
                (checkpoint(&case["size1"], &case["root1"]), checkpoint(&case["size2"], &case["root2"]));
            assert_eq!(consistency_path(old.size, new.size, log.stored()), Ok(hashes(&case["proof"])));
            assert!(new.extends(&old, &hashes(&case["proof"])));
        }
    }
}

#[test]
fn ct_merkle_accepts_every_proof_and_we_refuse_every_spoiled_one() {
    let leaves: Vec<_> = (0..35u8).map(|number| vec![number; number.into()]).collect();
    let (log, mut theirs) = (Log::of(&leaves), MemoryBackedTree::<Sha256, Vec<u8>>::new());
    let their_root =
        |checkpoint: &Checkpoint| RootHash::<Sha256>::new(checkpoint.root.0.into(), checkpoint.size);
    let bytes = |path: &[Hash]| path.iter().flat_map(|hash| hash.0).collect::<Vec<_>>();
    for (new, last) in log.checkpoints[1..].iter().zip(&leaves) {
        theirs.push(last.clone());
        assert_eq!(theirs.root().as_bytes()[..], new.root.0);
        assert_eq!(Tree::load(new.size, log.stored()).unwrap().checkpoint(), *new);
        for (leaf, index) in leaves.iter().zip(0..new.size) {
            let path = inclusion_path(index, new.size, log.stored()).unwrap();
            their_root(new).verify_inclusion(leaf, index, &InclusionProof::from_bytes(bytes(&path))).unwrap();
            assert!(new.includes(index, leaf_hash(leaf), &path));
            assert!(
                !new.includes(index + 1, leaf_hash(leaf), &path)
                    && !new.includes(index, leaf_hash(b"?"), &path)
            );
            assert!(spoiled(&path).iter().all(|path| !new.includes(index, leaf_hash(leaf), path)));
        }
        for old in &log.checkpoints[..=new.size as usize] {
            let path = consistency_path(old.size, new.size, log.stored()).unwrap();
            if old.size > 0 {
                let proof = ConsistencyProof::try_from_bytes(bytes(&path)).unwrap();
                their_root(new).verify_consistency(&their_root(old), &proof).unwrap();
            }
            assert!(new.extends(old, &path));
            assert!(!new.extends(&Checkpoint { root: Hash([7; 32]), ..*old }, &path));
            assert!(old == new || !old.extends(new, &path));
            assert!(spoiled(&path).iter().all(|path| !new.extends(old, path)));
        }
    }
}

#[test]
fn proof_reads_at_most_two_nodes_for_each_bit_of_the_size() {
    for size in [1000, 1_000_000, (1 << 31) - 1, u64::MAX] {
        for index in [1, size / 3, size - 1] {
            let mut reads = 0;
            let mut stored = |_| {
                reads += 1;
                Ok::<_, ()>(Hash::default())
            };
            inclusion_path(index, size, &mut stored).and(consistency_path(index, size, &mut stored)).unwrap();
            assert!(reads <= 2 * 2 * (size.ilog2() + 1), "{reads} reads for two proofs in {size}");
        }
    }
}
