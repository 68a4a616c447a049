//! Random histories against a `BTreeMap`.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tamandua_dictionary::*;
use tamandua_primitives::vector::{Kzg, LibertYung, VectorCommitment};

use crate::fixture::Fixture;

type Model = BTreeMap<Key, Value>;

#[derive(Clone, Debug)]
enum Operation {
    Get(Key),
    Put(Key, u64),
    Delete(Key),
    /// Deletes the n-th key that is present, so that the dictionary really shrinks.
    DeleteNth(usize),
    List(Key),
    /// Refills the bucket that is this far below the tail as the block began.
    Refill(u64),
}

#[derive(Clone, Debug)]
struct Step {
    operation: Operation,
    /// How far back the proof is from, modulo the ages that are allowed.
    age: u64,
    single_proofs: bool,
}

#[derive(Clone, Debug)]
struct History {
    tau: u64,
    tail_buckets: u64,
    genesis: Model,
    /// Each block's steps, and whether the verifier restarts from a snapshot after it.
    blocks: Vec<(Vec<Step>, bool)>,
}

/// 84 keys, so that neighbours are crowded and many are prefixes of others.
fn any_key(len: std::ops::Range<usize>) -> impl Strategy<Value = Key> {
    // Searches go by a key's first eight bytes, so some keys differ only around the end of those.
    let stretched =
        |bytes: Vec<u8>| Key::join(&[&[1; 6][..6 * usize::from(bytes.starts_with(&[1]))], &bytes]);
    prop::collection::vec(prop::sample::select(vec![0, 1, 2, 0xff]), len)
        .prop_map(move |bytes| stretched(bytes).unwrap())
}

fn any_block() -> impl Strategy<Value = Vec<Step>> {
    prop::sample::select(vec![(8, 1), (3, 3), (1, 8)]).prop_flat_map(|(puts, deletes)| {
        let operation = prop_oneof![
            2 => any_key(1..4).prop_map(Operation::Get),
            puts => (any_key(1..4), 0..3u64).prop_map(|(key, value)| Operation::Put(key, value)),
            1 => any_key(1..4).prop_map(Operation::Delete),
            deletes => any::<usize>().prop_map(Operation::DeleteNth),
            1 => any_key(0..3).prop_map(Operation::List),
            2 => prop_oneof![3 => Just(1), 1 => 0..4u64].prop_map(Operation::Refill),
        ];
        let step = (operation, 0..60u64, any::<bool>());
        let step = step.prop_map(|(operation, age, single_proofs)| Step { operation, age, single_proofs });
        prop::collection::vec(step, 0..14)
    })
}

fn any_history() -> impl Strategy<Value = History> {
    let genesis = prop::collection::btree_map(any_key(1..4), any::<u64>().prop_map(Value::from), 0..40);
    let blocks = prop::collection::vec((any_block(), prop::bool::weighted(0.2)), 1..14);
    (2..6u64, 1..3u64, genesis, blocks).prop_map(|(tau, tail_buckets, genesis, blocks)| History {
        tau,
        tail_buckets,
        genesis,
        blocks,
    })
}

fn under(model: &Model, prefix: &Key) -> Vec<(Key, Value)> {
    model.iter().filter(|(key, _)| key.starts_with(prefix)).map(|(k, v)| (k.clone(), v.clone())).collect()
}

enum Proved {
    Witness(Operation, VerifiedWitness),
    Refill(VerifiedRefill),
}

fn prove<S: VectorCommitment + Clone>(fixture: &Fixture<S>, model: &Model, step: &Step) -> Option<Proved> {
    let (verifier, latest) = (&fixture.verifier, fixture.mirrors.len() - 1);
    let mirror =
        &fixture.mirrors[latest - (step.age % verifier.params().tau().min(latest as u64 + 1)) as usize];
    let operation = match &step.operation {
        Operation::DeleteNth(n) => Operation::Delete(model.keys().nth(n % model.len().max(1))?.clone()),
        other => other.clone(),
    };
    let keys = KeySet::from_iter([match &operation {
        Operation::Get(key) => (key.clone(), Access::Read),
        Operation::Put(key, _) => (key.clone(), Access::Write),
        Operation::Delete(key) => (key.clone(), Access::Delete),
        Operation::DeleteNth(_) => unreachable!("replaced above"),
        Operation::List(prefix) => {
            let witness = fixture.prover.listing(mirror, prefix, prefix, 100).unwrap().witness;
            return Some(Proved::Witness(operation, verifier.verify(&witness).unwrap()));
        }
        Operation::Refill(depth) => {
            let bucket = verifier.digest().tail_start.checked_sub(*depth)?;
            // A bucket that did not exist yet was empty.
            let refill =
                mirror.refill(bucket).unwrap_or(Refill { height: mirror.height(), bucket, slots: vec![] });
            return verifier.verify_refills(&[&refill]).unwrap().pop().map(Proved::Refill);
        }
    }]);
    let prove = if step.single_proofs { Prover::single_witness } else { Prover::witness };
    let bytes = prove(&fixture.prover, mirror, &keys).unwrap().encode(&keys);
    let witness = Witness::decode(&bytes, &keys, keys.max_slots()).unwrap();
    verifier.check_offered(&keys, &witness).unwrap();
    Some(Proved::Witness(operation, verifier.verify(&witness).unwrap()))
}

