//! A few master keys and their epochs' keys, made once for all seeds. What differs from these is false.

use std::sync::LazyLock;

use tamandua_credentials::attribute::{MasterSecret, Scheme};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::{Founding, Opening, Settings};

use crate::workloads::model::Cache;

/// The masters before this one take an epoch's 32 bits. This one takes 16.
pub(super) const NARROW: usize = 2;

static MASTERS: LazyLock<[MasterSecret; 3]> = LazyLock::new(|| {
    std::array::from_fn(|master| {
        let scheme = Scheme::plain(if master == NARROW { 16 } else { 32 }).expect("it is in range");
        MasterSecret::from_seed(scheme, &[master as u8; 32])
    })
});
static OPENINGS: Cache<(usize, u32), Opening> = Cache::new();

/// The master that has this public key, unless it is the narrow one.
pub(super) fn master_of(key: &[u8]) -> Option<usize> {
    (0..NARROW).find(|&master| MASTERS[master].public().to_bytes() == key)
}

pub(super) fn founding(name: &Label, master: usize, settings: Settings) -> Founding {
    Founding::new(name, &MASTERS[master], settings)
}

pub(super) fn opening(master: usize, epoch: u32) -> Opening {
    OPENINGS.get((master, epoch), || {
        let (key, proof) = MASTERS[master].derive_with_proof(&epoch.to_be_bytes()).expect("it takes 32 bits");
        Opening {
            epoch,
            master_key: MASTERS[master].public().to_bytes(),
            key: *key.public().as_bytes(),
            proof,
        }
    })
}
