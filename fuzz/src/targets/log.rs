//! A log's proofs, compact ranges, bindings, signed notes and saved proofs. The input also picks what its proof is to show.

use std::collections::BTreeMap;

use tamandua_client::light::Trust;
use tamandua_client::modules::log::{Included, LeafProof, Log, Note, VerifierKey};
use tamandua_ledger::modules::log::Binding;
use tamandua_primitives::rfc6962::{Checkpoint, Tree, consistency_path, inclusion_path, leaf_hash};
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::modules::log::{Consistency, Page};

use crate::world::{LAST, Wire, World, key, name};
use crate::{Case, canonical, case, leak, shown};

const SIZE: u64 = 13;
const ORIGIN: &str = "example.org/log";

pub fn cases() -> Vec<Case> {
    let leaves = leak(Vec::from_iter((0..SIZE as u8).map(|number| vec![number; 3])));
    let (mut trees, mut nodes) = (vec![Tree::default()], BTreeMap::new());
    for leaf in leaves {
        let mut tree = trees.last().unwrap().clone();
        tree.push(leaf_hash(leaf), |node, hash| _ = nodes.insert(node, hash));
        trees.push(tree);
    }
    let (trees, stored) = (leak(trees), |node| nodes.get(&node).copied().ok_or(()));
    let (whole, since) =
        (trees[SIZE as usize].checkpoint(), |old| consistency_path(old, SIZE, stored).unwrap());

    let included = |index: u64| {
        let (leaf, path) = (leaves[index as usize].clone(), inclusion_path(index, SIZE, stored).unwrap());
        codec::encode(&(index, Included { leaf, path }))
    };
    let consistent = |old: u64| {
        codec::encode(&(old, Consistency { root: trees[old as usize].checkpoint().root, path: since(old) }))
    };
    let page = |(first, end): (usize, usize)| {
        let page =
            Page { before: trees[first].clone(), leaves: leaves[first..end].into(), path: since(end as u64) };
        codec::encode(&(first as u64, page))
    };
    let binding =
        [&b"\xfftamandua/binding/1\0"[..], &codec::encode(&("dave", "phone", "key", Some(3u64)))].concat();
    vec![
        case([0, 7, 12].map(included), move |input| {
            let (index, Included { leaf, path }): (u64, _) = canonical(input)?;
            whole.includes(index, leaf_hash(&leaf), &path).then(|| assert_eq!(leaf, leaves[index as usize]))
        }),
        case([0, 5, 8, SIZE].map(consistent), move |input| {
            let (size, Consistency { root, path }) = canonical(input)?;
            let old = Checkpoint { size, root };
            whole.extends(&old, &path).then(|| assert_eq!(old, trees[size as usize].checkpoint()))
        }),
        case([(0, 4), (3, 9), (11, 13)].map(page), move |input| {
            let (first, page): (u64, Page) = canonical(input)?;
            page.is_of(whole, first).then(|| assert!(leaves[first as usize..].starts_with(&page.leaves)))
        }),
        // A checkpoint that a user types may have any size.
        case([codec::encode(&(whole, trees[5].checkpoint(), since(5)))], |input| {
            let (new, old, path): (Checkpoint, Checkpoint, Vec<Hash>) = canonical(input)?;
            assert!(!new.includes(old.size, old.root, &path) || old.size < new.size);
            new.extends(&old, &path).then(|| assert!(old.size <= new.size))
        }),
        case([binding], |input| {
            Binding::of_leaf(input).map(|binding| assert!(input.ends_with(&codec::encode(&binding))))
        }),
        note(whole),
        case([verifier_key().to_string()], |input| {
            let key: VerifierKey = shown(str::from_utf8(input).ok()?.parse())?;
            Some(key.to_string().parse()).map(|again| assert_eq!(again, Ok(key)))
        }),
        saved_proof(),
    ]
}

fn verifier_key() -> VerifierKey {
    VerifierKey::of_log(ORIGIN, key(1).public_key()).unwrap()
}

fn note(tree: Checkpoint) -> Case {
    let sound = Note::sign(ORIGIN, tree, &key(1)).unwrap();
    case([sound.to_string()], move |input| {
        let text = str::from_utf8(input).ok()?;
        assert!(
            !sound.clone().add_cosignature(&VerifierKey::of_log(ORIGIN, key(2).public_key()).unwrap(), text)
        );
        let note: Note = shown(text.parse())?;
        note.is_signed_by(&verifier_key()).then(|| assert_eq!(note.tree(), tree))
    })
}

fn saved_proof() -> Case {
    let world = World::new();
    let client = &mut Wire::new(world, LAST).client();
    let head = client.head().unwrap();
    let mut log = Log::new(client, head, name());
    let tree = log.checkpoint().unwrap();
    let (plain, leaf) =
        (log.leaf_proof(1, tree.size).unwrap(), log.prove(tree, &[1]).unwrap().remove(0).leaf);
    let signed = plain.clone().with_note(Note::sign(ORIGIN, tree, &key(1)).unwrap()).unwrap();
    case([plain.to_string(), signed.to_string()], move |input| {
        let proof: LeafProof = shown(str::from_utf8(input).ok()?.parse())?;
        let logged = shown(proof.verify(leaf_hash(&leaf), world.chain(), &Trust::of_genesis(&world.genesis)));
        logged.map(|logged| assert_eq!((logged.log, proof.tree()), (name(), tree)))
    })
}
