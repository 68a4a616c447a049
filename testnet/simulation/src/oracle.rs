//! What the chain must be. It keeps the whole state and every receipt for ever, so it needs no window and no
//! witness to know what a block should do.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tamandua_client::TxStatus;
use tamandua_dictionary::{Key, Mirror, Source, Value};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{
    Action, Amount, BlockRecord, FeePrice, Genesis, Height, Item, Outcome, Receipt, Summary, Transaction,
    TxId,
};
use tamandua_primitives::vector::Kzg;
use tamandua_replica::engine::Block;

use crate::cast;
use crate::dice::Dice;
use crate::workloads::{State, Workloads};

/// Takes the name of an event and its detail, for the trace.
type Note<'a> = &'a mut dyn FnMut(&str, &str);

pub(crate) struct Executed {
    pub(crate) transaction: Transaction,
    pub(crate) height: Height,
    pub(crate) receipt: Receipt,
}

pub(crate) struct Oracle {
    tau: u64,
    bucket_size: usize,
    summary: Summary,
    /// The dictionary at every height, with commitments that it computed itself.
    mirrors: Vec<Mirror<Kzg>>,
    /// The genesis supply less every receipt's fee.
    supply: Amount,
    pub(crate) state: State,
    pub(crate) workloads: Workloads,
    pub(crate) executed: BTreeMap<TxId, Executed>,
    /// The items that were made with a false signature or a false proof.
    pub(crate) forged: BTreeSet<Vec<u8>>,
    /// The items that were made with slots left out, whose transactions may be skipped for that.
    pub(crate) stripped: BTreeSet<Vec<u8>>,
}

impl Oracle {
    pub(crate) fn new(genesis: &Genesis) -> Self {
        let (params, accounts) = (genesis.chain().params, cast::accounts());
        let state: State =
            accounts.iter().map(|(address, amount)| bank::account_entry(address, *amount)).collect();
        Self {
            tau: params.tau(),
            bucket_size: params.bucket_size(),
            summary: *genesis.summary(),
            mirrors: vec![Mirror::genesis(params.scheme(), state.clone()).expect("the keys are in order")],
            supply: Amount(accounts.iter().map(|(_, amount)| amount.0).sum()),
            state,
            workloads: Workloads::new(),
            executed: BTreeMap::new(),
            forged: BTreeSet::new(),
            stripped: BTreeSet::new(),
        }
    }

    pub(crate) fn summary(&self) -> &Summary {
        &self.summary
    }

    pub(crate) fn height(&self) -> Height {
        self.summary.height()
    }

    pub(crate) fn price(&self) -> FeePrice {
        self.summary.fee_price
    }

    pub(crate) fn mirror(&self, height: Height) -> &Mirror<Kzg> {
        &self.mirrors[height.0 as usize]
    }

    pub(crate) fn value(&self, height: Height, key: &Key) -> Result<Option<Value>> {
        Ok(self.mirror(height).covering(key)?.slot.value_of(key).cloned())
    }

    pub(crate) fn actions(&mut self, dice: &mut Dice, who: usize) -> Vec<Action> {
        self.workloads.actions(dice, &cast::address(who), &self.state)
    }

    /// The item, if the next block must accept it.
    fn valid(&self, bytes: &[u8]) -> Option<Item> {
        let (item, _) = Item::decode(bytes).ok().filter(|_| !self.forged.contains(bytes))?;
        let age = self.height().next().0.checked_sub(item.height().0)?;
        (1..=self.tau).contains(&age).then_some(item)
    }

    pub(crate) fn is_valid(&self, item: &[u8]) -> bool {
        self.valid(item).is_some()
    }

    /// Checks the next block, as a node stored it.
    pub(crate) fn follow(&mut self, block: &Block, record: &BlockRecord, note: Note<'_>) -> Result<()> {
        let mut receipts: BTreeMap<_, _> =
            record.receipts.iter().map(|receipt| (receipt.id, receipt)).collect();
        ensure!(receipts.len() == record.receipts.len(), "a transaction has two receipts");
        for (bytes, result) in block.items.iter().zip(&block.results) {
            let item = self.valid(bytes);
            ensure!(item.is_some() == (result.code == 0), "an item was misjudged, with code {}", result.code);
            if item.as_ref().is_some_and(|item| item.height().plus(self.tau).0 == block.height) {
                note("item: executed at the greatest age", "");
            }
            for transaction in item.iter().flat_map(Item::transactions) {
                let id = transaction.id();
                if let Some(reason) = self.reason_to_skip(transaction) {
                    note(&format!("transaction: skipped, {reason}"), &id.to_string());
                } else if let Some(receipt) = receipts.remove(&id) {
                    self.execute(transaction, receipt, note).with_context(|| format!("transaction {id}"))?;
                } else {
                    ensure!(self.stripped.contains(bytes), "transaction {id} was skipped with no cause");
                    note("transaction: skipped, a slot is missing", &id.to_string());
                }
            }
        }
        match receipts.keys().next() {
            Some(id) if self.executed.contains_key(id) => bail!("transaction {id} took effect twice"),
            Some(id) => bail!("transaction {id} took effect, but should have been skipped"),
            None => self.check_state(record),
        }
    }

