//! akd with its default features, in WhatsApp's configuration, on its own in-memory database.

use std::ops::Range;

use akd::ecvrf::HardCodedAkdVRF;
use akd::storage::{StorageManager, memory::AsyncInMemoryDatabase};
use akd::{
    AkdLabel, AkdValue, AzksParallelismConfig, Directory, LookupProof, MembershipProof, NodeLabel, SizeOf,
    WhatsAppV1Configuration as Configuration,
};
use tokio::runtime::{Builder, Runtime};

use crate::{key, label, timed};

/// Larger epochs fill it sooner, and would leave more freed memory to be counted as its own.
const FILLING_BATCH: u64 = 1 << 14;

pub struct Theirs {
    runtime: Runtime,
    directory: Directory<Configuration, AsyncInMemoryDatabase, HardCodedAkdVRF>,
}

impl Theirs {
    pub fn fill(keys: u64) -> Self {
        let runtime = Builder::new_current_thread().enable_time().build().unwrap();
        // The database is in memory, so a cache before it would only be a second copy.
        let storage = StorageManager::new_no_cache(AsyncInMemoryDatabase::new());
        let directory =
            runtime.block_on(Directory::new(storage, HardCodedAkdVRF, AzksParallelismConfig::disabled()));
        let theirs = Self { runtime, directory: directory.unwrap() };
        for batch in 0..keys / FILLING_BATCH {
            theirs.insert(batch * FILLING_BATCH..(batch + 1) * FILLING_BATCH);
        }
        theirs
    }

    /// The seconds for one epoch.
    pub fn insert(&self, numbers: Range<u64>) -> f64 {
        let pairs = numbers.map(|number| (AkdLabel(label(number)), AkdValue(key(number).into()))).collect();
        timed(|| self.runtime.block_on(self.directory.publish(pairs)).unwrap()).1
    }

    /// The seconds to prove the keys of `numbers` in one call. That skips a search for nodes to preload, which is
    /// much of a single look-up's time and gains nothing in memory.
    pub fn look_up_together(&self, numbers: &[u64]) -> f64 {
        let labels: Vec<_> = numbers.iter().map(|&number| AkdLabel(label(number))).collect();
        let ((proofs, _), seconds) =
            timed(|| self.runtime.block_on(self.directory.batch_lookup(&labels)).unwrap());
        assert!(proofs.into_iter().map(|proof| proof.value.0).eq(numbers.iter().map(|&number| key(number))));
        seconds
    }

    /// The seconds to prove the keys of `numbers`. Each proof is then verified.
    pub fn look_up(&self, numbers: &[u64], sizes: &mut Vec<usize>) -> f64 {
        let labels: Vec<_> = numbers.iter().map(|&number| AkdLabel(label(number))).collect();
        let prove = |label: &AkdLabel| self.runtime.block_on(self.directory.lookup(label.clone())).unwrap();
        let (proofs, seconds) = timed(|| labels.iter().map(prove).collect::<Vec<_>>());
        let public = self.runtime.block_on(self.directory.get_public_key()).unwrap();
        for ((&number, label), (proof, root)) in numbers.iter().zip(labels).zip(proofs) {
            sizes.push(size(&proof));
            let found = akd::client::lookup_verify::<Configuration>(
                public.as_bytes(),
                root.hash(),
                root.epoch(),
                label,
                proof,
            );
            assert_eq!(found.unwrap().value.0, key(number));
        }
        seconds
    }
}

/// The bytes of a proof's fields, with no framing, and with labels as its protobuf form has them: without their
/// trailing zeros.
fn size(proof: &LookupProof) -> usize {
    let label = |label: &NodeLabel| 1 + label.label_len.div_ceil(8) as usize;
    let path = |path: &MembershipProof| {
        let levels = path
            .sibling_proofs
            .iter()
            .map(|level| label(&level.label) + label(&level.siblings[0].label) + 32 + 1);
        label(&path.label) + 32 + levels.sum::<usize>()
    };
    let absence = &proof.freshness_proof;
    let children = absence.longest_prefix_children.iter().map(|child| label(&child.label) + 32);
    let strings = [
        &proof.existence_vrf_proof,
        &proof.marker_vrf_proof,
        &proof.freshness_vrf_proof,
        &proof.commitment_nonce,
    ];
    16 + proof.value.size_of()
        + strings.map(Vec::len).iter().sum::<usize>()
        + [&proof.existence_proof, &proof.marker_proof, &absence.longest_prefix_membership_proof]
            .map(path)
            .iter()
            .sum::<usize>()
        + label(&absence.label)
        + label(&absence.longest_prefix)
        + children.sum::<usize>()
}
