//! The nodes, the clock, and the queue of what happens next.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use tamandua_ledger::{Action, Amount, Body, Genesis, Height, Transaction};

use crate::adversary::Adversary;
use crate::cast;
use crate::consensus::Chain;
use crate::dice::Dice;
use crate::disk::{Disk, Power};
use crate::node::{Node, Process};
use crate::oracle::Oracle;
use crate::plan::{BLOCK_MS, Fault, Phase, Plan};
use crate::trace::Trace;

const CRASH_PERCENT: u64 = 7;

/// Nodes and actors go by their numbers.
#[derive(Clone)]
pub(crate) enum Event {
    /// The time for a block has come.
    Round,
    Start(usize),
    /// A node gets the blocks that it lacks.
    CatchUp(usize),
    /// An archive bundles.
    Bundle(usize),
    Gossip(usize, Vec<u8>),
    /// A request reaches an archive, and nobody waits for the reply.
    Request(usize, Vec<u8>),
    Wake(usize),
}

pub(crate) struct World {
    pub(crate) plan: Plan,
    pub(crate) genesis: Genesis,
    pub(crate) dice: Dice,
    pub(crate) trace: Trace,
    pub(crate) power: Arc<Mutex<Power>>,
    pub(crate) nodes: Vec<Node>,
    pub(crate) chain: Chain,
    pub(crate) oracle: Oracle,
    pub(crate) adversary: Adversary,
    /// Since genesis.
    pub(crate) now_ms: u64,
    phase: Phase,
    /// By time, and then in the order that they were scheduled.
    events: BTreeMap<(u64, u64), Event>,
    scheduled: u64,
}

impl World {
    pub(crate) fn new(plan: Plan, is_printed: bool) -> Self {
        let (genesis, tau) = (cast::genesis(plan.params), plan.params.tau());
        let validators = (0..plan.validators).map(|number| Node::new(false, number, tau));
        let mut world = Self {
            dice: Dice::new(plan.seed, "world"),
            trace: Trace::new(is_printed),
            power: Arc::new(Mutex::new(Power::new(&plan))),
            nodes: validators.chain((0..plan.archives).map(|number| Node::new(true, number, tau))).collect(),
            chain: Chain::new(&genesis),
            oracle: Oracle::new(&plan, &genesis),
            adversary: Adversary::default(),
            now_ms: 0,
            phase: Phase::Storm,
            events: BTreeMap::new(),
            scheduled: 0,
            plan,
            genesis,
        };
        world.enter(Phase::Storm);
        (0..world.nodes.len()).for_each(|node| world.schedule(0, Event::Start(node)));
        world.schedule(BLOCK_MS, Event::Round);
        world
    }

    pub(crate) fn phase(&self) -> Phase {
        self.phase
    }

    pub(crate) fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.power.lock().crash_percent = if self.has(Fault::CrashAtWrite) { CRASH_PERCENT } else { 0 };
        self.nodes.iter_mut().for_each(|node| node.silent_until_ms = 0);
        self.note(&format!("phase: {phase:?}"), "");
    }

    pub(crate) fn has(&self, fault: Fault) -> bool {
        self.plan.has(fault, self.phase)
    }

    /// Whether `fault` strikes now, which it does in `percent` of its chances while it is on.
    pub(crate) fn strikes(&mut self, fault: Fault, percent: u64) -> bool {
        let strikes = self.has(fault) && self.dice.chance(percent);
        if strikes {
            self.note(&format!("fault: {fault:?}"), "");
        }
        strikes
    }

    pub(crate) fn note(&mut self, what: &str, detail: impl Display) {
        self.trace.note(self.now_ms, what, detail);
    }

    pub(crate) fn schedule(&mut self, delay_ms: u64, event: Event) {
        self.events.insert((self.now_ms + delay_ms, self.scheduled), event);
        self.scheduled += 1;
    }

    /// Lets things happen until it is an actor's turn, and gives that actor.
    pub(crate) fn run(&mut self) -> Result<usize> {
        loop {
            let ((at_ms, _), event) = self.events.pop_first().expect("there is always a next round");
            self.now_ms = at_ms;
            match event {
                Event::Round => self.round()?,
                Event::Start(node) => self.start(node)?,
                Event::CatchUp(node) => self.catch_up(node)?,
                Event::Bundle(node) => self.bundle(node)?,
                Event::Gossip(node, item) => self.gossip(node, &item),
                Event::Request(node, request) => drop(self.serve(node, &request)),
                Event::Wake(actor) => return Ok(actor),
            }
        }
    }

    pub(crate) fn process(&self, node: usize) -> Option<Arc<Process>> {
        self.nodes[node].process.clone()
    }

    pub(crate) fn validators(&self) -> Vec<usize> {
        (0..self.plan.validators).collect()
    }

    pub(crate) fn archives(&self) -> Vec<usize> {
        (self.plan.validators..self.nodes.len()).collect()
    }

    /// Whether a node is up, and has every block.
    pub(crate) fn is_current(&self, node: usize) -> bool {
        self.process(node).is_some_and(|process| process.height() == self.chain.height())
    }

    fn start(&mut self, node: usize) -> Result<()> {
        let Node { name, store, acknowledged, .. } = &self.nodes[node];
        let disk = Arc::new(Disk::new(store.clone(), self.power.clone()));
        let opened = Process::open(&self.nodes[node], disk.clone(), &self.genesis, self.chain.headers());
        if disk.crash().is_some() {
            ensure!(opened.is_err(), "{name} started although a write failed");
            self.crash(node, &disk);
            return Ok(());
        }
        let process = Arc::new(opened.with_context(|| format!("{name} cannot start"))?);
        ensure!(
            process.height() >= *acknowledged,
            "{name} lost block {acknowledged}, which it had committed"
        );
        self.note("node: started", format!("{name} at height {}", process.height()));
        self.nodes[node].process = Some(process.clone());
        self.check_tip(node, &process)?;
        self.catch_up(node)?;
        // Peers send a newcomer all that they have.
        let peers: Vec<_> = (0..self.nodes.len()).filter_map(|peer| self.process(peer)).collect();
        peers.iter().flat_map(|peer| peer.waiting()).for_each(|item| self.send(Event::Gossip(node, item)));
        Ok(())
    }

    /// Takes down a node whose write has failed.
    pub(crate) fn crash(&mut self, node: usize, disk: &Disk) {
        if let Some(fault) = disk.crash() {
            self.note(&format!("fault: {:?}", Fault::CrashAtWrite), format!("{fault:?}"));
        }
        self.kill(node);
    }

    pub(crate) fn kill(&mut self, node: usize) {
        self.nodes[node].process = None;
        self.note("node: died", self.nodes[node].name.clone());
        let downtime_ms = self.dice.one_of([100, 100, 600, 2500]);
        self.schedule(downtime_ms, Event::Start(node));
    }

    /// A transaction with the least fee, for the τ blocks from `first` on.
    pub(crate) fn sign(&mut self, who: usize, first: Height, actions: Vec<Action>) -> Transaction {
        let (signer, last, salt) =
            (cast::address(who), first.plus(self.plan.params.tau() - 1), self.dice.salt());
        let mut body = Body { signer, first, last, fee: Amount::ZERO, salt, actions };
        (body.first, body.last) = body.sponsored().map_or((first, last), |(own, _)| (own.first, own.last));
        body.fee = self.oracle.price().fee(body.weight());
        body.sign(self.genesis.chain(), cast::key(who)).expect("it is within the limits")
    }
}
