//! A verifier with a mirror of every height.

use tamandua_dictionary::*;
use tamandua_primitives::vector::{Kzg, VectorCommitment};

pub(crate) fn key(text: &str) -> Key {
    Key::new(text.as_bytes()).unwrap()
}

pub(crate) fn keys(texts: &[&str], access: Access) -> KeySet {
    texts.iter().map(|text| (key(text), access)).collect()
}

pub(crate) struct Fixture<S> {
    pub(crate) scheme: S,
    pub(crate) verifier: Verifier<S>,
    pub(crate) prover: Prover<S>,
    pub(crate) mirrors: Vec<Mirror<S>>,
    pub(crate) digests: Vec<Digest>,
}

impl Fixture<Kzg> {
    /// Keys `k00` to `k22`, holding their numbers: six buckets of four, the last in the tail. τ is 3.
    pub(crate) fn small() -> Self {
        let entries = (0..23).map(|n| (key(&format!("k{n:02}")), Value::from(n))).collect();
        Self::new(Kzg::new(4).unwrap(), Params::new(3, 1).unwrap(), entries)
    }
}

impl<S: VectorCommitment + Clone> Fixture<S> {
    pub(crate) fn new(scheme: S, params: Params, entries: Vec<(Key, Value)>) -> Self {
        let verifier = Verifier::genesis(scheme.clone(), params, entries.clone()).unwrap();
        let mirrors = vec![Mirror::genesis(scheme.clone(), entries).unwrap()];
        Self {
            prover: Prover::new(scheme.clone()),
            digests: vec![*verifier.digest()],
            scheme,
            verifier,
            mirrors,
        }
    }

    pub(crate) fn mirror(&self) -> &Mirror<S> {
        self.mirrors.last().unwrap()
    }

    pub(crate) fn witness(&self, texts: &[&str]) -> Witness {
        self.prover.witness(self.mirror(), &keys(texts, Access::Delete)).unwrap()
    }

    pub(crate) fn verified(&self, texts: &[&str]) -> VerifiedWitness {
        self.verifier.verify(&self.witness(texts)).unwrap()
    }

    pub(crate) fn block<T>(&mut self, operations: impl FnOnce(&mut Block<'_, S>) -> T) -> T {
        let (result, changes) = self.verifier.apply_block(operations);
        let mut mirror = self.mirror().clone();
        mirror.apply(&changes).unwrap();
        assert_eq!(mirror.commitments_root(), self.verifier.digest().commitments);
        self.mirrors.push(mirror);
        self.digests.push(*self.verifier.digest());
        result
    }

    pub(crate) fn restore(&self, snapshot: Snapshot) -> Result<Verifier<S>, Error> {
        let params = *self.verifier.params();
        let start = params.window_start(self.verifier.digest().height);
        Verifier::restore(self.scheme.clone(), params, &self.digests[start.0 as usize..], snapshot)
    }
}
