//! §4.1: a thousand users with a Poisson number of devices under one key each, shared out among clients that look
//! keys up and rotate them.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};
use std::{fmt, iter, thread};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use tamandua_client::Client;
use tamandua_client::modules::log::Log;
use tamandua_ledger::modules::log::{self, Action, Appended, Device, Seat, Step};
use tamandua_ledger::modules::{Label, read_record};
use tamandua_ledger::{Height, Transaction, TxId};
use tamandua_primitives::Hash;
use tamandua_protocol::Admission;

use super::{BLOCK_TIME, land, signer};
use crate::error::{Error, ensure, node};

const USERS: usize = 1000;
const OPERATIONS: usize = 1000;
/// A client takes this many operations at a time, and its look-ups among them share their proofs.
const BATCH: usize = 250;
const WRITES_IN_A_BURST: f64 = 0.8;
/// The unconfirmed rotations of all clients: within the owner's share of an archive's pool.
const MAX_OPEN: usize = 1600;
const GIVE_UP: Duration = Duration::from_secs(600);

#[derive(Clone, Copy)]
pub(super) struct Case {
    pub(super) clients: usize,
    pub(super) writes: f64,
    pub(super) is_bursty: bool,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bursts = if self.is_bursty { " and bursts" } else { "" };
        write!(f, "{:.0}% writes{bursts}, {} clients", self.writes * 100.0, self.clients)
    }
}

pub(super) struct Report {
    pub(super) leaves_per_second: f64,
    /// From sending a rotation to its verified receipt: the median, and the 99th percentile.
    pub(super) latency_ms: [u128; 2],
}

struct User {
    seats: Vec<Seat>,
    key: Hash,
}

pub(super) struct Users {
    log: Label,
    users: Vec<User>,
    rng: ChaCha8Rng,
}

/// At least one.
fn poisson(rng: &mut ChaCha8Rng, mean: usize) -> usize {
    let products = iter::successors(Some(rng.random::<f64>()), |product| Some(product * rng.random::<f64>()));
    products.take_while(|&product| product > (-(mean as f64)).exp()).count().max(1)
}

impl Users {
    /// Makes a log, and binds every user's devices in it.
    pub(super) fn bind(client: &mut Client, mean_devices: usize) -> Result<Self, Error> {
        let (log, mut rng): (Label, _) =
            (format!("devices-{mean_devices}").parse().map_err(node)?, ChaCha8Rng::seed_from_u64(1));
        land(client, [Action { log: log.clone(), step: Step::Create { writers: Vec::new() } }])?;
        let mut user = |user| {
            let device =
                |device| Device::new(&format!("user{user}"), &format!("device{device}")).map_err(node);
            Ok((
                Hash(rng.random()),
                (0..poisson(&mut rng, mean_devices)).map(device).collect::<Result<Vec<_>, _>>()?,
            ))
        };
        let planned = (0..USERS).map(&mut user).collect::<Result<Vec<_>, Error>>()?;
        let bind = |(key, devices): &(Hash, Vec<Device>)| Step::Bind {
            ring: log::key_id(&key.0),
            key: key.0.into(),
            devices: devices.clone(),
        };
        land(client, planned.iter().map(|user| Action { log: log.clone(), step: bind(user) }))?;

        let keys: Vec<_> = planned
            .iter()
            .flat_map(|(_, devices)| devices)
            .map(|device| log::seat_key(&log, device))
            .collect();
        let values = client.head().and_then(|head| client.values(&head, &keys)).map_err(node)?;
        let mut seats = values.iter().flatten().filter_map(read_record);
        let users = planned
            .iter()
            .map(|(key, devices)| User { seats: seats.by_ref().take(devices.len()).collect(), key: *key });
        Ok(Self { users: users.collect(), log, rng })
    }

