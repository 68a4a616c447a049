//! What the chain must be. It keeps the whole state and every receipt for ever, so it needs no window and no
//! witness to know what a block should do.

mod follow;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use tamandua_client::TxStatus;
use tamandua_dictionary::{Key, Mirror, Source, Value};
use tamandua_ledger::modules::{bank, directory, escrow, log, validators};
use tamandua_ledger::{Action, Amount, FeePrice, Genesis, Height, Item, Receipt, Summary, Transaction, TxId};
use tamandua_primitives::vector::Kzg;
use tamandua_verenc::Kind;

use crate::cast;
use crate::dice::Dice;
use crate::plan::{BLOCK_MS, Plan};
use crate::workloads::{Moment, Scene, State, Workloads};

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
    /// The first block of the present protocol version.
    pub(crate) upgraded_at: Height,
    pub(crate) state: State,
    pub(crate) workloads: Workloads,
    pub(crate) executed: BTreeMap<TxId, Executed>,
    /// The ids of the proposals and sponsored bodies that have run.
    carried: BTreeSet<TxId>,
    /// The items that were made with a false signature or a false proof.
    pub(crate) forged: BTreeSet<Vec<u8>>,
    /// The items that were made with slots left out, whose transactions may be skipped for that.
    pub(crate) stripped: BTreeSet<Vec<u8>>,
}

impl Oracle {
    pub(crate) fn new(plan: &Plan, genesis: &Genesis) -> Self {
        let (params, accounts) = (genesis.chain().params, cast::accounts());
        let state: State =
            accounts.iter().map(|(address, amount)| bank::account_entry(address, *amount)).collect();
        Self {
            tau: params.tau(),
            bucket_size: params.bucket_size(),
            summary: *genesis.summary(),
            mirrors: vec![Mirror::genesis(params.scheme(), state.clone()).expect("the keys are in order")],
            supply: Amount(accounts.iter().map(|(_, amount)| amount.0).sum()),
            upgraded_at: Height(0),
            state,
            workloads: Workloads::new(plan, genesis.chain()),
            executed: BTreeMap::new(),
            carried: BTreeSet::new(),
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

    /// The protocol version of the next block.
    pub(crate) fn version(&self) -> u32 {
        self.workloads.version_at(self.height().next())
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
        self.workloads.actions(
            dice,
            cast::address(who),
            Scene { state: &self.state, next: self.next(), version: self.version() },
        )
    }

    pub(crate) fn guests_actions(&mut self, dice: &mut Dice) -> Vec<(usize, Vec<Action>)> {
        self.workloads
            .guests_actions(dice, Scene { state: &self.state, next: self.next(), version: self.version() })
    }

    /// The next block, if it comes on time.
    fn next(&self) -> Moment {
        Moment { height: self.height().next(), time_ms: self.summary.time_ms + BLOCK_MS }
    }

    /// The item, if the next block must accept it.
    fn valid(&self, bytes: &[u8]) -> Option<Item> {
        let (item, _) = Item::decode(bytes).ok().filter(|_| !self.forged.contains(bytes))?;
        let age = self.height().next().0.checked_sub(item.height().0)?;
        let mut actions = item.transactions().iter().flat_map(|transaction| &transaction.body().actions);
        let is_too_new = self.version() < 2 && actions.any(is_of_protocol_2);
        ((1..=self.tau).contains(&age) && !is_too_new).then_some(item)
    }

    pub(crate) fn is_valid(&self, item: &[u8]) -> bool {
        self.valid(item).is_some()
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

/// Of the actions that the workloads send.
fn is_of_protocol_2(action: &Action) -> bool {
    match action {
        Action::Escrow(escrow::Action::Deposit { sealed, .. }) => {
            sealed.claim.statement.kind() == Kind::X25519
        }
        _ => matches!(
            action,
            Action::Validators(validators::Action::Sweep(_))
                | Action::Bank(bank::Action::TransferWithMemo { .. })
                | Action::Log(log::Action { step: log::Step::Amend { .. }, .. })
                | Action::Directory(directory::Action::HandOver(..) | directory::Action::SetRecovery(..))
                | Action::Vault(_)
                | Action::Asset(_)
                | Action::Carrier(_)
        ),
    }
}
