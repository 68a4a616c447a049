//! Witnesses and read proofs, against the dictionary's verifier.

use tamandua_dictionary::{Access, Key, KeySet, ReadProof, SharedProof, Source, Witness};
use tamandua_ledger::modules::{bank, kv};
use tamandua_primitives::codec;

use crate::world::{World, address};
use crate::{Case, canonical, case, leak, shown};

pub fn cases() -> Vec<Case> {
    let world = World::new();
    let ledger = leak(world.ledger());
    let mut keys = Vec::from_iter([0, 1, 200].map(|number| bank::account_key(&address(number))));
    keys.extend(
        [37, 38, 39].map(|number| kv::entry_key(&address(0), &kv::Name::new(&[b'k', number]).unwrap())),
    );
    let keys = leak(KeySet::from_iter(keys.into_iter().map(|key| (key, Access::Delete))));

    let witnesses = [keys, leak(KeySet::default())].map(|named| {
        case(world.witnesses(keys).map(|witness| witness.encode(named)), move |input| {
            let witness = shown(Witness::decode(input, named, keys.max_slots()))?;
            assert_eq!(witness.encode(named), input, "a witness has two encodings");
            assert!(witness.slots().len() <= keys.max_slots());
            // A mempool asks this before it checks the proof.
            shown(ledger.dictionary().check_offered(keys, &witness));
            shown(ledger.dictionary().verify(&witness))?;
            world.assert_true(&witness);
            Some(())
        })
    });

    let (prover, state, prefix) = (&world.prover, world.state(), Key::new(&[kv::PREFIX]).unwrap());
    let proofs = [
        prover.value(state, &keys.entries()[0].0),
        prover.values(state, keys),
        prover.listing(state, &prefix, &prefix, 5),
    ];
    let (scheme, digest) = (world.chain().params.scheme(), world.node.tip().dictionary);
    let together = keys.entries().iter().map(|(key, _)| prover.look_up(state, key).unwrap());
    let shared = case(prover.together(together.collect()).unwrap().iter().map(codec::encode), move |input| {
        let read = shown(canonical::<SharedProof>(input)?.verify(&world.chain().params.scheme(), &digest))?;
        for (key, _) in keys.entries() {
            let truth = state.covering(key).unwrap().slot;
            assert!(read.get(key).ok().is_none_or(|value| value == truth.value_of(key)));
        }
        Some(())
    });
    let reads = case(proofs.map(|proof| codec::encode(&proof.unwrap())), move |input| {
        let proof: ReadProof = canonical(input)?;
        let read = shown(proof.verify(&scheme, &digest))?;
        world.assert_true(&proof.witness);
        for (key, _) in keys.entries() {
            let truth = state.covering(key).unwrap().slot;
            assert!(read.get(key).ok().is_none_or(|value| value == truth.value_of(key)));
        }
        shown(read.list(&prefix, &prefix, 5));
        Some(())
    });
    witnesses.into_iter().chain([reads, shared]).collect()
}
