//! Tagged and asset transfers beside plain ones, and the feed that a shop reads.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use tamandua_ledger::Address;
use tamandua_testnet::load::{self, Kind};
use tamandua_testnet::{Options, Testnet, test_key};

use super::bench::Bench;
use super::network::{binary, on_testnet};
use super::program::figures_of;
use super::row::{Row, Target};
use crate::error::{Error, ensure, node};
use crate::timing::timed;

const TURNS: usize = 3;
const TURN: Duration = Duration::from_secs(15);
const FOLLOWED_RATE: u32 = 500;
const POLL: Duration = Duration::from_millis(10);

pub(super) fn rows(bench: &Bench<'_>) -> Result<Vec<Row>, Error> {
    let mut options = Options::default();
    options.validators = Some(1);
    on_testnet(
        options,
        |_| (),
        |testnet| {
            (bench.progress)("giving every account an asset");
            let mut rows = rates(testnet, Kind::Asset(load::issue(testnet).map_err(node)?))?;
            rows.extend([feed(testnet)?, follower(testnet)?]);
            Ok(rows)
        },
    )
}

fn send(testnet: &Testnet, kind: Kind, rate: Option<u32>) -> Result<load::Report, Error> {
    let report = load::run_of(kind, testnet, TURN, rate).map_err(node)?;
    ensure(report.lost == 0, "transfers were lost").map(|()| report)
}

fn rates(testnet: &Testnet, asset: Kind) -> Result<Vec<Row>, Error> {
    let mut means = [0.0; 3];
    for (place, kind) in [Kind::Plain, Kind::Tagged, asset].into_iter().enumerate().cycle().take(3 * TURNS) {
        means[place] += send(testnet, kind, None)?.per_second / TURNS as f64;
    }
    let [plain, tagged, asset] = means;
    let row = |(name, rate): (&str, f64)| {
        let detail = format!("{rate:.0} a second against {plain:.0}");
        Row::ratio(format!("{name}: rate over plain ones"), rate / plain, detail, Target::AtLeast(0.8))
    };
    Ok([("transfers with a tag and a reference", tagged), ("transfers of an asset", asset)].map(row).into())
}

/// The real command, on one thread, for what comes to `shop` from now on.
fn payments_command(testnet: &Testnet, shop: Address) -> Result<Command, Error> {
    let height = testnet.clients().map_err(node)?[0].head().map_err(node)?.height();
    let mut command = Command::new(binary()?);
    command.args(["tether", &std::process::id().to_string()]).arg(binary()?);
    command.args(["wallet", "payments", &shop.to_string(), "--after", &height.to_string(), "--json"]);
    command.env("TAMANDUA_HOME", testnet.dir().join("..")).env("RAYON_NUM_THREADS", "1");
    Ok(command)
}

fn feed(testnet: &Testnet) -> Result<Row, Error> {
    let shop = Address(test_key("shop").public_key());
    let (mut command, sent) =
        (payments_command(testnet, shop)?, send(testnet, Kind::To(shop), None)?.committed);
    let (page, seconds) = timed(|| figures_of::<Value>(&mut command));
    let page = page?;
    let count = page["payments"].as_array().map_or(0, Vec::len);
    ensure(page["complete"] == true && (count == sent || page["more"] == true), "the feed lacks payments")?;
    let name = "the feed, on one thread: payments fetched, verified and printed";
    Ok(Row::amount(name, count as f64 / seconds, " a second", format!("of {count}"), Target::AtLeast(5000.0)))
}

/// When an archive first showed the header that vouches for each height.
fn watch_headers(testnet: &Testnet, is_over: &AtomicBool) -> Result<BTreeMap<u64, Instant>, Error> {
    let (mut client, mut seen) = (testnet.clients().map_err(node)?.remove(0), BTreeMap::new());
    while !is_over.load(Ordering::Relaxed) {
        let asked = Instant::now();
        seen.entry(client.head().map_err(node)?.height().0).or_insert(asked);
        thread::sleep(POLL);
    }
    Ok(seen)
}

fn follower(testnet: &Testnet) -> Result<Row, Error> {
    let (shop, is_over) = (Address(test_key("followed").public_key()), AtomicBool::new(false));
    let mut child = payments_command(testnet, shop)?.arg("--follow").stdout(Stdio::piped()).spawn()?;
    let lines =
        BufReader::new(child.stdout.take().ok_or(Error::Wrong("the follower has no output"))?).lines();
    let block_time = testnet.chain().params.block_time();
    let (sent, headers, arrivals) = thread::scope(|scope| {
        let headers = scope.spawn(|| watch_headers(testnet, &is_over));
        let arrivals =
            scope.spawn(|| Vec::from_iter(lines.map_while(Result::ok).map(|line| (line, Instant::now()))));
        let sent = send(testnet, Kind::To(shop), Some(FOLLOWED_RATE));
        thread::sleep(3 * block_time);
        is_over.store(true, Ordering::Relaxed);
        child.kill().and_then(|()| child.wait()).ok();
        (sent, headers.join().expect("it does not panic"), arrivals.join().expect("it does not panic"))
    });
    let headers = headers?;
    let wait = |(line, arrived): &(String, Instant)| {
        let height = serde_json::from_str::<Value>(line).ok()?["height"].as_u64()?;
        Some(arrived.saturating_duration_since(*headers.range(height..).next()?.1))
    };
    let mut waits = Vec::from_iter(arrivals.iter().filter_map(wait));
    ensure(waits.len() == sent?.committed && !waits.is_empty(), "the follower missed payments")?;
    waits.sort();
    let (median, longest) = (waits[waits.len() / 2], waits[waits.len() - 1]);
    let detail = format!("{} ms; median {} ms, of {}", longest.as_millis(), median.as_millis(), waits.len());
    let name = "a follower: longest time from a header to its payment";
    Ok(Row::amount(name, longest.div_duration_f64(block_time), " block times", detail, Target::AtMost(1.0)))
}
