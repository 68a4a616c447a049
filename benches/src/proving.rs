//! An archive's work: a witness for a bundle of modifications.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::ThreadPool;
use tamandua_dictionary::{Prover, Verifier};
use tamandua_primitives::vector::Kzg;

use crate::Error;
use crate::timing::timed;
use crate::workload::{Bundle, Genesis, Kind, key_set, scheme};

pub(crate) struct Proving<'a> {
    genesis: &'a Genesis,
    bundle_ops: usize,
    pool: &'a ThreadPool,
    prover: Prover<Kzg>,
    verifier: Verifier<Kzg>,
    rng: ChaCha8Rng,
}

impl<'a> Proving<'a> {
    pub(crate) fn new(genesis: &'a Genesis, bundle_ops: usize, pool: &'a ThreadPool) -> Result<Self, Error> {
        let verifier = pool.install(|| genesis.start.clone().restore())?;
        Ok(Self {
            genesis,
            bundle_ops,
            pool,
            prover: Prover::new(scheme()),
            verifier,
            rng: ChaCha8Rng::seed_from_u64(3),
        })
    }

    /// Proves a new bundle, and gives the seconds for each of its operations.
    pub(crate) fn time_bundle(&mut self) -> Result<f64, Error> {
        let operations = Kind::Modify.draw(&self.genesis.keys, self.bundle_ops, &mut self.rng);
        let keys = key_set(&operations);
        self.pool.install(|| {
            let (bundle, seconds) = timed(|| Bundle::prove(&self.prover, &self.genesis.mirror, operations));
            let witness = bundle?.decode()?;
            self.verifier.check_offered(&keys, &witness)?;
            self.verifier.verify(&witness)?;
            Ok(seconds / self.bundle_ops as f64)
        })
    }
}
