//! What a seed stands for. Each enables only some of the faults, since all at once mostly hide each other.

use std::time::Duration;

use tamandua_ledger::{ChainParams, Height};

use crate::dice::Dice;

pub(crate) const BLOCK_MS: u64 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// A node dies just before or just after a write.
    CrashAtWrite,
    /// A node dies between blocks.
    Kill,
    /// An archive's file of scalars is deleted, cut short, altered or put back, whether it is running or not.
    DamagedScalars,
    /// A wallet dies just before a request, or before it has read the reply.
    WalletCrash,
    Loss,
    Delay,
    Duplication,
    LyingArchive,
    SilentArchive,
    DuplicatingBundler,
    StrippingBundler,
    FrontRunningBundler,
    StuffingProposer,
    ReorderingProposer,
    OmittingProposer,
    DeletionFlood,
    UnfundedFlood,
    /// Many bundles, of which the payer can pay for one.
    OneFeeFlood,
    /// Transactions that get into an honest archive's bundles, and are dead when these reach a validator.
    SpoilingFlood,
}

impl Fault {
    /// Each with its share of the seeds, in percent. The dearest to run have less.
    pub(crate) const ALL: [(Self, u64); 19] = [
        (Self::CrashAtWrite, 40),
        (Self::Kill, 25),
        (Self::DamagedScalars, 35),
        (Self::WalletCrash, 40),
        (Self::Loss, 35),
        (Self::Delay, 35),
        (Self::Duplication, 35),
        (Self::LyingArchive, 40),
        (Self::SilentArchive, 25),
        (Self::DuplicatingBundler, 25),
        (Self::StrippingBundler, 25),
        (Self::FrontRunningBundler, 25),
        (Self::StuffingProposer, 40),
        (Self::ReorderingProposer, 40),
        (Self::OmittingProposer, 30),
        (Self::DeletionFlood, 15),
        (Self::UnfundedFlood, 15),
        (Self::OneFeeFlood, 12),
        (Self::SpoilingFlood, 3),
    ];

    pub(crate) fn is_flood(self) -> bool {
        matches!(self, Self::DeletionFlood | Self::UnfundedFlood | Self::OneFeeFlood | Self::SpoilingFlood)
    }
}

/// A run goes through these in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// Every fault of the plan strikes. Only safety is demanded.
    Storm,
    /// Only the floods go on, and an honest payment must get through.
    Flood,
    /// Nothing strikes, and everything must settle.
    Calm,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) seed: u64,
    pub(crate) params: ChainParams,
    pub(crate) validators: usize,
    pub(crate) archives: usize,
    pub(crate) storm_blocks: u64,
    pub(crate) faults: Vec<Fault>,
    /// The height that the first block's vote gives protocol 2, if there is such a vote. It is during the storm.
    pub(crate) upgrade: Option<Height>,
    /// Whether it reaches protocol 2 at once, and has traffic with assets, vaults and sponsors.
    pub(crate) has_business: bool,
    /// One more crash, at the write with this number among all nodes' writes.
    pub(crate) crash_at: Option<(u64, tamandua_store::Fault)>,
}

impl Plan {
    pub(crate) fn of(seed: u64) -> Self {
        let mut dice = Dice::new(seed, "faults");
        let faults = Fault::ALL.into_iter().filter(|(_, percent)| dice.chance(*percent));
        Self::with_faults(seed, faults.map(|(fault, _)| fault).collect())
    }

    /// Every node checks every proof, so most plans have few nodes and a short storm.
    pub(crate) fn with_faults(seed: u64, faults: Vec<Fault>) -> Self {
        let mut dice = Dice::new(seed, "plan");
        let short_tau = dice.one_of([4, 4, 4, 5, 6]);
        // A payment can be spoiled once at each archive, and each time loses τ/4 + 2 blocks.
        let tau = if faults.contains(&Fault::SpoilingFlood) { 14 } else { short_tau };
        let (bucket_size, tail_buckets) = (dice.one_of([4, 4, 4, 8]), dice.one_of([1, 1, 2]));
        let params = ChainParams::new(bucket_size, tau, tail_buckets, Duration::from_millis(BLOCK_MS));
        let (validators, archives, storm_blocks) = match dice.within(1..=100) {
            1..=69 => (1, 1, short_tau + 2),
            70..=84 => (2, 1, short_tau + 2),
            85..=99 => (1, 2, short_tau + 2),
            _ => (3, 2, 4 * short_tau),
        };
        let params = params.expect("they are within range");
        let upgrade = Some(Height(dice.within(3..=storm_blocks))).filter(|_| dice.chance(50));
        let has_business = seed % 11 == 1;
        let (upgrade, storm_blocks) =
            if has_business { (Some(Height(3)), storm_blocks + 8) } else { (upgrade, storm_blocks) };
        Self {
            seed,
            params,
            validators,
            archives,
            storm_blocks,
            faults,
            upgrade,
            has_business,
            crash_at: None,
        }
    }

    pub(crate) fn has(&self, fault: Fault, phase: Phase) -> bool {
        self.faults.contains(&fault) && (phase == Phase::Storm || phase == Phase::Flood && fault.is_flood())
    }
}
