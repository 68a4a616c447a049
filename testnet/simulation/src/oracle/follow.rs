//! What each block must do: to its items, to their transactions, and to the state.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use tamandua_dictionary::Source;
use tamandua_ledger::{Action, BlockRecord, Height, Item, Outcome, Receipt, Transaction, TxId};
use tamandua_replica::engine::Block;

use super::{Executed, Oracle};
use crate::workloads::Moment;

/// Takes the name of an event and its detail, for the trace.
type Note<'a> = &'a mut dyn FnMut(&str, &str);

impl Oracle {
    /// Checks the next block, as a node stored it.
    pub(crate) fn follow(&mut self, block: &Block, record: &BlockRecord, note: Note<'_>) -> Result<()> {
        let mut receipts: BTreeMap<_, _> =
            record.receipts.iter().map(|receipt| (receipt.id, receipt)).collect();
        ensure!(receipts.len() == record.receipts.len(), "a transaction has two receipts");
        let now = Moment { height: Height(block.height), time_ms: block.time_ms };
        if self.version() > self.summary.version {
            note("block: the first of protocol 2", "");
            self.upgraded_at = now.height;
        }
        // Before any of them is executed, since a vote may move the upgrade.
        let items: Vec<_> = block.items.iter().map(|bytes| self.valid(bytes)).collect();
        for ((bytes, item), result) in block.items.iter().zip(items).zip(&block.results) {
            ensure!(item.is_some() == (result.code == 0), "an item was misjudged, with code {}", result.code);
            if item.as_ref().is_some_and(|item| item.height().plus(self.tau).0 == block.height) {
                note("item: executed at the greatest age", "");
            }
            for transaction in item.iter().flat_map(Item::transactions) {
                let id = transaction.id();
                if let Some(reason) = self.reason_to_skip(transaction) {
                    note(&format!("transaction: skipped, {reason}"), &id.to_string());
                } else if let Some(receipt) = receipts.remove(&id) {
                    self.execute(transaction, receipt, &mut receipts, now, note)
                        .with_context(|| format!("transaction {id}"))?;
                } else {
                    ensure!(self.stripped.contains(bytes), "transaction {id} was skipped with no cause");
                    note("transaction: skipped, a slot is missing", &id.to_string());
                }
            }
        }
        match receipts.keys().next() {
            Some(id) if self.executed.contains_key(id) || self.carried.contains(id) => {
                bail!("transaction {id} took effect twice")
            }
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
        } else if body.sponsored().is_some_and(|(own, _)| self.carried.contains(&own.id())) {
            Some("sponsored before")
        } else if body.fee < self.price().fee(transaction.weight()) {
            Some("its fee is too low")
        } else {
            (self.workloads.balance(&body.signer) < body.fee).then_some("it cannot pay")
        }
    }

    fn execute(
        &mut self,
        transaction: &Transaction,
        receipt: &Receipt,
        unclaimed: &mut BTreeMap<TxId, &Receipt>,
        now: Moment,
        note: Note<'_>,
    ) -> Result<()> {
        let (id, body) = (transaction.id(), transaction.body());
        self.count("transaction", &body.actions, receipt, note);
        ensure!(
            (receipt.signer, receipt.fee) == (body.signer, body.fee),
            "its receipt has another payer or fee"
        );
        let carried = self.workloads.execute(transaction, receipt, now, |id| unclaimed.remove(&id))?;
        if let Some((carried, carrier)) = carried.zip(body.carrier()) {
            ensure!(self.carried.insert(carried.id), "what it carried took effect twice");
            self.count("carried", carrier.actions(), carried, note);
        }
        self.supply.0 -= receipt.fee.0;
        let (transaction, receipt) = (transaction.clone(), receipt.clone());
        self.executed.insert(id, Executed { transaction, height: now.height, receipt });
        Ok(())
    }

    fn count(&mut self, what: &str, actions: &[Action], receipt: &Receipt, note: Note<'_>) {
        match &receipt.outcome {
            Outcome::Applied { outputs, .. } => {
                note(&format!("{what}: applied"), &receipt.id.to_string());
                let kinds = actions
                    .iter()
                    .zip(outputs)
                    .flat_map(|(action, output)| self.workloads.kinds(action, output));
                kinds.for_each(|kind| note(&format!("action: {kind}"), ""));
            }
            Outcome::Failed { failure, .. } => {
                note(&format!("{what}: failed, {}", failure.code()), &receipt.id.to_string())
            }
        }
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
        let before = std::mem::replace(&mut self.summary, record.summary).dictionary;

        ensure!(self.summary.supply == self.supply, "the supply is not that of genesis less the fees");
        let tail_slots = before.size - before.tail_start * self.bucket_size as u64;
        self.workloads.check(&self.state, &self.summary, tail_slots)
    }
}
