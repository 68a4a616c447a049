//! Three floods at once: deletions, transactions with no funds, and many bundles backed by one fee.

use std::{ops::Range, sync::Arc, thread, time::Duration};

use anyhow::{Result, bail};
use parking_lot::Mutex;
use tamandua_client::protocol::{Remote, Transport};
use tamandua_client::{Client, Head};
use tamandua_cometbft::rpc::{Broadcast, Rpc};
use tamandua_dictionary::{Witness, WitnessProof};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Bundle, Item, Transaction};
use tamandua_primitives::codec;
use tamandua_protocol::{Reply, Request, Response};
use tamandua_testnet::account_key;

use crate::cluster::Cluster;
use crate::traffic::{ACCOUNTS, PAYERS};

const MISER: u64 = PAYERS.end;
const DRIFTERS: Range<u64> = MISER + 1..ACCOUNTS;
/// It has no account.
const PAUPER: u64 = ACCOUNTS;
const WAVE: usize = 100;
const PAUSE: Duration = Duration::from_millis(500);

/// What all floods so far have done.
#[derive(Default)]
pub(crate) struct Flooded {
    /// The transactions that a node may have taken. Any of them may have landed.
    pub(crate) sent: Vec<Transaction>,
    pub(crate) deletions: u64,
    pub(crate) bundles: u64,
    pub(crate) refused_bundles: u64,
    salts: u128,
}

pub(crate) struct Flood {
    client: Client,
    archive: Remote,
    validator: Rpc,
    flooded: Arc<Mutex<Flooded>>,
}

impl Flood {
    pub(crate) fn new(cluster: &Cluster, validator: usize, flooded: Arc<Mutex<Flooded>>) -> Self {
        let (archives, validator) = (cluster.archives(), cluster.nodes[validator].rpc.clone());
        Self {
            archive: Remote::new(archives[0].clone()),
            client: cluster.client(archives),
            validator,
            flooded,
        }
    }

    pub(crate) fn wave(&mut self) -> Result<()> {
        let head = self.client.head()?;
        let first = DRIFTERS.start + self.flooded.lock().deletions;
        let drifters = (first..DRIFTERS.end).take(WAVE);
        let deletions =
            drifters.map(|who| self.sweep(&head, who, PAYERS.start)).collect::<Result<Vec<_>>>()?;
        self.flooded.lock().deletions += deletions.len() as u64;
        let unfunded = (0..WAVE).map(|_| self.sweep(&head, PAUPER, PAUPER)).collect::<Result<Vec<_>>>()?;
        self.client.submit(&[deletions, unfunded].concat()).ok();

        // The miser pays all that it has to itself, so each of its transactions rules out the others.
        for who in [PAUPER, MISER] {
            let witness = self.witness(&head, who)?;
            for _ in 0..WAVE {
                let bundle =
                    Bundle { transactions: vec![self.sweep(&head, who, who)?], witness: witness.clone() };
                let answer = self.validator.broadcast(&Item::Bundle(bundle).encode())?;
                let mut flooded = self.flooded.lock();
                flooded.bundles += 1;
                flooded.refused_bundles += u64::from(matches!(answer, Broadcast::Refused { .. }));
            }
        }
        thread::sleep(PAUSE);
        Ok(())
    }

    /// A transfer of everything, with a fee that lets it travel alone.
    fn sweep(&self, head: &Head, from: u64, to: u64) -> Result<Transaction> {
        let (key, to, mut flooded) =
            (account_key(from), Address(account_key(to).public_key()), self.flooded.lock());
        flooded.salts += 1;
        let actions = vec![bank::Action::TransferAll { to }.into()];
        let mut body =
            self.client.body(head, Address(key.public_key()), actions, flooded.salts.to_le_bytes());
        body.fee = head.summary().fee_price.fee(body.weight_with_single_proofs());
        let transaction = body.sign(self.client.chain(), &key)?;
        flooded.sent.push(transaction.clone());
        Ok(transaction)
    }

    /// The slot that covers an account, and the one before it if it is there.
    fn witness(&mut self, head: &Head, who: u64) -> Result<Witness> {
        let (key, height) = (bank::account_key(&Address(account_key(who).public_key())), head.height());
        let own = self.client.value(head, height, &key)?;
        if own.value.is_none() {
            return Ok(own.proof.witness);
        }
        let request = (self.client.chain().hash, Request::Predecessor { head: height, height, key });
        let reply = self.archive.call(&codec::encode(&request)).map_err(anyhow::Error::msg)?;
        let Response::Read(_, before) = codec::decode::<Reply>(&reply, reply.len())?? else {
            bail!("the archive answered another question")
        };
        let (before, own) = (before.witness, own.proof.witness);
        let (WitnessProof::Single(first), WitnessProof::Single(second)) = (before.proof(), own.proof())
        else {
            bail!("a read has no single proof")
        };
        let proof = WitnessProof::Single([&first[..], second].concat());
        Ok(Witness::new(height, [before.slots(), own.slots()].concat(), proof)?)
    }
}
