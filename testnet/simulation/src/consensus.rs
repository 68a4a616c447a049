//! What stands in for CometBFT. It decides one block a round, and lets each node execute it in its own time.
//!
//! Agreement itself is taken as given: any validator that has every block is a quorum.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use tamandua_ledger::modules::validators::{Action::Vote, Proposal};
use tamandua_ledger::{BlockRecord, Genesis, Height, Upgrade, limits::MAX_BLOCK_BYTES};
use tamandua_primitives::codec;
use tamandua_protocol::{Query, Refusal};
use tamandua_replica::engine::{Block, Engine, Sequencer};
use tendermint_abci::Application;
use tendermint_proto::google::protobuf::Timestamp;
use tendermint_proto::v0_38::abci::{response_process_proposal::ProposalStatus, *};

use crate::cast::{self, GENESIS_MS, NOTARIES};
use crate::node::Process;
use crate::plan::{BLOCK_MS, Fault};
use crate::world::{Event, World};

/// An archive gathers transactions for most of a block time, so that it makes few bundles.
const GATHERING_MS: u64 = 700;

/// Tells the sequencer what the first validator made of a block, so that it signs the right header.
#[derive(Clone)]
struct Notary(Arc<Mutex<ResponseFinalizeBlock>>);

impl Application for Notary {
    fn init_chain(&self, _: RequestInitChain) -> ResponseInitChain {
        ResponseInitChain { app_hash: self.0.lock().app_hash.clone(), ..Default::default() }
    }

    fn finalize_block(&self, _: RequestFinalizeBlock) -> ResponseFinalizeBlock {
        self.0.lock().clone()
    }
}

/// The decided blocks.
pub(crate) struct Chain {
    notary: Notary,
    headers: Arc<Sequencer>,
    blocks: Vec<Arc<Block>>,
}

impl Chain {
    pub(crate) fn new(genesis: &Genesis) -> Self {
        let app_hash = genesis.app_hash().0.to_vec().into();
        let notary = Notary(Arc::new(Mutex::new(ResponseFinalizeBlock { app_hash, ..Default::default() })));
        let signers = vec![(cast::key(NOTARIES.start).clone(), cast::first_validator().power)];
        let headers = Sequencer::new(&genesis.chain().id, GENESIS_MS, signers, [notary.clone()]);
        let headers = headers.expect("the genesis is sound");
        NOTARIES.for_each(|who| headers.add_key(cast::key(who).clone()));
        Self { notary, headers: Arc::new(headers), blocks: Vec::new() }
    }

    pub(crate) fn height(&self) -> Height {
        Height(self.blocks.len() as u64)
    }

    pub(crate) fn headers(&self) -> Arc<Sequencer> {
        self.headers.clone()
    }

    fn block(&self, height: Height) -> Option<Arc<Block>> {
        self.blocks.get(height.0.checked_sub(1)? as usize).cloned()
    }
}

fn finalize(process: &Process, height: Height, time_ms: u64, items: &[Vec<u8>]) -> ResponseFinalizeBlock {
    process.replica.finalize_block(RequestFinalizeBlock {
        txs: items.iter().cloned().map(Into::into).collect(),
        height: height.0 as i64,
        time: Some(Timestamp {
            seconds: (time_ms / 1000) as i64,
            nanos: (time_ms % 1000) as i32 * 1_000_000,
        }),
        ..Default::default()
    })
}

impl World {
    pub(crate) fn round(&mut self) -> Result<()> {
        self.schedule(BLOCK_MS, Event::Round);
        let victim = self.dice.place(self.nodes.len());
        if self.process(victim).is_some() && self.strikes(Fault::Kill, 20) {
            self.kill(victim);
        }
        self.archives().into_iter().for_each(|archive| self.damage_scalars(archive));
        let voters: Vec<_> = self.validators().into_iter().filter(|&node| self.is_current(node)).collect();
        if let Some(proposer) = self.dice.pick(&voters) {
            self.propose(proposer, &voters)?;
        }
        for node in 0..self.nodes.len() {
            if !self.is_current(node) {
                self.send(Event::CatchUp(node));
            }
        }
        self.crowd_sends();
        Ok(())
    }

