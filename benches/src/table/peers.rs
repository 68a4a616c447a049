//! One bundle of 2,000 modifications, here and in the programs of `benches/peers`.

use serde::Deserialize;

use super::Bench;
use super::arithmetic::target;
use super::program::{self, figures_of};
use super::row::{Row, Target, against};
use crate::Error;
use crate::proving::Proving;
use crate::timing::medians;
use crate::workload::{BUNDLE_OPS, Kind, Recording, Replay, Workload};

/// What every peer prints.
#[derive(Deserialize)]
struct Figures {
    bytes_per_key: f64,
    prove_ms: f64,
    verify_ms: f64,
}

pub(super) fn verkle(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    compare(bench, "go-verkle", "verkle", [Target::AtLeast(2.0), Target::AtLeast(5.0)])
}

pub(super) fn jmt(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    compare(bench, "jmt", "jmt", [target(3.0, 1.4), target(0.9, 0.5)])
}

fn compare(bench: &Bench<'_>, peer: &str, program: &str, targets: [Target; 2]) -> Result<Vec<Row>, Error> {
    let theirs: Figures = figures_of(program::peer(program)?.arg(bench.keys.to_string()))?;
    let ours = ours(bench)?;
    let time = |what, ours_ms: f64, theirs_ms: f64, target| {
        let detail = against(ours_ms / 1e3, theirs_ms / 1e3);
        Row::ratio(format!("{what} 2,000 keys: speed over {peer}"), theirs_ms / ours_ms, detail, target)
    };
    Ok(vec![
        time("proving", ours.prove_ms, theirs.prove_ms, targets[0]),
        time("verifying and applying", ours.verify_ms, theirs.verify_ms, targets[1]),
        Row::ratio(
            format!("witness for 2,000 keys: {peer}'s size over ours"),
            theirs.bytes_per_key / ours.bytes_per_key,
            format!("{:.1} bytes a key against {:.1}", ours.bytes_per_key, theirs.bytes_per_key),
            Target::Peer,
        ),
    ])
}

/// Blocks of one bundle, because the peers do not share work between bundles either.
fn ours(bench: &Bench<'_>) -> Result<Figures, Error> {
    let genesis = bench.genesis()?;
    let recording = Recording::new(genesis, Workload { kind: Kind::Modify, block_ops: BUNDLE_OPS })?;
    let mut replay = Replay::new(&recording, &bench.one_thread)?;
    let mut proving = Proving::new(genesis, BUNDLE_OPS, &bench.one_thread)?;
    let seconds_per_op = medians(|| Ok([proving.time_bundle()?, replay.time_block()?]))?;
    let [prove_ms, verify_ms] = seconds_per_op.map(|seconds| seconds * 1e3 * BUNDLE_OPS as f64);
    Ok(Figures { bytes_per_key: recording.witness_bytes_per_op(), prove_ms, verify_ms })
}
