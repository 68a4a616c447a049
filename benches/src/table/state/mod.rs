//! What the size of the state costs real nodes, beside release 1 and NOMT.

mod net;
mod stored;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use self::net::{Founding, Load, Net};
use self::stored::Stored;
use super::bench::Bench;
use super::network;
use super::program::{self, figures_of};
use super::row::{Row, Target, against};
use crate::error::{Error, ensure};

/// Testnets take turns, this many times, so that a busy spell of the machine slows them all.
const ROUNDS: usize = 3;
const LOAD_TIME: Duration = Duration::from_secs(15);
/// Longer than the window.
const FILLING_TIME: Duration = Duration::from_secs(125);
const READERS: usize = 24;
/// Too little for the scalars of release 1's stand-in for a large state.
const SMALL_CACHE_MB: usize = 4;

/// One testnet's figures.
#[derive(Clone, Copy)]
struct Run {
    founding: Founding,
    transfers: Load,
    crowd: Load,
    lone: Load,
}

#[derive(Deserialize)]
struct Nomt {
    commit_ms: f64,
    bytes_per_key: f64,
}

impl Run {
    fn of_each<const N: usize>(nets: [&Net; N]) -> Result<[Self; N], Error> {
        nets.iter().try_for_each(|net| net.pay())?;
        let mut rounds = [(); N].map(|()| [(); 3].map(|()| Vec::new()));
        let loads: [fn(&Net) -> _; 3] =
            [|net| net.transfers(LOAD_TIME), |net| net.reads(READERS), |net| net.reads(1)];
        for (kind, load) in loads.into_iter().enumerate() {
            for turn in 0..ROUNDS * N {
                rounds[turn % N][kind].push(load(nets[turn % N])?);
            }
        }
        Ok(std::array::from_fn(|place| {
            let [transfers, crowd, lone] = rounds[place].each_ref().map(|rounds| Load::mean(rounds));
            Self { founding: nets[place].founding, transfers, crowd, lone }
        }))
    }

    fn accounts(&self) -> String {
        grouped(self.founding.accounts)
    }
}

fn grouped(number: u64) -> String {
    let digits = number.to_string().into_bytes();
    Vec::from_iter(digits.rchunks(3).rev().map(String::from_utf8_lossy)).join(",")
}

/// Release 1 and then today's code, each on a small state and on a large one. Also the last of those, stopped.
fn runs(bench: &Bench<'_>) -> Result<([Run; 2], [Run; 2], Net), Error> {
    let (old, new) = (release_1()?, network::binary()?);
    let mut stand_in = up(bench, &old, bench.keys)?;
    stand_in.restart(SMALL_CACHE_MB)?;
    let (old, small) = (up(bench, &old, bench.keys / 10)?, up(bench, &new, bench.keys / 10)?);
    let mut large = up(bench, &new, 20 * bench.keys)?;
    (bench.progress)("loading each in turn");
    let [a, b, c, d] = Run::of_each([&stand_in, &old, &small, &large])?;
    ensure(c.transfers.lost + d.transfers.lost == 0, "transfers were lost")?;
    large.down().map(|()| ([b, a], [c, d], large))
}

fn release_1() -> Result<PathBuf, Error> {
    program::built("TAMANDUA_RELEASE_1", "release 1")
}

fn up(bench: &Bench<'_>, binary: &Path, accounts: usize) -> Result<Net, Error> {
    (bench.progress)(&format!("{accounts} accounts under {}", binary.display()));
    Net::up(binary, accounts as u64)
}

/// `ours` over `theirs`, both in seconds.
fn share(name: String, ours: f64, theirs: f64, most: f64) -> Row {
    Row::ratio(name, ours / theirs, against(ours, theirs), Target::AtMost(most))
}

fn rates(name: String, ours: &Load, theirs: &Load, target: Target) -> Row {
    let detail = format!("{:.0} against {:.0}", ours.per_second, theirs.per_second);
    Row::ratio(name, ours.per_second / theirs.per_second, detail, target)
}

/// The difference between two sizes leaves out what a start costs whatever its size.
fn seconds_per_account([small, large]: &[Run; 2]) -> f64 {
    (large.founding.seconds - small.founding.seconds)
        / (large.founding.accounts - small.founding.accounts) as f64
}

