//! One run: the storm, the healing, and what must hold at the end.

use std::{fmt, sync::Arc};

use anyhow::{Context, Result, ensure};
use tamandua_archive::{Retention, backup::verify_store};
use tamandua_client::light::{LightClient, Options, Trust};
use tamandua_client::protocol::Transport;
use tamandua_client::{Client, TxStatus};
use tamandua_dictionary::Source;
use tamandua_ledger::{Height, modules::bank};
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::{Reply, Request, Response};

use crate::cast::{self, STAFF};
use crate::plan::{BLOCK_MS, Phase, Plan};
use crate::stage::{self, Actor};
use crate::trace::Counts;
use crate::wallets;
use crate::world::World;

/// How long anything may take once the faults have stopped.
const PATIENCE_BLOCKS: u64 = 30;

pub(crate) struct Outcome {
    pub(crate) seed: u64,
    pub(crate) violation: Option<String>,
    pub(crate) trace: Hash,
    pub(crate) counts: Counts,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.violation {
            Some(violation) => write!(f, "seed {} FAILED, with trace {}: {violation}", self.seed, self.trace),
            None => write!(f, "seed {} passed, with trace {}", self.seed, self.trace),
        }
    }
}

pub(crate) fn run(plan: Plan, is_printed: bool) -> Outcome {
    let (seed, scripts) = (plan.seed, [direct, wallets::treasurer, wallets::sender]);
    let (world, violation) = stage::play(World::new(plan, is_printed), &scripts);
    let (trace, mut counts) = (world.trace.hash(), world.trace.counts);
    counts.insert("node: writes".into(), world.power.lock().writes);
    Outcome { seed, violation: violation.map(|violation| format!("{violation:#}")), trace, counts }
}

fn direct(actor: &Actor) -> Result<()> {
    let plan = actor.world().plan.clone();
    // It looks just after each round, when nodes have the block and archives have yet to bundle.
    actor.wait(plan.storm_blocks * BLOCK_MS + BLOCK_MS / 10);

    actor.world().enter(Phase::Flood);
    wait_until(actor, "every node to catch up", is_in_step)?;
    if plan.faults.iter().any(|fault| fault.is_flood()) {
        wallets::probe(actor).context("during a flood")?;
    }
    actor.world().enter(Phase::Calm);
    wallets::probe(actor).context("after healing")?;

    wait_until(actor, "the wallets to finish", Actor::is_alone)?;
    wait_until(actor, "the chain to settle", |actor| is_in_step(actor) && is_settled(&actor.world()))?;
    check_batch(&actor.world())?;
    let archives = actor.world().archives();
    archives.into_iter().try_for_each(|node| {
        audit(actor, node).with_context(|| format!("in the audit of {}", actor.world().nodes[node].name))
    })
}

fn wait_until(actor: &Actor, what: &str, is_done: impl Fn(&Actor) -> bool) -> Result<()> {
    let mut blocks = 0;
    while !is_done(actor) {
        ensure!(blocks < PATIENCE_BLOCKS, "no progress: waited {blocks} block times for {what}");
        actor.wait(BLOCK_MS);
        blocks += 1;
    }
    Ok(())
}

/// Each node's app hash is checked as it commits, so nodes at one height have converged.
fn is_in_step(actor: &Actor) -> bool {
    let world = actor.world();
    world.chain.height().0 > 0 && (0..world.nodes.len()).all(|node| world.is_current(node))
}

/// Whether a header vouches for every receipt and any upgrade, the tail is whole again, and every mempool is empty.
fn is_settled(world: &World) -> bool {
    let (params, oracle) = (world.plan.params, &world.oracle);
    oracle.executed.values().all(|executed| executed.height < oracle.height())
        && oracle.upgraded_at < oracle.height()
        && oracle.summary().dictionary.wanted_refills(&params.dictionary(), params.bucket_size()).is_empty()
        && world.nodes.iter().flat_map(|node| &node.process).all(|process| process.waiting().is_empty())
}

fn check_batch(world: &World) -> Result<()> {
    let payments: Vec<_> =
        world.oracle.executed.values().flat_map(|executed| bank::payments(&executed.receipt)).collect();
    for who in STAFF {
        let times = payments.iter().filter(|(payee, _)| *payee == cast::address(who)).count();
        ensure!(times == 1, "a row of the batch was paid {times} times");
    }
    Ok(())
}

/// An archive must prove every receipt of the blocks that it keeps, and hold the slots of the present and of a past
/// height.
fn audit(actor: &Actor, node: usize) -> Result<()> {
    let mut world = actor.world();
    let (process, chain) = (world.process(node).context("it is down")?, world.genesis.chain().clone());
    let light = LightClient::new(Trust::of_genesis(&world.genesis), Options::default());
    let clock = Arc::new(stage::Stopped(cast::GENESIS_MS + world.now_ms));
    let mut client = Client::new(chain, light, vec![process.clone()], clock);
    let head = client.head()?;

    let earliest = Height(verify_store(Arc::new(world.nodes[node].store.clone()), &world.genesis)?.earliest);
    let wanted = match world.nodes[node].retention {
        Retention::All => Height(0),
        Retention::Blocks(blocks) => process.height().next().minus(blocks),
    };
    ensure!(earliest == wanted, "its history starts at {earliest}, not {wanted}");
    if earliest > Height(0) {
        world.note("archive: dropped old blocks", earliest);
    }
    let landed = client.receipts(&head, &Vec::from_iter(world.oracle.executed.keys().copied()))?;
    let kept = world.oracle.executed.values().filter(|executed| executed.height >= earliest);
    ensure!(landed.len() == kept.count(), "it lacks a receipt");
    for landed in landed {
        let transaction = &world.oracle.executed[&landed.receipt.id].transaction;
        world.oracle.check_status(transaction, &TxStatus::Landed(landed))?;
    }
    for height in [Height(world.dice.within(earliest.0..=head.height().0)), head.height()] {
        let reply = process.call(&world.encode(Request::Buckets { height, first: 0, count: 256 }));
        let reply = reply.map_err(anyhow::Error::msg)?;
        let mirror = world.oracle.mirror(height);
        let expected = Response::Buckets((0..).map_while(|bucket| mirror.refill(bucket).ok()).collect());
        ensure!(
            codec::decode::<Reply>(&reply, reply.len())?? == expected,
            "it has other slots at height {height}"
        );
    }
    world.oracle.workloads.audit(&mut client, &head, earliest)
}
