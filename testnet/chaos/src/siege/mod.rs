//! One flood after another, each aimed at every node that it can reach, while an honest wallet pays.

mod archive;
pub(crate) mod forge;
mod mempool;
mod peer;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use tamandua_client::{Admission, Client, ClientError, Fault};
use tamandua_ledger::Height;
use tamandua_protocol::Refusal;
use tamandua_testnet::Options;

use self::forge::Forge;
use crate::cluster::{Cluster, RECOVERY};
use crate::traffic::ACCOUNTS;
use crate::wait::{self, Running, say};
use crate::{Args, audit};

const PACE_PERCENT: f64 = 90.0;
const POLL: Duration = Duration::from_millis(100);
/// No flood signs with it.
const HONEST: u64 = 0;

/// One connection's next offer.
type Gun = Box<dyn FnMut() -> Result<()> + Send>;
type Flood = fn(&Cluster, &Args) -> Result<Vec<Gun>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fees {
    /// Blocks must keep their pace, and a payment must land within 5.
    Unpaid,
    /// A payment must land within 8 blocks, or its wallet be told "busy".
    Paid,
}

const FLOODS: [(&str, Fees, Flood); 9] = [
    ("long unfunded bundles, by RPC", Fees::Unpaid, mempool::long_unfunded),
    ("short unfunded bundles, by RPC", Fees::Unpaid, mempool::short_unfunded),
    ("unfunded bundles, from a peer", Fees::Unpaid, mempool::from_a_peer),
    ("forged transactions, to the archive", Fees::Unpaid, archive::forgeries),
    ("holding the archive's pool", Fees::Unpaid, archive::holding),
    ("searches in the past", Fees::Unpaid, archive::searches),
    ("paid votes", Fees::Paid, mempool::votes),
    ("paid gets", Fees::Paid, mempool::gets),
    ("paid bundles of one", Fees::Paid, mempool::lone_transfers),
];

/// How an honest payment fared.
struct Payment {
    /// From the newest block when it left, to the one that had it.
    blocks: u64,
    was_told_busy: bool,
}

struct Report {
    blocks_per_second: f64,
    offers: u64,
    payments: Vec<Payment>,
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut options = Options::default();
    (options.archives, options.accounts) = (Some(1), Some(ACCOUNTS));
    let mut cluster = Cluster::new(args, "floods", &options, |_| ())?;
    cluster.launch()?;
    let quiet = endure(&mut cluster, Vec::new(), args.flood_duration)?.blocks_per_second;
    say(format!("with no flood, {quiet:.2} blocks a second"));

    let mut missed = Vec::new();
    for (name, fees, flood) in FLOODS.into_iter().filter(|(name, ..)| name.contains(&args.flood)) {
        let report = flood(&cluster, args).and_then(|guns| endure(&mut cluster, guns, args.flood_duration));
        let Report { blocks_per_second, offers, payments } =
            report.with_context(|| format!("during {name}"))?;
        let (pace, told) =
            (100.0 * blocks_per_second / quiet, payments.iter().filter(|one| one.was_told_busy).count());
        let judged = payments.iter().filter(|one| fees == Fees::Unpaid || !one.was_told_busy);
        let (slowest, count) = (judged.map(|one| one.blocks).max().unwrap_or(0), payments.len());
        say(format!(
            "{name}: {offers} offers; {pace:.0}% of the pace; {count} payments, {told} told busy, within {slowest} blocks"
        ));
        let holds = match fees {
            Fees::Unpaid => pace >= PACE_PERCENT && slowest <= 5,
            Fees::Paid => slowest <= 8,
        };
        missed.extend((!holds || offers == 0).then_some(name));
        // What it left in the mempools must not count against the next.
        (0..3).try_for_each(|_| cluster.wait_until_in_step())?;
    }
    audit::check_app_hashes(&mut cluster)?;
    ensure!(missed.is_empty(), "these floods held the chain up: {}", missed.join("; "));
    Ok(())
}

/// Fires `guns` for `duration`, and then until the payment that is on its way has landed.
fn endure(cluster: &mut Cluster, guns: Vec<Gun>, duration: Duration) -> Result<Report> {
    let (firing, paying) = (Running::default(), Running::default());
    let (offers, payments) = (Arc::<AtomicU64>::default(), Arc::<Mutex<Vec<Payment>>>::default());
    let fire = |mut gun: Gun| {
        let offers = offers.clone();
        firing.repeat(move || gun().map(|()| _ = offers.fetch_add(1, Ordering::Relaxed)))
    };
    let guns = Vec::from_iter(guns.into_iter().map(fire));
    let (mut forge, book) = (Forge::new(cluster)?, payments.clone());
    let payer = paying.repeat(move || pay(&mut forge).map(|payment| book.lock().push(payment)));

    let mut clock = cluster.client(cluster.archives());
    wait::during(duration / 10, || cluster.check())?;
    let first = moment(&mut clock)?;
    wait::during(duration, || cluster.check())?;
    let last = moment(&mut clock)?;
    drop(paying);
    payer.finish("the last payment", RECOVERY)?;
    drop(firing);
    guns.into_iter().try_for_each(|gun| gun.finish("the flood to end", RECOVERY))?;
    Ok(Report {
        blocks_per_second: (last.0 - first.0) as f64 * 1000.0 / (last.1 - first.1).max(1) as f64,
        offers: offers.load(Ordering::Relaxed),
        payments: std::mem::take(&mut payments.lock()),
    })
}

/// The newest header's height and time.
fn moment(client: &mut Client) -> Result<(u64, u64)> {
    let head = client.head()?;
    Ok((head.header().height(), head.header().time_ms()))
}

/// Pays as a wallet does: it offers the payment, and again after a block time if it was refused, or else after five.
fn pay(forge: &mut Forge) -> Result<Payment> {
    forge.look()?;
    let (payment, sent_at) = ([forge.transfer(HONEST)?], Height(forge.head.header().height()));
    let (mut due, mut was_told_busy, block_time) =
        (Instant::now(), false, forge.client.chain().params.block_time());
    loop {
        if Instant::now() >= due {
            let is_busy = match forge.client.submit(&payment) {
                Ok(answers) if answers == [Admission::Accepted] => false,
                Err(ClientError::Refused(all))
                    if all.iter().all(|one| one.fault == Fault::Refused(Refusal::Busy)) =>
                {
                    true
                }
                other => anyhow::bail!("an honest payment was answered with {other:?}"),
            };
            was_told_busy |= is_busy && forge.head.height() <= sent_at.plus(8);
            due = Instant::now() + block_time * if is_busy { 1 } else { 5 };
        }
        std::thread::sleep(POLL);
        forge.look()?;
        if let Some(landed) = forge.client.receipt(&forge.head, payment[0].id())? {
            return Ok(Payment { blocks: landed.height.0.saturating_sub(sent_at.0), was_told_busy });
        }
        ensure!(forge.head.height() <= payment[0].body().last, "an honest payment expired");
    }
}