    fn reason_to_skip(&self, transaction: &Transaction) -> Option<&'static str> {
        let body = transaction.body();
        if !(body.first..=body.last).contains(&self.height().next()) {
            Some("out of its range")
        } else if self.executed.contains_key(&transaction.id()) {
            Some("a duplicate")
        } else if body.fee < self.price().fee(transaction.weight()) {
            Some("its fee is too low")
        } else {
            (self.workloads.balance(&body.signer) < body.fee).then_some("it cannot pay")
        }
    }

    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt, note: Note<'_>) -> Result<()> {
        let (id, body) = (transaction.id(), transaction.body());
        match &receipt.outcome {
            Outcome::Applied { .. } => {
                note("transaction: applied", &id.to_string());
                let kinds = body.actions.iter().filter_map(|action| self.workloads.kind(action));
                kinds.for_each(|kind| note(&format!("action: {kind}"), ""));
            }
            Outcome::Failed { failure, .. } => {
                note(&format!("transaction: failed, {}", failure.code()), &id.to_string())
            }
        }
        ensure!(
            (receipt.signer, receipt.fee) == (body.signer, body.fee),
            "its receipt has another payer or fee"
        );
        self.workloads.execute(transaction, receipt)?;
        self.supply.0 -= receipt.fee.0;
        let (transaction, receipt) = (transaction.clone(), receipt.clone());
        self.executed.insert(id, Executed { transaction, height: self.height().next(), receipt });
        Ok(())
    }

    /// The validators' commitments are those of the mirror, so what holds of it holds of the chain.
    fn check_state(&mut self, record: &BlockRecord) -> Result<()> {
        let (mut mirror, digest) = (self.mirror(self.height()).clone(), record.summary.dictionary);
        mirror.apply(&record.changes)?;
        ensure!(
            mirror.commitments_root() == digest.commitments,
            "the commitments are not those of the slots"
        );
        let buckets = (0..digest.buckets(self.bucket_size)).map(|bucket| mirror.slots(bucket));
        let mut slots = buckets.collect::<Result<Vec<_>, _>>()?.concat();
        slots.sort_by(|a, b| a.key.cmp(&b.key));
        let successors = slots.iter().skip(1).map(|slot| Some(&slot.key)).chain([None]);
        ensure!(
            slots.iter().map(|slot| slot.next.as_ref()).eq(successors),
            "the slots are not linked in order"
        );
        self.state = slots.iter().skip(1).map(|slot| (slot.key.clone(), slot.value.clone())).collect();
        self.mirrors.push(mirror);
        self.summary = record.summary;

        ensure!(self.summary.supply == self.supply, "the supply is not that of genesis less the fees");
        self.workloads.check(&self.state, &self.summary)
    }

    /// Checks what a wallet was told of a transaction.
    pub(crate) fn check_status(&self, transaction: &Transaction, status: &TxStatus) -> Result<()> {
        let id = transaction.id();
        match (status, self.executed.get(&id)) {
            (TxStatus::Pending, _) => Ok(()),
            (TxStatus::Landed(told), Some(real))
                if (told.height, &told.receipt) == (real.height, &real.receipt) =>
            {
                Ok(())
            }
            (TxStatus::Landed(_), _) => {
                Err(anyhow!("transaction {id} was acknowledged with a false receipt"))
            }
            (TxStatus::Expired, Some(_)) => Err(anyhow!("transaction {id} landed, but was reported expired")),
            (TxStatus::Expired, None) if transaction.body().last <= self.height() => Ok(()),
            (TxStatus::Expired, None) => {
                Err(anyhow!("transaction {id} was reported expired, but can still land"))
            }
        }
    }
}
