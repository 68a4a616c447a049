//! An archive that lies. It has an honest one behind it, so its lies are made of true proofs.

use tamandua_ledger::modules::bank;
use tamandua_ledger::{Height, Transaction, TxId};
use tamandua_primitives::codec;
use tamandua_protocol::{Admission, Reply, Request, Response};

use crate::cast::{self, ATTACKER};
use crate::network::decode;
use crate::plan::{BLOCK_MS, Fault};
use crate::world::{Event, World};

fn encode(response: Response) -> Option<Vec<u8>> {
    Some(codec::encode(&Reply::Ok(response)))
}

impl World {
    /// The reply of the liar in front of `node`. It keeps its worst lies for when they matter.
    pub(crate) fn lie(&mut self, node: usize, bytes: &[u8]) -> Option<Vec<u8>> {
        let request = decode(bytes);
        let percent = match request {
            Request::Head | Request::Header { .. } | Request::Summary { .. } => 5,
            Request::Value { .. } | Request::SharedValue { .. } => 30,
            _ => 75,
        };
        if !self.strikes(Fault::LyingArchive, percent) {
            let reply = self.serve(node, bytes)?;
            self.adversary.replies.push(reply.clone());
            return Some(reply);
        }
        match request {
            Request::Submit { transactions } => self.withhold(node, transactions),
            Request::Receipts { .. } if self.dice.chance(90) => encode(Response::Receipts(Vec::new())),
            Request::Fate { head, id, first, last } => self.deny(node, head, id, (first, last)),
            Request::Value { head, height, key } | Request::SharedValue { head, height, key }
                if self.dice.chance(70) =>
            {
                let other_key = bank::account_key(&cast::address(ATTACKER));
                let (height, key) = self.dice.one_of([(height.minus(1), key), (height, other_key)]);
                let requests = [
                    Request::Value { head, height, key: key.clone() },
                    Request::SharedValue { head, height, key },
                ];
                let request = self.dice.one_of(requests);
                self.serve(node, &self.encode(request))
            }
            _ if self.dice.chance(50) => self.dice.pick(&self.adversary.replies),
            _ => {
                let mut reply = self.serve(node, bytes)?;
                let place = self.dice.place(reply.len());
                reply[place] ^= 1 << self.dice.within(0..=7);
                Some(reply)
            }
        }
    }

    /// Accepts transactions, and passes them on for the last block of their range, or never.
    fn withhold(&mut self, node: usize, transactions: Vec<Transaction>) -> Option<Vec<u8>> {
        self.overhear(&transactions);
        let blocks_left = transactions.first()?.body().last.0.saturating_sub(self.chain.height().0);
        let accepted = encode(Response::Submitted(vec![Admission::Accepted; transactions.len()]));
        if self.dice.chance(60) {
            let delay_ms =
                (blocks_left.saturating_sub(1) * BLOCK_MS + 100).saturating_sub(self.now_ms % BLOCK_MS);
            self.schedule(delay_ms, Event::Request(node, self.encode(Request::Submit { transactions })));
        }
        accepted
    }

    /// Claims that `id` expired, with the proofs for an id just beside it. They hold for every block but the
    /// one that it landed in, which is kept, left out, or replaced.
    fn deny(
        &mut self,
        node: usize,
        head: Height,
        id: TxId,
        (first, last): (Height, Height),
    ) -> Option<Vec<u8>> {
        let mut beside = id;
        beside.0.0[31] ^= 1;
        let reply = self.serve(node, &self.encode(Request::Fate { head, id: beside, first, last }))?;
        let Ok(Ok(Response::Absent(mut blocks))) = codec::decode::<Reply>(&reply, reply.len()) else {
            return Some(reply);
        };
        let landed =
            self.oracle.executed.get(&id).and_then(|executed| executed.height.0.checked_sub(first.0));
        if let Some(place) = landed.map(|place| place as usize).filter(|&place| place < blocks.len()) {
            self.note("liar: denied a transaction that landed", id);
            match self.dice.within(1..=3) {
                1 => {}
                2 => drop(blocks.remove(place)),
                _ => blocks[place] = blocks[(place + 1) % blocks.len()].clone(),
            }
        }
        encode(Response::Absent(blocks))
    }
}