    pub(super) fn run(&mut self, case: Case, clients: Vec<Client>) -> Result<Report, Error> {
        let (start, shares) = (Instant::now(), self.users.chunks_mut(USERS / case.clients));
        let landed = thread::scope(|scope| {
            let spawn = |(client, users)| {
                let rng = ChaCha8Rng::from_seed(self.rng.random());
                let worker = Worker { client, log: &self.log, users, case, rng, has_written: false };
                scope.spawn(move || worker.run(start))
            };
            let threads: Vec<_> = clients.into_iter().zip(shares).map(spawn).collect();
            threads
                .into_iter()
                .map(|thread| thread.join().expect("a client does not panic"))
                .collect::<Result<Vec<_>, _>>()
        })?;
        let (seconds, mut landed) = (start.elapsed().as_secs_f64(), landed.concat());
        landed.sort_unstable();
        Ok(Report {
            leaves_per_second: landed.iter().map(|(_, leaves)| leaves).sum::<u64>() as f64 / seconds,
            latency_ms: [50, 99].map(|percent| landed[landed.len() * percent / 100].0.as_millis()),
        })
    }
}

struct Worker<'a> {
    client: Client,
    log: &'a Label,
    users: &'a mut [User],
    case: Case,
    rng: ChaCha8Rng,
    has_written: bool,
}

impl Worker<'_> {
    /// Gives each rotation's latency and leaves. Like the paper's clients, it does not wait for one write before
    /// the next. What an archive is too busy for is tried again.
    fn run(mut self, start: Instant) -> Result<Vec<(Duration, u64)>, Error> {
        let (mut left, mut reads, mut writes) = (OPERATIONS, Vec::new(), VecDeque::new());
        let (mut unsent, mut open, mut landed) =
            (Vec::<Transaction>::new(), HashMap::<TxId, Instant>::new(), Vec::new());
        let mut confirmed = Height(0);
        while left > 0 || !(reads.is_empty() && writes.is_empty() && open.is_empty()) {
            ensure(start.elapsed() < GIVE_UP, "the log's workload did not end")?;
            if left > 0 && reads.is_empty() && writes.is_empty() {
                (reads, writes) = self.draw(BATCH);
                left -= BATCH;
            }
            let room = writes.len().min(MAX_OPEN / self.case.clients - open.len());
            if let Some(Ok(sign)) = (room > 0 && unsent.is_empty()).then(|| signer(&mut self.client)) {
                unsent = writes.drain(..room).map(|action| sign(action, 0)).collect::<Result<_, _>>()?;
                open.extend(unsent.iter().map(|transaction| (transaction.id(), Instant::now())));
            }
            if self.client.submit(&unsent).is_ok_and(|answers| !answers.contains(&Admission::Busy)) {
                unsent.clear();
            }
            let Ok(head) = self.client.head() else { continue };
            if reads.is_empty() {
                thread::sleep(BLOCK_TIME * self.case.clients as u32 / 40);
            } else if Log::new(&mut self.client, head, self.log.clone()).current(&reads).is_ok() {
                reads.clear();
            }
            if head.height() > confirmed {
                confirmed = head.height();
                for found in
                    self.client.receipts(&head, &Vec::from_iter(open.keys().copied())).unwrap_or_default()
                {
                    let at = Appended::of(&found.receipt, 0).ok_or(Error::Wrong("a rotation failed"))?;
                    landed.extend(
                        open.remove(&found.receipt.id).map(|sent| (sent.elapsed(), at.size - at.first_index)),
                    );
                }
            }
        }
        Ok(landed)
    }

    fn draw(&mut self, count: usize) -> (Vec<Seat>, VecDeque<Action>) {
        let (mut reads, mut writes) = (Vec::new(), VecDeque::new());
        for _ in 0..count {
            let user = &mut self.users[self.rng.random_range(0..self.users.len())];
            let is_in_burst = self.case.is_bursty && self.has_written;
            self.has_written =
                self.rng.random_bool(if is_in_burst { WRITES_IN_A_BURST } else { self.case.writes });
            if self.has_written {
                let old = log::key_id(&std::mem::replace(&mut user.key, Hash(self.rng.random())).0);
                let devices = user.seats.iter().map(|seat| seat.device.clone()).collect();
                let step = Step::Rotate { ring: user.seats[0].ring, old, key: user.key.0.into(), devices };
                writes.push_back(Action { log: self.log.clone(), step });
            } else {
                reads.push(user.seats[self.rng.random_range(0..user.seats.len())].clone());
            }
        }
        (reads, writes)
    }
}
