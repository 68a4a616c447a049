//! Messages between nodes, and between wallets and archives.

use anyhow::{Context, Result};
use tamandua_client::protocol::Transport;
use tamandua_ledger::{Action, Transaction};
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::Request;
use tamandua_replica::engine::Engine;

use crate::cast;
use crate::plan::{BLOCK_MS, Fault, Phase};
use crate::stage::Actor;
use crate::world::{Event, World};

/// The longest that a message is under way.
const MAX_DELAY_MS: u64 = 2 * BLOCK_MS;

impl World {
    /// After how long each copy of a message arrives.
    fn delays_ms(&mut self) -> Vec<u64> {
        if self.strikes(Fault::Loss, 12) {
            return Vec::new();
        }
        let longest_ms = if self.strikes(Fault::Delay, 12) { MAX_DELAY_MS } else { 30 };
        let mut delays_ms = vec![self.dice.within(1..=longest_ms)];
        if self.strikes(Fault::Duplication, 15) {
            delays_ms.push(self.dice.within(1..=MAX_DELAY_MS));
        }
        delays_ms
    }

    pub(crate) fn send(&mut self, event: Event) {
        self.delays_ms().into_iter().for_each(|delay_ms| self.schedule(delay_ms, event.clone()));
    }

    /// As in CometBFT, a peer that refuses an item says nothing, and is not offered it again.
    pub(crate) fn gossip(&mut self, node: usize, item: &[u8]) {
        self.trace.absorb(item);
        if let Some(Err(refusal)) = self.process(node).map(|process| process.receive(item)) {
            self.note("item: refused by a peer", format!("{}: {refusal}", self.nodes[node].name));
        }
    }

    /// Offers an item to one node from outside.
    pub(crate) fn inject(&mut self, node: usize, item: Vec<u8>) {
        if let Some(process) = self.process(node) {
            let what =
                if process.submit(item).is_ok() { "item: hostile, taken" } else { "item: hostile, refused" };
            self.note(what, self.nodes[node].name.clone());
            self.pass_on(node);
        }
    }

    fn pass_on(&mut self, node: usize) {
        for item in self.process(node).map(|process| process.take_unsent()).unwrap_or_default() {
            let peers = (0..self.nodes.len()).filter(|&peer| peer != node);
            peers.for_each(|peer| self.send(Event::Gossip(peer, item.clone())));
        }
    }

    pub(crate) fn bundle(&mut self, node: usize) -> Result<()> {
        let Some(process) = self.process(node) else { return Ok(()) };
        self.spoil(node);
        let archive = process.archive.as_ref().expect("only archives bundle");
        if archive.bundle(&*process).with_context(|| format!("{} cannot bundle", self.nodes[node].name))? {
            self.note("item: bundled", self.nodes[node].name.clone());
        }
        self.pass_on(node);
        Ok(())
    }

    pub(crate) fn encode(&self, request: Request) -> Vec<u8> {
        codec::encode(&(self.genesis.chain().hash, request))
    }

    /// Gives transactions to an archive at once.
    pub(crate) fn submit(&mut self, node: usize, transactions: Vec<Transaction>) {
        self.process(node).map(|process| process.call(&self.encode(Request::Submit { transactions })));
    }

    /// An archive's reply, unless it is down or silent.
    pub(crate) fn serve(&mut self, node: usize, request: &[u8]) -> Option<Vec<u8>> {
        if let Request::Submit { transactions } = decode(request) {
            self.overhear(&transactions);
        }
        if self.strikes(Fault::SilentArchive, 4) {
            self.nodes[node].silent_until_ms = self.now_ms + self.dice.within(1..=4 * BLOCK_MS);
        }
        let process = self.process(node).filter(|_| self.now_ms >= self.nodes[node].silent_until_ms)?;
        process.call(request).ok().inspect(|reply| self.trace.absorb(reply))
    }

    /// In some rounds of the storm, several of the crowd send at once. In most, they also act for the seed's guests.
    pub(crate) fn crowd_sends(&mut self) {
        if self.phase() != Phase::Storm {
            return;
        }
        let count = if self.dice.chance(55) { self.dice.within(2..=5) } else { 0 };
        let mut transactions: Vec<_> = (0..count).map(|_| self.crowd_signs()).collect();
        for (who, actions) in self.oracle.guests_actions(&mut self.dice) {
            transactions.push(self.sign_for_crowd(who, actions));
        }
        if !transactions.is_empty() {
            let archive = self.dice.pick(&self.archives()).expect("there is an archive");
            let request = self.encode(Request::Submit { transactions });
            self.send(Event::Request(archive, request));
        }
    }

    pub(crate) fn crowd_signs(&mut self) -> Transaction {
        let who = cast::one_of_crowd(&mut self.dice);
        let actions = self.oracle.actions(&mut self.dice, who);
        self.sign_for_crowd(who, actions)
    }

    /// Its range mostly starts with the next block, so that it can land at its very first height.
    fn sign_for_crowd(&mut self, who: usize, actions: Vec<Action>) -> Transaction {
        let first = self.chain.height().plus(self.dice.one_of([0, 1, 1, 1, 2]));
        self.sign(who, first, actions)
    }
}

pub(crate) fn decode(request: &[u8]) -> Request {
    codec::decode::<(Hash, Request)>(request, request.len()).expect("every request here is well formed").1
}

/// A wallet's way to an archive.
pub(crate) struct Link {
    pub(crate) actor: Actor,
    pub(crate) node: usize,
    /// Whether a liar stands in front of that archive.
    pub(crate) is_liar: bool,
}

impl Link {
    pub(crate) const LIAR: &str = "liar";

    /// Waits for the first copy of a message, and gives the delays of the others.
    fn travel(&self) -> Option<Vec<u64>> {
        let delays_ms = self.actor.world().delays_ms();
        let (first_ms, others) = delays_ms.split_first()?;
        self.actor.wait(*first_ms);
        Some(others.to_vec())
    }

    fn exchange(&self, request: &[u8]) -> Option<Vec<u8>> {
        let copies = self.travel()?;
        let mut world = self.actor.world();
        copies.into_iter().for_each(|ms| world.schedule(ms, Event::Request(self.node, request.to_vec())));
        let reply =
            if self.is_liar { world.lie(self.node, request) } else { world.serve(self.node, request) };
        drop(world);
        self.travel().and(reply)
    }
}

impl Transport for Link {
    fn name(&self) -> String {
        if self.is_liar { Self::LIAR.into() } else { self.actor.world().nodes[self.node].name.clone() }
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        self.actor.may_crash();
        let reply = self.exchange(request);
        if reply.is_none() {
            self.actor.wait(BLOCK_MS / 2);
        }
        self.actor.may_crash();
        reply.ok_or_else(|| "it timed out".into())
    }
}
