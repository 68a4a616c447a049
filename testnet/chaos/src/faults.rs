//! One fault after another, under load. Payments must go on through each that leaves a quorum, and after all.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustix::process::Signal;
use tamandua_testnet::Options;

use crate::cluster::{Cluster, NodeFile, RECOVERY};
use crate::flood::{Flood, Flooded};
use crate::hosts::Disk;
use crate::traffic::{ACCOUNTS, Traffic};
use crate::wait::{self, Running, say};
use crate::{Args, audit};

const VALIDATORS: usize = 4;
const NODES: usize = VALIDATORS + 2;
/// Short, so that the window turns over many times, and outages outlast it.
const TAU: u64 = 20;
const FAULT_TIME: Duration = Duration::from_secs(10);
/// A node that is this many blocks behind is not following the chain.
const STUCK_BLOCKS: u64 = 8;

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill(usize),
    KillEveryNode,
    /// Its own process stands still, while its CometBFT runs.
    Pause(usize),
    PauseEngine(usize),
    /// One of the cluster's small disks.
    FullDisk(usize),
    /// A validator and an archive are cut off. Wallets still reach that archive.
    Minority(usize, usize),
    /// Neither side has a quorum.
    Halves,
    Flood(usize),
}

/// Every kind once, in any order.
fn deal(rng: &mut ChaCha8Rng) -> Vec<Fault> {
    let validators = [(); 4].map(|()| rng.random_range(0..VALIDATORS));
    let archives = [(); 3].map(|()| rng.random_range(VALIDATORS..NODES));
    let mut faults = vec![
        Fault::Kill(validators[0]),
        Fault::Kill(archives[0]),
        Fault::KillEveryNode,
        Fault::Pause(archives[1]),
        Fault::PauseEngine(validators[1]),
        Fault::FullDisk(0),
        Fault::FullDisk(1),
        Fault::Minority(validators[2], archives[2]),
        Fault::Halves,
        Fault::Flood(validators[3]),
    ];
    faults.shuffle(rng);
    faults
}

/// RocksDB reserves room for its log ahead of need, as much as a write buffer. A small one soon meets a full disk.
fn configure(file: &mut NodeFile) {
    file.node.store_cache_mb = 4;
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut options = Options::default();
    (options.validators, options.archives) = (Some(VALIDATORS), Some(NODES - VALIDATORS));
    (options.accounts, options.tau) = (Some(ACCOUNTS), Some(TAU));
    let mut cluster = Cluster::new(args, "faults", &options, configure)?;
    // On the first, CometBFT is the one to run out of room. The second holds only an archive's store.
    let folders =
        [(0, cluster.nodes[0].home.path().to_owned()), (NODES - 1, cluster.nodes[NODES - 1].home.store())];
    for (node, folder) in folders {
        cluster.disks.push((node, Disk::mount(&folder)?));
    }
    cluster.launch()?;

    let traffic = Traffic::start(&cluster, args.seed);
    let mut chaos = Chaos { cluster, traffic, flooded: Arc::default() };
    let (start, mut rng, mut struck) = (Instant::now(), ChaCha8Rng::seed_from_u64(args.seed), 0);
    // However short the run, every kind strikes once.
    let first = deal(&mut rng);
    let later =
        std::iter::repeat_with(|| deal(&mut rng)).flatten().take_while(|_| start.elapsed() < args.duration);
    for fault in first.into_iter().chain(later) {
        say(format!("height {}: {fault:?}", chaos.cluster.watch.highest()));
        chaos.strike(fault).with_context(|| format!("during {fault:?}"))?;
        chaos.recover().with_context(|| format!("after {fault:?}"))?;
        struck += 1;
    }
    let Chaos { mut cluster, traffic, flooded } = chaos;
    let height = cluster.watch.highest();
    say(format!("{struck} faults in {} s, up to height {height}", start.elapsed().as_secs()));
    audit::run(&mut cluster, traffic.finish()?, &flooded.lock())?;
    ensure!(height > args.min_height, "the chain did not get past height {}", args.min_height);
    Ok(())
}

struct Chaos {
    cluster: Cluster,
    traffic: Traffic,
    flooded: Arc<Mutex<Flooded>>,
}

impl Chaos {
    fn strike(&mut self, fault: Fault) -> Result<()> {
        match fault {
            Fault::Kill(node) => self.cluster.kill(node).and_then(|()| self.endure()),
            Fault::KillEveryNode => (0..NODES).try_for_each(|node| self.cluster.kill(node)),
            Fault::Pause(node) => self.pause(node, false),
            Fault::PauseEngine(node) => self.pause(node, true),
            Fault::FullDisk(disk) => self.fill(disk),
            Fault::Minority(validator, archive) => {
                self.cluster.hosts.partition(&[validator, archive])?;
                self.endure()?;
                self.wait_until_stuck(validator)?;
                self.cluster.hosts.heal()
            }
            Fault::Halves => {
                self.cluster.hosts.partition(&[0, 1, VALIDATORS])?;
                // The votes for a block may be out already.
                wait::during(FAULT_TIME / 2, || self.cluster.check())?;
                let height = self.cluster.watch.highest();
                wait::during(FAULT_TIME, || self.cluster.check())?;
                ensure!(self.cluster.watch.highest() == height, "a block was made without a quorum");
                self.cluster.hosts.heal()
            }
            Fault::Flood(validator) => {
                let (running, mut flood) =
                    (Running::default(), Flood::new(&self.cluster, validator, self.flooded.clone()));
                let worker = running.repeat(move || flood.wave());
                self.endure()?;
                drop(running);
                worker.finish("the flood to end", RECOVERY)
            }
        }
    }

    /// Holds a fault for a while, and then until a new payment has got through it.
    fn endure(&mut self) -> Result<()> {
        wait::during(FAULT_TIME, || self.cluster.check())?;
        self.wait_for_payment()
    }

    fn wait_for_payment(&mut self) -> Result<()> {
        let now = Instant::now();
        wait::until("a new payment to be committed", RECOVERY, || {
            self.cluster.check().map(|()| self.traffic.has_paid_since(now))
        })
    }

    fn is_stuck(&self, node: usize) -> bool {
        self.cluster.watch.height(node) + STUCK_BLOCKS <= self.cluster.watch.highest()
    }

    /// A fault that its victim does not feel would prove nothing.
    fn wait_until_stuck(&self, node: usize) -> Result<()> {
        wait::until("the victim to fall behind", RECOVERY, || Ok(self.is_stuck(node)))
    }

    fn pause(&mut self, node: usize, is_engine: bool) -> Result<()> {
        self.cluster.signal(node, is_engine, Signal::STOP)?;
        self.endure()?;
        self.wait_until_stuck(node)?;
        self.cluster.signal(node, is_engine, Signal::CONT)
    }

    /// Keeps a disk full until its node ends, as it must for systemd to start it again. Then frees it.
    fn fill(&mut self, disk: usize) -> Result<()> {
        let node = self.cluster.disks[disk].0;
        wait::until("the node to end on its full disk", RECOVERY, || {
            self.cluster.disks[disk].1.fill().map(|()| self.cluster.has_ended(node))
        })?;
        self.cluster.kill(node)?;
        self.wait_for_payment()?;
        self.cluster.disks[disk].1.free()
    }

    fn recover(&mut self) -> Result<()> {
        let start = Instant::now();
        self.cluster.start()?;
        self.cluster.wait_until_in_step()?;
        self.wait_for_payment()?;
        say(format!("  healed in {} s", start.elapsed().as_secs()));
        Ok(())
    }
}
