//! Honest payers. Each follows every transaction until it has the proof of a receipt or of an expiry.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{ops::Range, thread};

use anyhow::{Result, ensure};
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use tamandua_client::{Client, ClientError, Head, TxStatus};
use tamandua_ledger::{Address, Transaction};

use crate::cluster::{Cluster, RECOVERY};
use crate::wait::{Running, Worker};
use crate::workloads::{self, Workload};

pub(crate) const ACCOUNTS: u64 = 20_000;
/// The accounts that honest payers sign with. The floods have the others.
pub(crate) const PAYERS: Range<u64> = 0..10_000;
const WALLETS: usize = 4;
const BATCH: usize = 50;
const PAUSE: Duration = Duration::from_millis(250);

/// Every transaction that was sent, once it is settled.
#[derive(Default)]
pub(crate) struct Book {
    pub(crate) settled: Vec<(Transaction, TxStatus)>,
    /// When the newest of those that were committed was signed.
    newest_signed: Option<Instant>,
}

pub(crate) struct Traffic {
    pub(crate) book: Arc<Mutex<Book>>,
    running: Running,
    workers: Vec<Worker>,
}

impl Traffic {
    pub(crate) fn start(cluster: &Cluster, seed: u64) -> Self {
        let (book, running) = (Arc::<Mutex<Book>>::default(), Running::default());
        let start = |number| {
            let mut archives = cluster.archives();
            let first = number % archives.len();
            archives.rotate_left(first);
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            rng.set_stream(1 + number as u64);
            let (client, book) = (cluster.client(archives), book.clone());
            let mut payer = Payer { client, rng, workloads: workloads::all(), book };
            running.repeat(move || payer.pay())
        };
        Self { workers: (0..WALLETS).map(start).collect(), book, running }
    }

    /// Whether a transaction that was signed after `moment` has been committed.
    pub(crate) fn has_paid_since(&self, moment: Instant) -> bool {
        self.book.lock().newest_signed > Some(moment)
    }

    /// Lets what was sent settle, and gives the whole book.
    pub(crate) fn finish(self) -> Result<Book> {
        drop(self.running);
        self.workers
            .into_iter()
            .try_for_each(|worker| worker.finish("every transaction to settle", RECOVERY))?;
        Ok(std::mem::take(&mut self.book.lock()))
    }
}

struct Payer {
    client: Client,
    rng: ChaCha8Rng,
    workloads: Vec<Box<dyn Workload>>,
    book: Arc<Mutex<Book>>,
}

/// Gives `None` for an error that a fault explains.
fn patiently<T>(result: Result<T, ClientError>) -> Result<Option<T>> {
    match result {
        Err(ClientError::Standstill(_) | ClientError::Unreachable(_) | ClientError::Refused(_)) => Ok(None),
        other => Ok(Some(other?)),
    }
}

impl Payer {
    fn pay(&mut self) -> Result<()> {
        thread::sleep(PAUSE);
        let Some(head) = patiently(self.client.head())? else { return Ok(()) };
        let signed = Instant::now();
        let mut open = (0..BATCH).map(|_| self.sign(&head)).collect::<Result<Vec<_>>>()?;
        while !open.is_empty() {
            let mut statuses = vec![TxStatus::Pending; open.len()];
            patiently(self.client.deliver(&open, |place, status| {
                let newest = &mut self.book.lock().newest_signed;
                *newest = (status.name() == "committed").then_some(signed).max(*newest);
                statuses[place] = status;
            }))?;
            let (pending, settled): (Vec<_>, _) =
                open.into_iter().zip(statuses).partition(|(_, status)| *status == TxStatus::Pending);
            self.book.lock().settled.extend(settled);
            open = pending.into_iter().map(|(transaction, _)| transaction).collect();
        }
        let liars = self.client.liars();
        ensure!(liars.is_empty(), "an honest archive was dropped: {liars:?}");
        Ok(())
    }

    /// Some have a range so short that whether they land is a race.
    fn sign(&mut self, head: &Head) -> Result<Transaction> {
        let workload = self.workloads.choose_weighted(&mut self.rng, |workload| workload.share())?;
        let key = workload.signer(&mut self.rng);
        let signer = Address(key.public_key());
        let actions = workload.actions(&mut self.rng, self.client.chain(), &signer);
        let mut body = self.client.body(head, signer, actions, self.rng.random());
        if self.rng.random_ratio(1, 10) {
            body.last = body.first.plus(self.rng.random_range(0..4));
        }
        Ok(body.sign(self.client.chain(), &key)?)
    }
}