pub(super) fn rows(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let (both_old @ [old, stand_in], both @ [small, large], net) = &runs(bench)?;
    // This takes the archive past its CometBFT, so the testnet cannot run again.
    let stored = &stored::measure(&net.archive(), large.founding.accounts)?;
    let (few, many) = (small.accounts(), large.accounts());
    let speed = |name: String, ours: f64, theirs: f64, least| {
        Row::ratio(name, theirs / ours, against(ours, theirs), Target::AtLeast(least))
    };
    let time = |node: &str, accounts: &str, over: &str| {
        format!("{node}'s time for a transfer, {accounts} accounts: over {over}")
    };
    let (own, first) = (format!("its own at {few}"), format!("release 1's at {few}"));
    let mut rows = vec![
        share(time("archive", &few, "release 1's"), small.transfers.archive, old.transfers.archive, 0.6),
        share(time("archive", &many, &own), large.transfers.archive, small.transfers.archive, 1.3),
        share(time("archive", &many, &first), large.transfers.archive, old.transfers.archive, 1.0),
        share(time("validator", &many, &own), large.transfers.validator, small.transfers.validator, 1.5),
        rates(
            format!("transfers a second, {few} accounts: over release 1's"),
            &small.transfers,
            &old.transfers,
            Target::Peer,
        ),
        rates(
            format!("transfers a second, {many} accounts: over release 1's stand-in"),
            &large.transfers,
            &stand_in.transfers,
            Target::Peer,
        ),
        speed(
            format!("archive's time for a cold read, {READERS} readers, {many} accounts: speed over {first}"),
            large.crowd.archive,
            old.crowd.archive,
            8.0,
        ),
        rates(
            format!("reads a second by those readers: over {first}"),
            &large.crowd,
            &old.crowd,
            Target::Peer,
        ),
        share(
            format!("a lone read's wait, {many} accounts: over {first}"),
            large.lone.median_seconds,
            old.lone.median_seconds,
            1.0,
        ),
        Row::amount(
            "archive's files, for a transfer that has left the window",
            stored.bytes_per_transfer,
            " bytes",
            format!("of {}", stored.transfers),
            Target::AtMost(500.0),
        ),
        Row::amount(
            "archive's files, for an account",
            stored.bytes_per_account,
            " bytes",
            format!("of {many}"),
            Target::AtMost(200.0),
        ),
        speed(
            "making and loading a genesis, for each account: speed over release 1".into(),
            seconds_per_account(both),
            seconds_per_account(both_old),
            2.0,
        ),
    ];
    // A failure of the peer's must not cost the rows above.
    rows.iter().for_each(|row| (bench.progress)(&row.to_string()));
    rows.extend(against_nomt(large, stored)?);
    Ok(rows)
}

fn against_nomt(large: &Run, ours: &Stored) -> Result<[Row; 2], Error> {
    let (folder, mut command) = (tempfile::tempdir()?, program::peer("nomt")?);
    let theirs: Nomt = figures_of(command.arg(large.founding.accounts.to_string()).arg(folder.path()))?;
    let name = format!(
        "reading, proving and committing 2,000 writes among {} keys: time over NOMT's",
        large.accounts()
    );
    let sizes =
        format!("{:.1} bytes a write against {:.1}", ours.witness_bytes_per_write, theirs.bytes_per_key);
    Ok([
        share(name, ours.seconds, theirs.commit_ms / 1e3, 2.0),
        Row::ratio(
            "their witness: size over NOMT's",
            ours.witness_bytes_per_write / theirs.bytes_per_key,
            sizes,
            Target::AtMost(0.2),
        ),
    ])
}

pub(super) fn largest(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let (mut old, new) = (up(bench, &release_1()?, bench.keys / 10)?, network::binary()?);
    let (mut large, net) = (up(bench, &new, 20 * bench.keys)?, up(bench, &new, 100 * bench.keys)?);
    let ([large_run, run], [old_lone, lone]) =
        (Run::of_each([&large, &net])?, [old.reads(1)?, net.reads(1)?]);
    old.down().and(large.down())?;
    let (filling, old, large) = (net.transfers(FILLING_TIME)?, old.founding, large_run);
    let ([validator_mb, archive_mb], most) = (net.peak_mb()?, run.accounts());
    let (lost, done) = (run.transfers.lost + filling.lost, run.transfers.done + filling.done);
    let memory = |whose: &str, mb, detail: String, limit| {
        Row::amount(format!("{whose} peak memory there"), mb, " MB", detail, Target::AtMost(limit))
    };
    let full = format!("with a window full at {:.0} transfers a second", filling.per_second);
    Ok(vec![
        rates(
            format!("transfers a second, {most} accounts: over those at {}", large.accounts()),
            &run.transfers,
            &large.transfers,
            Target::AtLeast(0.7),
        ),
        Row::amount(
            "transfers lost there",
            lost as f64,
            "",
            format!("of {}", lost + done),
            Target::AtMost(0.0),
        ),
        share(
            format!("a lone read's wait there: over release 1's at {}", grouped(old.accounts)),
            lone.median_seconds,
            old_lone.median_seconds,
            1.0,
        ),
        memory("archive's", archive_mb, full.clone(), 1000.0),
        memory("validator's", validator_mb, full, 300.0),
        memory(
            "genesis's",
            run.founding.peak_mb,
            format!("{:.0} processor-seconds to make and load", run.founding.seconds),
            1000.0,
        ),
    ])
}
