//! Ten times the transfers that a network can commit, offered whatever it answers.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{mem, thread};

use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tamandua_client::protocol::{Remote, Transport};
use tamandua_client::{Client, Head};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Action, Address, Amount, Transaction};
use tamandua_primitives::{SigningKey, codec};
use tamandua_protocol::{Admission, MAX_BATCH, Refusal, Reply, Request, Response};
use tamandua_testnet::{Options, account_key, load};

use crate::cluster::{Cluster, NodeFile, RECOVERY};
use crate::traffic::ACCOUNTS;
use crate::wait::{self, Running, say};
use crate::{Args, audit};

const CALIBRATION: Duration = Duration::from_secs(30);
const OVERLOAD: f64 = 10.0;
/// Senders aim above the overload, so that a slow spell does not take them below it.
const AIM: f64 = 1.3 * OVERLOAD;
const SENDERS: usize = 8;
const PAUSE: Duration = Duration::from_millis(250);
const LONGEST_BLOCK: Duration = Duration::from_secs(60);
/// How far the mean of the last quarter may be above that of the one before. Peaks follow when Go collects garbage.
const GROWTH_PERCENT: u64 = 3;
/// To accept the excess and let it expire would be no clear refusal.
const LANDED_PERCENT: u64 = 95;
/// For how many blocks a refused transfer is offered again before it is signed anew.
const RETRY_BLOCKS: u64 = 10;

/// Memory grows until the window and the caches are full.
fn configure(file: &mut NodeFile) {
    file.archive.iter_mut().for_each(|archive| archive.cache_mb = 32);
}

#[derive(Clone, Copy, Default)]
struct Tally {
    accepted: u64,
    busy: u64,
}

impl Tally {
    fn offered(&self) -> u64 {
        self.accepted + self.busy
    }
}

/// How much to offer. It follows what the network commits, should that be more than it showed before.
#[derive(Clone, Copy)]
struct Pace {
    start: Instant,
    capacity: f64,
    /// The supply at the start, and what each transfer burns of it.
    supply: Amount,
    fee: Amount,
}

impl Pace {
    fn committed(&self, head: &Head) -> u64 {
        self.supply.0.saturating_sub(head.summary().supply.0) / self.fee.0
    }

