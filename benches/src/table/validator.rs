//! A validator's time for each operation.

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

pub(super) fn on_two_threads(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let two_threads = pool(2)?;
    let row = |kind: Kind| {
        let recording = bench.recording(kind)?;
        let (two, one) = (Replay::new(recording, &two_threads)?, Replay::new(recording, &bench.one_thread)?);
        speedup(format!("validator, {}: speed of two threads over one", kind.name()), two, one, 1.7)
    };
    Kind::PAPER.into_iter().map(row).collect()
}

pub(super) fn in_one_bucket(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let (aimed, spread) = (bench.recording(Kind::OneBucket)?, bench.recording(Kind::Modify)?);
    let row = |(threads, label)| {
        let pool = pool(threads)?;
        let name = format!("all writes to one bucket, {label}: speed over spread writes");
        speedup(name, Replay::new(aimed, &pool)?, Replay::new(spread, &pool)?, 1.0)
    };
    [(1, "one thread"), (2, "two threads")].into_iter().map(row).collect()
}

fn speedup(name: String, mut first: Replay<'_>, mut second: Replay<'_>, target: f64) -> Result<Row, Error> {
    let [first, second] = medians(|| Ok([first.time_block()?, second.time_block()?]))?;
    Ok(Row::ratio(name, second / first, against(first, second), Target::AtLeast(target)))
}
