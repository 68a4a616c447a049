//! Signed transfers between random funded accounts, each followed to its verified receipt.

use std::collections::HashMap;
use std::thread;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use tamandua_client::{Client, Head};
use tamandua_ledger::{Address, Outcome, Transaction, TxId};
use tamandua_protocol::MAX_BATCH;

use super::Kind;
use super::usage::{Meter, NodeCost};
use crate::{Testnet, TestnetError, account_key, accounts, random_u64};

/// The most transfers that are unconfirmed at once. Without a rate, this is what paces the load.
const MAX_OPEN: usize = 20_000;
const TICKS_PER_BLOCK: u32 = 20;
/// After this many block times with no receipt, a transfer is offered again.
const RESEND_BLOCKS: u32 = 15;
/// After this long with no receipt at all, the rest are given up.
const GIVE_UP: Duration = Duration::from_secs(60);

/// What a load achieved.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Transfers that were signed and offered.
    pub sent: usize,
    /// Those with a verified receipt of success.
    pub committed: usize,
    /// The others: failed, expired or given up.
    pub lost: usize,
    /// Committed transfers, over the time from the first send to the last receipt.
    pub per_second: f64,
    /// The median time from sending to the verified receipt.
    pub p50_ms: u64,
    /// The 99th percentile of that time.
    pub p99_ms: u64,
    /// What a transfer cost each node.
    pub nodes: Vec<NodeCost>,
}

/// Sends for `duration`, at `rate` a second or as fast as transfers are confirmed, then waits for the rest.
pub fn run(testnet: &Testnet, duration: Duration, rate: Option<u32>) -> Result<Report, TestnetError> {
    run_of(Kind::Plain, testnet, duration, rate)
}

/// [`run`] with any kind of transfer.
pub fn run_of(
    kind: Kind,
    testnet: &Testnet,
    duration: Duration,
    rate: Option<u32>,
) -> Result<Report, TestnetError> {
    super::check(testnet, duration)?;
    let mut clients = testnet.clients()?;
    let heads: Vec<_> = clients.iter_mut().map(Client::head).collect::<Result<_, _>>()?;
    let (workers, meter, start) = (clients.len(), Meter::start(testnet)?, Instant::now());
    let plan = Plan {
        kind,
        accounts: testnet.manifest.accounts,
        start,
        duration,
        rate: rate.map(|rate| f64::from(rate) / workers as f64),
        max_open: MAX_OPEN / workers,
    };
    let tallies: Vec<Tally> = thread::scope(|scope| {
        let workers = clients.into_iter().map(|client| Worker::new(&plan, client));
        let threads: Vec<_> =
            workers.zip(heads).map(|(worker, head)| scope.spawn(move || worker.run(head))).collect();
        threads.into_iter().map(|thread| thread.join().expect("a worker does not panic")).collect()
    });

    let latencies_ms: Vec<_> = tallies.iter().flat_map(|tally| &tally.latencies_ms).copied().collect();
    let (sent, committed) = (tallies.iter().map(|tally| tally.sent).sum(), latencies_ms.len());
    let elapsed = tallies.iter().map(|tally| tally.last_receipt).fold(duration, Duration::max);
    let ([p50_ms, p99_ms], per_second) =
        (super::percentiles(latencies_ms), super::per_second(committed, elapsed));
    Ok(Report {
        sent,
        committed,
        lost: sent - committed,
        per_second,
        p50_ms,
        p99_ms,
        nodes: meter.finish(committed),
    })
}

/// One worker's share.
struct Plan {
    kind: Kind,
    accounts: u64,
    start: Instant,
    duration: Duration,
    rate: Option<f64>,
    max_open: usize,
}

#[derive(Default)]
struct Tally {
    sent: usize,
    latencies_ms: Vec<u32>,
    /// Since the start.
    last_receipt: Duration,
}

struct Open {
    transaction: Transaction,
    sent: Instant,
    offered: Instant,
}

/// Sends through one archive.
struct Worker<'a> {
    plan: &'a Plan,
    client: Client,
    rng: ChaCha8Rng,
    open: HashMap<TxId, Open>,
    tally: Tally,
}

impl<'a> Worker<'a> {
    fn new(plan: &'a Plan, client: Client) -> Self {
        Self {
            plan,
            client,
            rng: ChaCha8Rng::seed_from_u64(random_u64()),
            open: HashMap::new(),
            tally: Tally::default(),
        }
    }

    /// An archive's errors only cost time: what is open is offered again, or counted as lost.
    fn run(mut self, mut head: Head) -> Tally {
        let block_time = self.client.chain().params.block_time();
        loop {
            let elapsed = self.plan.start.elapsed();
            if elapsed < self.plan.duration {
                self.send(&head, elapsed);
            } else if self.open.is_empty()
                || elapsed > self.tally.last_receipt.max(self.plan.duration) + GIVE_UP
            {
                return self.tally;
            }
            if let Some(newer) = self.client.head().ok().filter(|newer| newer.height() > head.height()) {
                head = newer;
                self.confirm(&head);
                self.resend(block_time * RESEND_BLOCKS);
            }
            thread::sleep(block_time / TICKS_PER_BLOCK);
        }
    }

    fn send(&mut self, head: &Head, elapsed: Duration) {
        let owed = self.plan.rate.map_or(MAX_BATCH, |rate| {
            ((rate * elapsed.as_secs_f64()) as usize).saturating_sub(self.tally.sent)
        });
        let payees: Vec<_> =
            (0..owed.min(self.plan.max_open - self.open.len())).map(|_| self.draw()).collect();
        let batch: Vec<_> = accounts::addresses(&payees).map(|payee| self.transfer(head, payee)).collect();
        let now = Instant::now();
        self.tally.sent += batch.len();
        self.open.extend(
            batch.iter().map(|tx| (tx.id(), Open { transaction: tx.clone(), sent: now, offered: now })),
        );
        self.client.submit(&batch).ok();
    }

    fn draw(&mut self) -> u64 {
        self.rng.random_range(0..self.plan.accounts)
    }

    fn transfer(&mut self, head: &Head, to: Address) -> Transaction {
        let (payer, action) =
            (&account_key(self.draw()), self.plan.kind.order(to, self.rng.random()).action());
        let body = self.client.body(head, Address(payer.public_key()), vec![action], self.rng.random());
        body.sign(self.client.chain(), payer).expect("one transfer is within every limit")
    }

    fn confirm(&mut self, head: &Head) {
        let ids: Vec<_> = self.open.keys().copied().collect();
        let Ok(receipts) = self.client.receipts(head, &ids) else { return };
        for landed in receipts {
            if let (Some(open), Outcome::Applied { .. }) =
                (self.open.remove(&landed.receipt.id), landed.receipt.outcome)
            {
                self.tally.latencies_ms.push(open.sent.elapsed().as_millis() as u32);
                self.tally.last_receipt = self.plan.start.elapsed();
            }
        }
        self.open.retain(|_, open| open.transaction.body().last > head.height());
    }

    fn resend(&mut self, after: Duration) {
        let overdue = self.open.values_mut().filter(|open| open.offered.elapsed() > after).map(|open| {
            open.offered = Instant::now();
            open.transaction.clone()
        });
        self.client.submit(&overdue.collect::<Vec<_>>()).ok();
    }
}
