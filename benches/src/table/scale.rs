//! A validator's time and memory with ten times the keys and the same blocks.

use super::Bench;
use super::memory::peak_mb;
use super::row::{Row, Target, against};
use crate::Error;
use crate::dictionary::Options;
use crate::timing::medians;
use crate::workload::{Genesis, Kind, Recording, Replay};

pub(super) fn rows(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let keys = 10 * bench.keys;
    Options { keys, threads: 1 }.check()?;
    (bench.progress)(&format!("committing to {keys} keys"));
    let genesis = Genesis::new(keys)?;
    let (mut times, mut memories, mut most_mb) = (Vec::new(), Vec::new(), 0.0f64);
    for kind in Kind::PAPER {
        let small = bench.recording(kind)?;
        (bench.progress)(&format!("{}: making the blocks for {keys} keys", kind.name()));
        let large = Recording::new(&genesis, bench.workload(kind))?;
        let name = |what| format!("ten times the keys, {}: growth in {what}", kind.name());

        let (large_mb, small_mb) = (peak_mb(&large)?, peak_mb(small)?);
        let detail = format!("{large_mb:.0} MB against {small_mb:.0} MB");
        memories.push(Row::ratio(
            name("validator memory"),
            large_mb / small_mb,
            detail,
            Target::AtMost(1.25),
        ));
        most_mb = most_mb.max(large_mb);

        let (mut large, mut small) =
            (Replay::new(&large, &bench.one_thread)?, Replay::new(small, &bench.one_thread)?);
        let [large, small] = medians(|| Ok([large.time_block()?, small.time_block()?]))?;
        times.push(Row::ratio(name("time"), large / small, against(large, small), Target::AtMost(2.0)));
    }
    let most = Row {
        name: "ten times the keys: validator memory".into(),
        figure: most_mb,
        unit: " MB",
        detail: "the most of the three".into(),
        target: Target::Under(200.0),
    };
    Ok(times.into_iter().chain(memories).chain([most]).collect())
}
