//! `bench dictionary`: the workload of Aardvark §VII-B, beside the paper's algorithm.

use std::fmt;

use rayon::ThreadPool;
use serde::Serialize;
use tamandua_arithmetic::Backend;

use crate::Error;
use crate::baseline::Baseline;
use crate::proving::Proving;
use crate::timing::{medians, pool};
use crate::workload::{Genesis, Kind, Recording, Replay, Workload};

/// The fewest keys. Below 200,000, a block has one operation for every 20 keys instead of 10,000 in all.
pub const MIN_KEYS: usize = 2_000;
/// The most keys, which take several gigabytes of memory.
pub const MAX_KEYS: usize = 10_000_000;
/// The most threads.
pub const MAX_THREADS: usize = 256;

/// The baseline's sample is one in this many of our operations, so that both take a similar time.
const OPS_PER_SAMPLE: usize = 50;
/// The same for proofs.
const KEYS_PER_SAMPLE: usize = 250;

/// What to measure on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The dictionary's size, from [`MIN_KEYS`] to [`MAX_KEYS`].
    pub keys: usize,
    /// Our threads, from 1 to [`MAX_THREADS`]. The baseline always has one.
    pub threads: usize,
}

impl Options {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let check = |what, range: std::ops::RangeInclusive<usize>, given| {
            range.contains(&given).then_some(()).ok_or(Error::OutOfRange { what, range, given })
        };
        check("keys", MIN_KEYS..=MAX_KEYS, self.keys).and(check("threads", 1..=MAX_THREADS, self.threads))
    }
}

/// Our rate and the baseline's, each from its median round.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Rate {
    /// Our operations a second.
    pub per_second: f64,
    /// The baseline's, on one thread.
    pub baseline_per_second: f64,
    /// The first over the second.
    pub speedup: f64,
}

impl Rate {
    fn from_seconds([ours, baseline]: [f64; 2]) -> Self {
        Self { per_second: ours.recip(), baseline_per_second: baseline.recip(), speedup: baseline / ours }
    }

    pub(crate) fn of_validator(
        recording: &Recording,
        workload: Workload,
        baseline: &mut Baseline,
        pool: &ThreadPool,
    ) -> Result<Self, Error> {
        let mut replay = Replay::new(recording, pool)?;
        let sample = workload.block_ops.div_ceil(OPS_PER_SAMPLE);
        medians(|| Ok([replay.time_block()?, baseline.time_operations(workload.kind, sample)?]))
            .map(Self::from_seconds)
    }

    pub(crate) fn of_archive(
        genesis: &Genesis,
        baseline: &mut Baseline,
        pool: &ThreadPool,
    ) -> Result<Self, Error> {
        let bundle_ops = Workload::new(Kind::Modify, genesis.keys.len()).bundle_ops();
        let mut proving = Proving::new(genesis, bundle_ops, pool)?;
        let sample = bundle_ops.div_ceil(KEYS_PER_SAMPLE);
        medians(|| Ok([proving.time_bundle()?, baseline.time_proofs(sample)?])).map(Self::from_seconds)
    }
}

/// The figures of one run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The dictionary's size at the start.
    pub keys: usize,
    /// Our threads.
    pub threads: usize,
    /// The name of the arithmetic's back end.
    pub arithmetic: &'static str,
    /// The operations in a block.
    pub block_ops: usize,
    /// The operations in a bundle.
    pub bundle_ops: usize,
    /// A validator, replacing values.
    pub modify: Rate,
    /// A validator, adding keys.
    pub create: Rate,
    /// A validator, removing keys and taking the refills that this needs.
    pub delete: Rate,
    /// An archive, proving the keys of bundles.
    pub prove: Rate,
    /// The bytes of witness for each modification.
    pub witness_bytes_per_op: f64,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { keys, threads, arithmetic, block_ops, bundle_ops, .. } = self;
        let plural = if *threads == 1 { "" } else { "s" };
        writeln!(
            f,
            "{keys} keys, blocks of {block_ops} in bundles of {bundle_ops}, {threads} thread{plural}, {arithmetic} arithmetic\n"
        )?;
        writeln!(f, "{:8}{:>12}{:>12}{:>10}", "", "per second", "baseline", "speed-up")?;
        let rates = [
            ("modify", self.modify),
            ("create", self.create),
            ("delete", self.delete),
            ("prove", self.prove),
        ];
        for (name, Rate { per_second, baseline_per_second, speedup }) in rates {
            writeln!(f, "{name:8}{per_second:12.0}{baseline_per_second:12.0}{speedup:9.1}×")?;
        }
        write!(f, "\nwitness: {:.1} bytes a modify", self.witness_bytes_per_op)
    }
}

/// Runs the benchmark, and tells `progress` of each step as it begins.
pub fn run(options: &Options, progress: &mut dyn FnMut(&str)) -> Result<Report, Error> {
    options.check()?;
    let Options { keys, threads } = *options;
    let pool = pool(threads)?;
    progress(&format!("committing to {keys} keys"));
    let genesis = pool.install(|| Genesis::new(keys))?;
    let mut baseline = pool.install(Baseline::new);

    let mut validate = |kind: Kind| -> Result<_, Error> {
        let workload = Workload::new(kind, keys);
        progress(&format!("{}: making the blocks", kind.name()));
        let recording = pool.install(|| Recording::new(&genesis, workload))?;
        progress(&format!("{}: timing", kind.name()));
        Ok((
            Rate::of_validator(&recording, workload, &mut baseline, &pool)?,
            recording.witness_bytes_per_op(),
        ))
    };
    let (modify, witness_bytes_per_op) = validate(Kind::Modify)?;
    let (create, _) = validate(Kind::Create)?;
    let (delete, _) = validate(Kind::Delete)?;
    progress("prove: timing");
    let prove = Rate::of_archive(&genesis, &mut baseline, &pool)?;

    let workload = Workload::new(Kind::Modify, keys);
    let (block_ops, bundle_ops) = (workload.block_ops, workload.bundle_ops());
    let arithmetic = Backend::chosen().name();
    Ok(Report {
        keys,
        threads,
        arithmetic,
        block_ops,
        bundle_ops,
        modify,
        create,
        delete,
        prove,
        witness_bytes_per_op,
    })
}