    fn propose(&mut self, proposer: usize, voters: &[usize]) -> Result<()> {
        let process = self.process(proposer).expect("a voter is up");
        let honest = process.replica.prepare_proposal(RequestPrepareProposal {
            txs: process.waiting().into_iter().map(Into::into).collect(),
            max_tx_bytes: MAX_BLOCK_BYTES as i64,
            ..Default::default()
        });
        let mut items: Vec<Vec<u8>> = honest.txs.into_iter().map(Vec::from).collect();
        ensure!(items.iter().all(|item| self.oracle.is_valid(item)), "an honest proposal has a bad item");
        self.tamper(&mut items);
        if let Some(height) = self.plan.upgrade.filter(|_| self.chain.height() == Height(0)) {
            let proposal = Proposal::Upgrade(Some(Upgrade { version: 2, height }));
            let vote =
                self.sign(cast::CROWD.start, Height(1), vec![Vote { set_version: 0, proposal }.into()]);
            items.insert(0, self.whole(Height(0), vec![vote]));
        }

        let is_valid = items.iter().all(|item| self.oracle.is_valid(item));
        for &voter in voters {
            let txs = items.iter().cloned().map(Into::into).collect();
            let replica = &self.process(voter).expect("a voter is up").replica;
            let vote =
                replica.process_proposal(RequestProcessProposal { txs, ..Default::default() }).status();
            let (name, kind) = (&self.nodes[voter].name, if is_valid { "valid" } else { "bad" });
            ensure!(
                (vote == ProposalStatus::Accept) == is_valid,
                "{name} said {vote:?} to a {kind} proposal"
            );
        }
        if !is_valid {
            // No honest majority would decide it, but a node that replays a block must survive any bytes.
            let is_forced = self.dice.chance(70);
            self.note(if is_forced { "block: bad, but forced" } else { "block: bad, and rejected" }, "");
            if !is_forced {
                return Ok(());
            }
        }
        let (height, time_ms) = (self.chain.height().next(), GENESIS_MS + self.now_ms);
        *self.chain.notary.0.lock() = finalize(&process, height, time_ms, &items);
        self.check_not_halted(proposer, &process)?;
        let block = Arc::new(self.chain.headers.force_block(time_ms, items)?);
        self.note("block: decided", format!("{height} with {} items: {}", block.items.len(), block.app_hash));
        self.oracle.workloads.check_header(&self.chain.headers.light_block(None)?)?;
        self.chain.blocks.push(block.clone());
        self.commit(proposer, &process, &block)
    }

    pub(crate) fn catch_up(&mut self, node: usize) -> Result<()> {
        while let Some(process) = self.process(node)
            && let Some(block) = self.chain.block(process.height().next())
        {
            let response = finalize(&process, Height(block.height), block.time_ms, &block.items);
            self.check_not_halted(node, &process)?;
            let (name, height) = (&self.nodes[node].name, block.height);
            ensure!(
                response.app_hash[..] == block.app_hash.0,
                "{name} has another app hash after block {height}"
            );
            let codes = |results: &[ExecTxResult]| Vec::from_iter(results.iter().map(|result| result.code));
            ensure!(
                codes(&response.tx_results) == codes(&block.results),
                "{name} has other results in block {height}"
            );
            self.commit(node, &process, &block)?;
        }
        Ok(())
    }

    fn commit(&mut self, node: usize, process: &Process, block: &Block) -> Result<()> {
        process.replica.commit();
        if process.disk.crash().is_some() {
            let name = &self.nodes[node].name;
            ensure!(process.replica.halt().reason().is_some(), "{name} answered a commit whose write failed");
            self.crash(node, &process.disk);
            return Ok(());
        }
        self.check_not_halted(node, process)?;
        self.nodes[node].acknowledged = Height(block.height);
        self.check_tip(node, process)?;
        process.recheck(&block.items);
        if self.is_current(node) {
            self.flood(node);
            if self.nodes[node].is_archive {
                self.schedule(GATHERING_MS, Event::Bundle(node));
            }
        }
        Ok(())
    }

    fn check_not_halted(&self, node: usize, process: &Process) -> Result<()> {
        let reason = process.replica.halt().reason();
        ensure!(reason.is_none(), "{} halted: {}", self.nodes[node].name, reason.unwrap_or_default());
        Ok(())
    }

    /// Checks a node's stored state against the chain. The first to store a block shows it to the oracle.
    pub(crate) fn check_tip(&mut self, node: usize, process: &Process) -> Result<()> {
        let (height, name) = (process.height(), &self.nodes[node].name);
        let block = self.chain.block(height);
        let app_hash = block.as_ref().map_or(self.genesis.app_hash(), |block| block.app_hash);
        ensure!(
            process.replica.tip().app_hash == app_hash,
            "{name} stored another app hash at height {height}"
        );
        let Some(block) = block.filter(|_| height > self.oracle.height()) else { return Ok(()) };

        let query = codec::encode(&(self.genesis.chain().hash, Query::Record { height, offset: 0 }));
        let reply = process.replica.answer(&query);
        let (_, record) = codec::decode::<Result<(u32, Vec<u8>), Refusal>>(&reply, reply.len())??;
        let record: BlockRecord = codec::decode(&record, record.len())?;
        let (trace, now_ms) = (&mut self.trace, self.now_ms);
        let followed =
            self.oracle.follow(&block, &record, &mut |what, detail| trace.note(now_ms, what, detail));
        followed.with_context(|| format!("in block {height}"))
    }
}