    fn due(&self, head: &Head) -> u64 {
        (AIM * (self.capacity * self.start.elapsed().as_secs_f64()).max(self.committed(head) as f64)) as u64
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut options = Options::default();
    (options.archives, options.accounts) = (Some(1), Some(ACCOUNTS));
    let mut cluster = Cluster::new(args, "overload", &options, configure)?;
    cluster.launch()?;
    let capacity = load::run(&cluster.testnet, CALIBRATION, None)?.per_second;
    say(format!("with no overload, it commits {capacity:.0} transfers a second"));
    ensure!(capacity >= 1.0, "the network commits nothing");

    let (keys, tally) =
        (Arc::new(Vec::from_iter((0..ACCOUNTS).map(account_key))), Arc::<Mutex<Tally>>::default());
    let (mut client, running) = (cluster.client(cluster.archives()), Running::default());
    let (before, start) = (client.head()?, Instant::now());
    let fee = client.body(&before, Address(keys[0].public_key()), vec![transfer(&keys[1])], [0; 16]).fee;
    let pace = Pace { start, capacity, supply: before.summary().supply, fee };
    let senders = Vec::from_iter((0..SENDERS).map(|number| {
        let mut sender = Sender {
            client: cluster.client(cluster.archives()),
            archive: Remote::new(cluster.archives().remove(0)),
            rng: ChaCha8Rng::seed_from_u64(number as u64),
            keys: keys.clone(),
            refused: Vec::new(),
            pace,
            tally: tally.clone(),
        };
        running.repeat(move || sender.offer())
    }));
    let longest = watch_blocks(&mut cluster, args.overload_duration)?;
    let (after, elapsed, offered) = (client.head()?, start.elapsed(), tally.lock().offered());
    drop(running);
    senders.into_iter().try_for_each(|sender| sender.finish("the senders to end", RECOVERY))?;

    let rate = |count: u64| count as f64 / elapsed.as_secs_f64();
    let committed = rate(pace.committed(&after));
    let (offered, blocks) = (rate(offered), after.height().0 - before.height().0);
    say(format!("offered {offered:.0} a second, and committed {committed:.0}"));
    say(format!("{blocks} blocks in {} s, at most {} s apart", elapsed.as_secs(), longest.as_secs()));
    let Tally { accepted, busy } = *tally.lock();
    let landed = drain(&mut cluster, &mut client, pace, accepted)?;
    say(format!("{busy} offers were told \"busy\"; {accepted} were accepted, and {landed} of those landed"));
    check_memory(&cluster, start, elapsed)?;
    ensure!(100 * landed >= LANDED_PERCENT * accepted, "the excess was accepted, and left to expire");
    ensure!(
        offered >= OVERLOAD * capacity.max(committed),
        "the senders did not reach ten times the capacity"
    );
    ensure!(committed >= capacity / 4.0, "the overload took over three quarters of the capacity");
    audit::check_app_hashes(&mut cluster)
}

/// Waits until all that was accepted has landed or expired, and gives how many landed.
fn drain(cluster: &mut Cluster, client: &mut Client, pace: Pace, accepted: u64) -> Result<u64> {
    let (end, mut landed) = (client.head()?.height().plus(client.chain().params.tau()), 0);
    wait::until("the pool to drain", 2 * RECOVERY, || {
        let head = client.head()?;
        landed = pace.committed(&head);
        cluster.check().map(|()| landed >= accepted || head.height() >= end)
    })?;
    Ok(landed)
}

/// Lets `duration` pass, and gives the longest time without a new block.
fn watch_blocks(cluster: &mut Cluster, duration: Duration) -> Result<Duration> {
    let (mut height, mut moved, mut longest) = (0, Instant::now(), Duration::ZERO);
    wait::during(duration, || {
        longest = longest.max(moved.elapsed());
        ensure!(longest < LONGEST_BLOCK, "there was no block for {} s", longest.as_secs());
        if mem::replace(&mut height, cluster.watch.highest()) < height {
            moved = Instant::now();
        }
        cluster.check()
    })?;
    Ok(longest)
}

fn check_memory(cluster: &Cluster, start: Instant, elapsed: Duration) -> Result<()> {
    let mut growing = Vec::new();
    for node in cluster.watch.seen() {
        let quarters = [0, 1, 2, 3].map(|quarter| {
            let times = start + elapsed * quarter / 4..start + elapsed * (quarter + 1) / 4;
            Vec::from_iter(node.memory.iter().filter(|(at, _)| times.contains(at)).map(|(_, mb)| *mb))
        });
        let peaks = quarters.each_ref().map(|samples| samples.iter().max().copied().unwrap_or(0));
        let means @ [.., before, last] =
            quarters.map(|samples| samples.iter().sum::<u64>() / samples.len().max(1) as u64);
        say(format!("{}: {means:?} MB in each quarter, and at most {peaks:?}", node.name));
        growing.extend((before == 0 || 100 * last > (100 + GROWTH_PERCENT) * before).then_some(node.name));
    }
    ensure!(growing.is_empty(), "the memory of {} did not level off", growing.join(", "));
    Ok(())
}

fn transfer(to: &SigningKey) -> Action {
    bank::Action::Transfer { to: Address(to.public_key()), amount: Amount(1) }.into()
}

/// Offers a full request whenever one is due. Like a wallet, it offers again what there was no room for.
struct Sender {
    client: Client,
    archive: Remote,
    rng: ChaCha8Rng,
    keys: Arc<Vec<SigningKey>>,
    refused: Vec<Transaction>,
    pace: Pace,
    tally: Arc<Mutex<Tally>>,
}

impl Sender {
    fn offer(&mut self) -> Result<()> {
        let head = self.client.head()?;
        if self.tally.lock().offered() >= self.pace.due(&head) {
            thread::sleep(PAUSE);
            return Ok(());
        }
        let mut transactions = mem::take(&mut self.refused);
        transactions.retain(|transaction| transaction.body().first.plus(RETRY_BLOCKS) >= head.height());
        while transactions.len() < MAX_BATCH {
            transactions.push(self.sign(&head)?);
        }
        let request = (self.client.chain().hash, Request::Submit { transactions: transactions.clone() });
        let reply = self.archive.call(&codec::encode(&request)).map_err(anyhow::Error::msg)?;
        let answers = match codec::decode::<Reply>(&reply, reply.len())? {
            Ok(Response::Submitted(answers)) => answers,
            Err(Refusal::Busy) => vec![Admission::Busy; MAX_BATCH],
            other => bail!("the excess was not refused clearly: {other:?}"),
        };
        let mut tally = self.tally.lock();
        for (transaction, answer) in transactions.into_iter().zip(answers) {
            match answer {
                Admission::Accepted => tally.accepted += 1,
                Admission::Busy => {
                    tally.busy += 1;
                    self.refused.push(transaction);
                }
                other => bail!("the excess was not refused clearly: {other:?}"),
            }
        }
        Ok(())
    }

    fn sign(&mut self, head: &Head) -> Result<Transaction> {
        let [payer, payee] =
            rand::seq::index::sample_array(&mut self.rng, self.keys.len()).expect("there are two");
        let (payer, actions) = (&self.keys[payer], vec![transfer(&self.keys[payee])]);
        let body = self.client.body(head, Address(payer.public_key()), actions, self.rng.random());
        Ok(body.sign(self.client.chain(), payer)?)
    }
}
