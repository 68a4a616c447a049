//! Verified balances of random accounts.

use std::thread;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;
use tamandua_client::{Client, Head};
use tamandua_ledger::Address;

use super::usage::{Meter, NodeCost};
use crate::{Testnet, TestnetError, account_key, random_u64};

/// What a load of reads achieved.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReadReport {
    /// Balances that were proved.
    pub done: usize,
    /// Reads that gave none.
    pub failed: usize,
    /// Proved balances, over the whole time.
    pub per_second: f64,
    /// The median time from asking to the verified balance.
    pub p50_ms: u64,
    /// The 99th percentile of that time.
    pub p99_ms: u64,
    /// What a read cost each node.
    pub nodes: Vec<NodeCost>,
}

/// Has each of `readers` wallets read one balance after another at its newest height, for `duration`.
pub fn read(testnet: &Testnet, duration: Duration, readers: usize) -> Result<ReadReport, TestnetError> {
    super::check(testnet, duration)?;
    let mut wallets = Vec::new();
    while wallets.len() < readers {
        for mut client in testnet.clients()?.into_iter().take(readers - wallets.len()) {
            wallets.push((client.head()?, client));
        }
    }
    let (meter, start, accounts) = (Meter::start(testnet)?, Instant::now(), testnet.manifest.accounts);
    let reads: Vec<_> = thread::scope(|scope| {
        let spawn =
            |(head, client)| scope.spawn(move || read_until(client, head, accounts, start + duration));
        let threads: Vec<_> = wallets.into_iter().map(spawn).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("a reader does not panic")).collect()
    });
    let latencies_ms: Vec<_> = reads.iter().flatten().copied().collect();
    let done = latencies_ms.len();
    let ([p50_ms, p99_ms], per_second) =
        (super::percentiles(latencies_ms), super::per_second(done, start.elapsed()));
    Ok(ReadReport { done, failed: reads.len() - done, per_second, p50_ms, p99_ms, nodes: meter.finish(done) })
}

/// The milliseconds of each read that succeeded.
fn read_until(mut client: Client, mut head: Head, accounts: u64, end: Instant) -> Vec<Option<u32>> {
    let (block_time, mut rng) = (client.chain().params.block_time(), ChaCha8Rng::seed_from_u64(random_u64()));
    let (mut reads, mut refreshed) = (Vec::new(), Instant::now());
    while Instant::now() < end {
        if refreshed.elapsed() > block_time {
            (head, refreshed) = (client.head().unwrap_or(head), Instant::now());
        }
        let (address, asked) =
            (Address(account_key(rng.random_range(0..accounts)).public_key()), Instant::now());
        let balance = client.get_balance(&head, head.height(), &address);
        reads.push(balance.is_ok().then(|| asked.elapsed().as_millis() as u32));
        if balance.is_err() {
            thread::sleep(block_time.min(end.saturating_duration_since(Instant::now())));
        }
    }
    reads
}
