//! Making transactions and bundles, true and false.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Result, bail};
use tamandua_client::protocol::{Remote, Transport};
use tamandua_client::{Client, Head};
use tamandua_dictionary::{Key, Placed, Slot, SlotIndex, Witness};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Action, Address, Amount, Body, Bundle, Item, Protocol, Transaction};
use tamandua_primitives::codec;
use tamandua_protocol::{Reply, Request, Response};
use tamandua_testnet::account_key;

use crate::cluster::Cluster;
use crate::traffic::ACCOUNTS;

static SALTS: AtomicU64 = AtomicU64::new(0);

pub(crate) struct Forge {
    pub(crate) client: Client,
    /// What it signs and proves against, until it [looks](Self::look) again.
    pub(crate) head: Head,
    archive: Remote,
}

pub(crate) fn address(who: u64) -> Address {
    Address(account_key(who).public_key())
}

pub(crate) fn encode(transactions: Vec<Transaction>, witness: &Witness) -> Vec<u8> {
    Item::Bundle(Bundle { transactions, witness: witness.clone() }).encode()
}

impl Forge {
    pub(crate) fn new(cluster: &Cluster) -> Result<Self> {
        let mut client = cluster.client(cluster.archives());
        Ok(Self { head: client.head()?, client, archive: Remote::new(cluster.archives().remove(0)) })
    }

    pub(crate) fn look(&mut self) -> Result<()> {
        self.client.head().map(|head| self.head = head).map_err(Into::into)
    }

    pub(crate) fn body(&self, who: u64, actions: Vec<Action>) -> Body {
        let salt = u128::from(SALTS.fetch_add(1, Ordering::Relaxed)).to_le_bytes();
        self.client.body(&self.head, address(who), actions, salt)
    }

    pub(crate) fn sign(&self, who: u64, actions: Vec<Action>) -> Result<Transaction> {
        Ok(self.body(who, actions).sign(self.client.chain(), &account_key(who))?)
    }

    /// A payment to the payer itself.
    pub(crate) fn transfer(&self, who: u64) -> Result<Transaction> {
        self.sign(who, vec![bank::Action::Transfer { to: address(who), amount: Amount(1) }.into()])
    }

    pub(crate) fn ask(&self, request: Request) -> Result<Reply> {
        let reply = self.archive.call(&codec::encode(&(self.client.chain().hash, request)));
        let reply = reply.map_err(anyhow::Error::msg)?;
        Ok(codec::decode(&reply, reply.len())?)
    }

    fn read(&self, request: Request) -> Result<Witness> {
        let Response::Read(_, proof) = self.ask(request)?? else {
            bail!("the archive answered another question")
        };
        Ok(proof.witness)
    }

    /// A true witness for a transaction that deletes nothing but perhaps its payer.
    pub(crate) fn witness(&self, transaction: &Transaction) -> Result<Witness> {
        let (height, payer) = (self.head.height(), bank::account_key(&transaction.body().signer));
        let before = self.read(Request::Predecessor { head: height, height, key: payer })?;
        let named = Protocol::latest().keys(transaction);
        let keys = named
            .entries()
            .iter()
            .map(|(key, _)| key)
            .chain(before.slots().iter().map(|placed| &placed.slot.key));
        self.read(Request::Values { head: height, height, keys: keys.cloned().collect() })
    }

    /// `count` well-signed transfers by payers who have nothing, with slots that make them rich and a proof of others.
    pub(crate) fn unfunded(&self, count: u64) -> Result<Vec<u8>> {
        let transactions =
            (ACCOUNTS..ACCOUNTS + count).map(|who| self.transfer(who)).collect::<Result<Vec<_>>>()?;
        let named = Bundle::keys(&transactions);
        let keys = Vec::from_iter(
            [Key::default()].into_iter().chain(named.entries().iter().map(|(key, _)| key.clone())),
        );
        let invent = |(place, key): (usize, &Key)| {
            let slot =
                Slot { key: key.clone(), value: Amount::TAM.0.into(), next: keys.get(place + 1).cloned() };
            Placed { index: SlotIndex(2 * place as u64), slot: Arc::new(slot) }
        };
        let proof = self.witness(&self.transfer(1)?)?.proof().clone();
        let witness = Witness::new(self.head.height(), keys.iter().enumerate().map(invent).collect(), proof)?;
        let item = encode(transactions, &witness);
        // One that did not decode would cost a node nothing.
        Ok(Protocol::latest().decode(&item).map(|_| item)?)
    }
}
