//! The vector arithmetic, beside release 1 and the best libraries.

use std::{path::Path, process::Command};

use serde::Deserialize;
use tamandua_arithmetic::Backend;

use super::program::{self, figures_of};
use super::row::{Row, Target, against};
use super::{Bench, network};
use crate::Error;
use crate::timing::medians;

/// A release's run takes a minute, in which a shared host's speed can change by a third.
const TURNS: usize = 3;

/// What both releases' `bench dictionary` prints.
#[derive(Deserialize)]
struct Report {
    modify: Rate,
    create: Rate,
    delete: Rate,
    prove: Rate,
}

#[derive(Deserialize)]
struct Rate {
    per_second: f64,
}

type Pick = fn(&Report) -> &Rate;

/// The seconds for an MSM of 1,024 points.
#[derive(Deserialize)]
struct Msm {
    ours: f64,
    blst: f64,
    mcl: f64,
}

/// The target for this process's back end.
pub(super) fn target(with_ifma: f64, without: f64) -> Target {
    Target::AtLeast(if Backend::chosen().name() == "ifma" { with_ifma } else { without })
}

fn speed(what: &str, over: &str, ours: f64, theirs: f64, target: Target) -> Row {
    let name = format!("{what}, on {}: speed over {over}", Backend::chosen().name());
    Row::ratio(name, theirs / ours, against(ours, theirs), target)
}

pub(super) fn rows(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let (old, new) = (program::built("TAMANDUA_RELEASE_1", "release 1")?, network::binary()?);
    let report = |binary: &Path| -> Result<Report, Error> {
        figures_of(Command::new(binary).args([
            "--json",
            "bench",
            "dictionary",
            "--keys",
            &bench.keys.to_string(),
        ]))
    };
    let turns = (0..TURNS).map(|_| Ok([report(&new)?, report(&old)?])).collect::<Result<Vec<_>, Error>>()?;
    let rates: [(_, Pick, _); 4] = [
        ("validator, modify", |report| &report.modify, target(2.5, 1.3)),
        ("validator, create", |report| &report.create, target(2.5, 1.3)),
        ("validator, delete", |report| &report.delete, target(2.5, 1.3)),
        ("archive, a bundle, for each key", |report| &report.prove, target(4.0, 1.6)),
    ];
    let mut rows = Vec::from(rates.map(|(what, rate, target)| {
        let [ours, theirs] = [0, 1].map(|side| {
            let mut seconds = Vec::from_iter(turns.iter().map(|turn| rate(&turn[side]).per_second.recip()));
            *seconds.select_nth_unstable_by(TURNS / 2, f64::total_cmp).1
        });
        speed(what, "release 1", ours, theirs, target)
    }));

    let fresh = |binary: &Path| {
        figures_of(Command::new(binary.with_file_name("fresh-proof")).env("RAYON_NUM_THREADS", "1"))
    };
    let [ours, theirs] = medians(|| Ok([fresh(&new)?, fresh(&old)?]))?;
    rows.push(speed("archive, one fresh proof", "release 1", ours, theirs, target(4.0, 1.2)));

    let Msm { ours, blst, mcl } = figures_of(program::peer("msm")?.env("RAYON_NUM_THREADS", "1"))?;
    for (peer, theirs) in [("blst", blst), ("mcl", mcl)] {
        rows.push(speed("an MSM of 1,024 points", peer, ours, theirs, target(2.0, 1.2)));
    }
    Ok(rows)
}
