//! An archive and a validator that make a workload's blocks together, and check each other.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tamandua_dictionary::{Height, Mirror, Prover, Source, Value, Verifier};
use tamandua_primitives::{codec, vector::Kzg};

use super::block::{Block, Bundle};
use super::{BLOCKS, BUCKET_SIZE, Genesis, Kind, Operation, TAU, Workload, params, scheme};
use crate::error::{Error, ensure};

pub(crate) struct Chain {
    pub(crate) mirror: Mirror<Kzg>,
    pub(crate) verifier: Verifier<Kzg>,
    kind: Kind,
    prover: Prover<Kzg>,
    /// By the height of their witness, the bundles to prove, each with the height of its block. Knowing
    /// them in advance lets one mirror serve every age.
    unproved: BTreeMap<Height, Vec<(Height, Vec<Operation>)>>,
    /// The blocks to come, with the bundles that are proved so far.
    pending: BTreeMap<Height, Block>,
}

impl Chain {
    pub(crate) fn new(genesis: &Genesis, workload: Workload) -> Result<Self, Error> {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let operations = workload.kind.draw(&genesis.keys, BLOCKS * workload.block_ops, &mut rng);
        let mut unproved = BTreeMap::<_, Vec<_>>::new();
        for (operations, height) in operations.chunks(workload.block_ops).zip((1..).map(Height)) {
            // The blocks that only fill the window are not timed, and one large bundle is quicker to prove.
            let bundle_ops = if height.0 <= TAU as u64 { workload.block_ops } else { workload.bundle_ops() };
            for bundle in operations.chunks(bundle_ops) {
                let age = rng.random_range(1..=TAU as u64);
                unproved.entry(height.minus(age)).or_default().push((height, bundle.to_vec()));
            }
        }
        Ok(Self {
            mirror: genesis.mirror.clone(),
            verifier: genesis.start.clone().restore()?,
            kind: workload.kind,
            prover: Prover::new(scheme()),
            unproved,
            pending: BTreeMap::new(),
        })
    }

    /// Makes the next block, and applies it on both sides.
    pub(crate) fn advance(&mut self) -> Result<Block, Error> {
        let before = *self.verifier.digest();
        for (height, operations) in self.unproved.remove(&before.height).unwrap_or_default() {
            let bundle = Bundle::prove(&self.prover, &self.mirror, operations)?;
            self.pending.entry(height).or_default().bundles.push(bundle);
        }
        let mut block = self.pending.remove(&before.height.next()).unwrap_or_default();
        for bucket in before.wanted_refills(&params(), BUCKET_SIZE).rev() {
            block.refills.push(codec::encode(&self.mirror.refill(bucket)?));
        }
        self.mirror.apply(&*block.apply(&mut self.verifier)?)?;
        self.check(&block, before.size)?;
        Ok(block)
    }

    fn check(&self, block: &Block, size_before: u64) -> Result<(), Error> {
        let (digest, operations) = (self.verifier.digest(), block.operations().count() as u64);
        ensure(digest.commitments == self.mirror.commitments_root(), "the two sides' roots differ")?;
        let size = match self.kind {
            Kind::Modify | Kind::OneBucket => size_before,
            Kind::Create => size_before + operations,
            Kind::Delete => size_before - operations,
        };
        ensure(digest.size == size, "the dictionary has the wrong size")?;
        let last: BTreeMap<_, _> =
            block.operations().map(|op| (op.key(), op.value.map(Value::from))).collect();
        last.iter().try_for_each(|(key, value)| {
            ensure(self.mirror.covering(key)?.slot.value_of(key) == value.as_ref(), "a write was lost")
        })
    }
}
