//! Execution of checked items, in order.

use tamandua_dictionary::{Block, VerifiedWitness};
use tamandua_primitives::{PublicKey, codec, vector::Kzg};

use super::check::Verified;
use super::{BlockRecord, CheckedItem, Ledger, Seen};
use crate::modules::carrier::Cargo;
use crate::modules::{Checked, CheckedActions, Context, Effects, View, bank};
use crate::{
    Amount, ChainParams, Event, Failure, FeePrice, Height, Outcome, Protocol, Receipt, ReceiptTree, Rules,
    Summary, Transaction,
};

const OFFERED: &str = "the slots were offered, and the view counted the deletions";

/// All that one block produced.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Executed {
    /// What validators keep for the length of the window.
    pub record: BlockRecord,
    /// The blobs of its applied transactions, and any rules that it superseded, for archives to keep.
    pub blobs: Vec<Vec<u8>>,
    /// What its applied transactions have for the archives' indexes, in order.
    pub notes: Vec<Event>,
    /// The net change of voting powers.
    pub validator_updates: Vec<(PublicKey, u64)>,
}

impl Ledger {
    /// Executes the next block, whose time is `time_ms`. [`check_version`](Self::check_version) comes first.
    pub fn execute<'a>(
        &mut self,
        time_ms: u64,
        items: impl IntoIterator<Item = &'a CheckedItem>,
    ) -> Executed {
        let (height, mut rules) = (self.height().next(), self.rules.clone());
        let version = self.next_version();
        rules.upgrade.take_if(|upgrade| upgrade.height <= height);
        let mut run = Run {
            params: self.chain.params,
            height,
            protocol: self.protocol(),
            room_bytes: self.room().record_bytes,
            time_ms,
            price: self.rules.fee_price,
            rules,
            seen: &mut self.seen,
            receipts: Vec::new(),
            blobs: Vec::new(),
            notes: Vec::new(),
        };
        let ((), changes) =
            self.dictionary.apply_block(|block| items.into_iter().for_each(|item| run.item(block, item)));
        let Run { rules, mut receipts, mut blobs, notes, .. } = run;
        if rules != self.rules {
            // Earlier summaries name them, and wallets are always a block or more behind.
            blobs.push(codec::encode(&self.rules));
        }

        receipts.sort_unstable_by_key(|receipt| receipt.id);
        let burned = receipts.iter().map(|receipt| receipt.fee).fold(Amount::ZERO, Amount::saturating_add);
        self.summary = Summary {
            version,
            time_ms,
            fee_price: rules.fee_price,
            rules: rules.hash(),
            // Only a genesis that misstates its supply can run out.
            supply: self.summary.supply.checked_sub(burned).unwrap_or_default(),
            dictionary: *self.dictionary.digest(),
            receipts: ReceiptTree::root_of(&receipts),
            ..self.summary
        };
        let record = BlockRecord { history: self.history.clone(), summary: self.summary, changes, receipts };
        self.history.push(self.summary.leaf());
        let validator_updates = rules.updates_since(&self.rules);
        self.rules = rules;
        let start = self.dictionary.params().window_start(height);
        self.seen.expire(start);
        self.sizes.push(&record, start);
        Executed { record, blobs, notes, validator_updates }
    }
}

/// A block in progress.
struct Run<'a> {
    params: ChainParams,
    height: Height,
    protocol: &'static Protocol,
    /// For the block's writes, once its receipts so far are taken off.
    room_bytes: u64,
    time_ms: u64,
    /// As the block began: a new price holds from the next.
    price: FeePrice,
    rules: Rules,
    seen: &'a mut Seen,
    receipts: Vec<Receipt>,
    blobs: Vec<Vec<u8>>,
    notes: Vec<Event>,
}

