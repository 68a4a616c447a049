//! Rows that take a whole testnet, on all cores.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, thread, time::Duration};

use tamandua_node::{ConfigFile, Home};
use tamandua_testnet::{Options, Supervisor, Testnet, load};

use super::bench::Bench;
use super::row::{Row, Target};
use super::{kvstore, memory};
use crate::error::{Error, ensure, node};

const LOAD_TIME: Duration = Duration::from_secs(30);
/// Less than the scalars of either dictionary that it is tried on.
const SMALL_CACHE_MB: usize = 4;
const SLOW_RATE: u32 = 100;

pub(super) fn binary() -> Result<PathBuf, Error> {
    Ok(env::current_exe()?.with_file_name("tamandua"))
}

/// Runs `measure` on a new testnet with one archive, whose settings `configure` may change.
pub(super) fn on_testnet<T>(
    mut options: Options,
    configure: impl Fn(&mut tamandua_archive::Config),
    measure: impl FnOnce(&Testnet) -> Result<T, Error>,
) -> Result<T, Error> {
    let (home, stop) = (tempfile::tempdir()?, AtomicBool::new(false));
    options.archives = Some(1);
    let testnet = Testnet::prepare(home.path(), &options).map_err(node)?;
    let archive = Home::new(testnet.dir().join("archive0"));
    let mut file = ConfigFile::read(&archive).map_err(node)?;
    file.archive.iter_mut().for_each(configure);
    file.write(&archive).map_err(node)?;

    let supervisor = Supervisor::start(home.path(), &binary()?).map_err(node)?;
    thread::scope(|scope| {
        scope.spawn(|| supervisor.run(&stop));
        let result = testnet.wait_until_ready(&stop).map_err(node).and_then(|()| measure(&testnet));
        stop.store(true, Ordering::Relaxed);
        result
    })
}

pub(super) fn archive_memory(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let peak_mb = |accounts: usize| {
        let mut options = Options::default();
        (options.validators, options.accounts) = (Some(1), Some(accounts as u64));
        on_testnet(
            options,
            |archive| archive.cache_mb = SMALL_CACHE_MB,
            |testnet| {
                let report = load::run(testnet, LOAD_TIME / 2, Some(SLOW_RATE)).map_err(node)?;
                ensure(report.lost == 0, "the archive lost transfers")?;
                let pid = testnet.status().map_err(node)?.nodes.last().and_then(|archive| archive.pid);
                Ok(memory::peak_bytes_of(pid.ok_or(Error::Wrong("the archive ended"))?)? as f64 / 1e6)
            },
        )
    };
    let (small, large) = (peak_mb(bench.keys / 4)?, peak_mb(bench.keys)?);
    let name = format!("four times the keys, with a cache of {SMALL_CACHE_MB} MB: growth in archive memory");
    Ok(vec![Row::ratio(
        name,
        large / small,
        format!("{large:.0} MB against {small:.0} MB"),
        Target::AtMost(1.25),
    )])
}

pub(super) fn against_kvstore(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    (bench.progress)("loading CometBFT's kvstore");
    let theirs = kvstore::per_second(&binary()?, LOAD_TIME)?;
    (bench.progress)("loading a testnet");
    let (full, half, block_time) = on_testnet(
        Options::default(),
        |_| (),
        |testnet| {
            let full = load::run(testnet, LOAD_TIME, None).map_err(node)?;
            let half =
                load::run(testnet, LOAD_TIME, Some((full.per_second / 2.0).ceil() as u32)).map_err(node)?;
            Ok((full, half, testnet.chain().params.block_time()))
        },
    )?;
    let rates = format!("{:.0} a second against {theirs:.0}", full.per_second);
    Ok(vec![
        Row::ratio(
            "end to end, signed transfers: rate over kvstore's",
            full.per_second / theirs,
            rates,
            super::arithmetic::target(0.4, 0.3),
        ),
        Row {
            name: "end to end: transfers lost".into(),
            figure: (full.lost + half.lost) as f64,
            unit: "",
            detail: format!("of {}", full.sent + half.sent),
            target: Target::AtMost(0.0),
        },
        Row {
            name: "at half that load: median time from sending to the verified receipt".into(),
            figure: half.p50_ms as f64 / block_time.as_millis() as f64,
            unit: " block times",
            detail: format!("{} ms; 99th percentile {} ms", half.p50_ms, half.p99_ms),
            target: Target::AtMost(3.0),
        },
    ])
}