/// The map, and the tail's extent worked out by the rules alone.
struct Expected {
    model: Model,
    tail_start: u64,
    tail_buckets: u64,
    bucket_size: u64,
}

impl Expected {
    fn tail_len(&self) -> u64 {
        self.model.len() as u64 + 1 - self.tail_start * self.bucket_size
    }

    fn run<S: VectorCommitment>(&mut self, block: &mut Block<'_, S>, proved: &Proved) {
        match proved {
            Proved::Witness(Operation::Get(key), witness) => {
                assert_eq!(block.get(key, witness), Ok(self.model.get(key)))
            }
            Proved::Witness(Operation::Put(key, value), witness) => {
                block.put(key, Value::from(*value), witness).unwrap();
                self.model.insert(key.clone(), Value::from(*value));
            }
            Proved::Witness(Operation::Delete(key), witness)
                if self.tail_len() == 0 && self.model.contains_key(key) =>
            {
                assert_eq!(block.delete(key, witness), Err(Error::TailEmpty));
            }
            Proved::Witness(Operation::Delete(key), witness) => {
                block.delete(key, witness).unwrap();
                self.model.remove(key);
            }
            Proved::Witness(Operation::List(prefix), witness) => {
                let expected = Listing { entries: under(&self.model, prefix), resume: None };
                assert_eq!(block.list(prefix, prefix, 100, witness), Ok(expected));
            }
            Proved::Witness(..) => unreachable!("no other operation has a witness"),
            Proved::Refill(refill) => {
                let is_short = self.tail_len().div_ceil(self.bucket_size) < self.tail_buckets;
                let applies = is_short && refill.refill().bucket + 1 == self.tail_start;
                assert_eq!(block.refill(refill), Ok(applies));
                self.tail_start -= u64::from(applies);
            }
        }
    }

    fn end_block(&mut self) {
        self.tail_start += self.tail_len().div_ceil(self.bucket_size).saturating_sub(2 * self.tail_buckets);
    }
}

fn assert_agreement<S: VectorCommitment + Clone>(fixture: &Fixture<S>, expected: &Expected) {
    let (digest, mirror, snapshot) =
        (fixture.verifier.digest(), fixture.mirror(), fixture.verifier.snapshot());
    assert_eq!((digest.size, digest.tail_start), (expected.model.len() as u64 + 1, expected.tail_start));

    let buckets: Vec<_> =
        (0..digest.buckets(fixture.scheme.size())).map(|b| mirror.slots(b).unwrap()).collect();
    let scalars = buckets.iter().map(|slots| slots.iter().map(|slot| slot.scalar()).collect::<Vec<_>>());
    let afresh: Vec<_> = scalars.map(|scalars| fixture.scheme.commit(&scalars).to_point()).collect();
    assert_eq!(snapshot.commitments, afresh);
    assert_eq!(digest.commitments, commitment_tree(&afresh).root());
    assert_eq!(snapshot.tail, buckets[digest.tail_start as usize..].concat());

    let (all, mut listed, mut start) = (Key::default(), Vec::new(), Some(Key::default()));
    while let Some(from) = start {
        let proof = fixture.prover.listing(mirror, &all, &from, 25).unwrap();
        let page = proof.verify(&fixture.scheme, digest).unwrap().list(&all, &from, 25).unwrap();
        listed.extend(page.entries);
        start = page.resume;
    }
    assert_eq!(listed, under(&expected.model, &all));
}

fn check<S: VectorCommitment + Clone>(scheme: S, history: History) {
    let History { tau, tail_buckets, genesis, blocks } = history;
    let bucket_size = scheme.size() as u64;
    let tail_start = (genesis.len() as u64 + 1).div_ceil(bucket_size).saturating_sub(tail_buckets);
    let mut fixture =
        Fixture::new(scheme, Params::new(tau, tail_buckets).unwrap(), under(&genesis, &Key::default()));
    let mut expected = Expected { model: genesis, tail_start, tail_buckets, bucket_size };
    for (steps, restarts) in blocks {
        let proved: Vec<_> = steps.iter().filter_map(|step| prove(&fixture, &expected.model, step)).collect();
        fixture.block(|block| proved.iter().for_each(|proved| expected.run(block, proved)));
        expected.end_block();
        assert_agreement(&fixture, &expected);
        if restarts {
            fixture.verifier = fixture.restore(fixture.verifier.snapshot()).unwrap();
        }
    }
}

fn config(cases: u32) -> Config {
    // `PROPTEST_CASES` asks for a longer run.
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn verifier_prover_and_model_agree_in_buckets_of_4(history in any_history()) {
        check(Kzg::new(4).unwrap(), history);
    }

    #[test]
    fn verifier_prover_and_model_agree_in_buckets_of_8(history in any_history()) {
        check(Kzg::new(8).unwrap(), history);
    }
}

proptest! {
    // Fewer cases, because a listing's proof takes a pairing for each position.
    #![proptest_config(config(16))]

    #[test]
    fn verifier_prover_and_model_agree_under_libert_yung(history in any_history()) {
        check(LibertYung::from_entropy(4, &mut [7; 32]).unwrap(), history);
    }
}