impl Run<'_> {
    fn item(&mut self, block: &mut Block<'_, Kzg>, item: &CheckedItem) {
        match item.verified() {
            // One that is too old does nothing, like one that is not wanted.
            Verified::Refill(refill) => drop(block.refill(refill)),
            Verified::Bundle(witness, checked) => {
                for (transaction, actions) in item.decoded().item.transactions().iter().zip(checked) {
                    let before = self.receipts.len();
                    self.transaction(block, witness, transaction, actions);
                    let bytes: usize = self.receipts[before..].iter().map(codec::encoded_len).sum();
                    debug_assert!(
                        bytes <= transaction.max_receipt_bytes(),
                        "a module understates its receipt"
                    );
                    self.room_bytes = self.room_bytes.saturating_sub(bytes as u64);
                }
            }
        }
    }

    /// Executes a transaction, unless one of the reasons in [`Skip`](super::Skip) holds.
    fn transaction(
        &mut self,
        block: &mut Block<'_, Kzg>,
        witness: &VerifiedWitness,
        transaction: &Transaction,
        actions: &CheckedActions,
    ) -> Option<()> {
        let (id, body, keys) = (transaction.id(), transaction.body(), &*self.protocol.keys(transaction));
        transaction.check_terms(&self.params, self.price, self.height).ok()?;
        if transaction.ids().any(|id| self.seen.contains(id))
            || block.written_bytes() as u64 + transaction.max_record_bytes(keys) > self.room_bytes
        {
            return None;
        }
        block.check_offered(keys, witness).ok()?;
        let values = keys.entries().iter().map(|(key, _)| block.get(key, witness).expect(OFFERED).cloned());
        let mut view = View::new(keys, values, block.deletions_left());
        let payer = bank::account_key(&body.signer);
        bank::withdraw(&mut view, &payer, body.fee).ok()?;

        let mut outcome = self.all_or_none(&mut view, actions);
        if let (Outcome::Applied { .. }, Ok([Checked::Carrier(cargo)])) = (&outcome, actions.as_deref()) {
            outcome = self.cargo(&mut view, cargo).unwrap_or(outcome);
        }
        bank::close_if_empty(&mut view, &payer);
        for (key, value) in view.into_writes() {
            match value {
                Some(value) => block.put(key, value, witness).expect(OFFERED),
                None => block.delete(key, witness).expect(OFFERED),
            }
        }
        self.issue(Receipt { id, signer: body.signer, fee: body.fee, outcome });
        Some(())
    }

    /// Runs what a carrier has been allowed to, and gives the carrier's outcome if that fails. The carrier's own
    /// writes stay either way: a proposal that fails has still used its sequence number up.
    fn cargo(&mut self, view: &mut View<'_>, cargo: &Cargo) -> Option<Outcome> {
        let outcome = self.all_or_none(view, &cargo.actions);
        bank::close_if_empty(view, &bank::account_key(&cargo.actor));
        let failed = match &outcome {
            Outcome::Applied { .. } => None,
            Outcome::Failed { failure, .. } => Some(Outcome::Failed { action: 0, failure: failure.clone() }),
        };
        self.issue(Receipt { id: cargo.id, signer: cargo.actor, fee: Amount::ZERO, outcome });
        failed
    }

    /// A restored ledger knows the window's ids from its receipts alone, so neither comes without the other.
    fn issue(&mut self, receipt: Receipt) {
        self.seen.insert(receipt.id, self.height);
        self.receipts.push(receipt);
    }

    /// Applies every action to `view`, or leaves it as it was.
    fn all_or_none(&mut self, view: &mut View<'_>, actions: &CheckedActions) -> Outcome {
        let before = view.clone();
        self.actions(view, actions).unwrap_or_else(|(action, failure)| {
            *view = before;
            Outcome::Failed { action: action as u16, failure }
        })
    }

    /// The actions' effects are kept only if all succeed.
    fn actions(
        &mut self,
        view: &mut View<'_>,
        actions: &CheckedActions,
    ) -> Result<Outcome, (usize, Failure)> {
        let (mut outputs, mut all) = (Vec::new(), Effects::default());
        for (index, action) in actions.as_ref().map_err(Clone::clone)?.iter().enumerate() {
            let rules = all.rules.as_ref().unwrap_or(&self.rules);
            let context =
                Context { height: self.height, time_ms: self.time_ms, protocol: self.protocol, rules };
            let effects = action.apply(view, &context).map_err(|failure| (index, failure))?;
            outputs.push(effects.output);
            all.events.extend(effects.events);
            all.blobs.extend(effects.blobs);
            all.notes.extend(effects.notes);
            all.rules = effects.rules.or(all.rules);
        }
        self.blobs.extend(all.blobs);
        self.notes.extend(all.notes);
        if let Some(rules) = all.rules {
            self.rules = rules;
        }
        Ok(Outcome::Applied { outputs, events: all.events })
    }
}
