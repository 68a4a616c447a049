//! A validator's time for each operation.

use std::{panic, thread};

use super::Bench;
use super::row::{Row, Target, against};
use crate::Error;
use crate::baseline::Baseline;
use crate::dictionary::Rate;
use crate::timing::{medians, pool};
use crate::workload::{Kind, Replay};

pub(super) fn against_baseline(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let (mut baseline, mut rows) = (Baseline::new(), Vec::new());
    for (kind, target) in Kind::PAPER.into_iter().zip([50.0, 30.0, 40.0]) {
        let (recording, workload) = (bench.recording(kind)?, bench.workload(kind));
        let rate = Rate::of_validator(recording, workload, &mut baseline, &bench.one_thread)?;
        let name = format!("validator, {}: speed over the baseline", kind.name());
        let detail = against(rate.per_second.recip(), rate.baseline_per_second.recip());
        rows.push(Row::ratio(name, rate.speedup, detail, Target::AtLeast(target)));
    }
    let bytes = |kind| bench.recording(kind).map(|recording| recording.witness_bytes_per_op());
    rows.push(Row {
        name: "witness for a modify".into(),
        figure: bytes(Kind::Modify)?,
        unit: " bytes",
        detail: format!("create {:.1}, delete {:.1}", bytes(Kind::Create)?, bytes(Kind::Delete)?),
        target: Target::AtMost(50.0),
    });
    Ok(rows)
}

/// Two cores seldom do twice the work of one, least of all on a shared host. Each row therefore also shows
/// what they give two validators that share nothing.
pub(super) fn on_two_threads(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let (two_threads, other_thread) = (pool(2)?, pool(1)?);
    let row = |kind: Kind| {
        let recording = bench.recording(kind)?;
        let replay = |pool| Replay::new(recording, pool);
        let (mut two, mut one) = (replay(&two_threads)?, replay(&bench.one_thread)?);
        let (mut left, mut right) = (replay(&bench.one_thread)?, replay(&other_thread)?);
        let [two, one, apart] =
            medians(|| Ok([two.time_block()?, one.time_block()?, time_at_once(&mut left, &mut right)?]))?;
        let name = format!("validator, {}: speed of two threads over one", kind.name());
        let detail = format!("{}; two separate validators {:.2}×", against(two, one), one / apart);
        Ok(Row::ratio(name, one / two, detail, Target::AtLeast(1.7)))
    };
    Kind::PAPER.into_iter().map(row).collect()
}

/// The seconds for each operation at the sum of the two validators' rates.
fn time_at_once(left: &mut Replay<'_>, right: &mut Replay<'_>) -> Result<f64, Error> {
    let (left, right) = thread::scope(|scope| {
        let left = scope.spawn(|| left.time_block());
        let right = right.time_block();
        (left.join().unwrap_or_else(|panic| panic::resume_unwind(panic)), right)
    });
    Ok((left?.recip() + right?.recip()).recip())
}

pub(super) fn in_one_bucket(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let (aimed, spread) = (bench.recording(Kind::OneBucket)?, bench.recording(Kind::Modify)?);
    let row = |(threads, label)| {
        let pool = pool(threads)?;
        let (mut aimed, mut spread) = (Replay::new(aimed, &pool)?, Replay::new(spread, &pool)?);
        let [aimed, spread] = medians(|| Ok([aimed.time_block()?, spread.time_block()?]))?;
        let name = format!("all writes to one bucket, {label}: speed over spread writes");
        Ok(Row::ratio(name, spread / aimed, against(aimed, spread), Target::AtLeast(1.0)))
    };
    [(1, "one thread"), (2, "two threads")].into_iter().map(row).collect()
}
