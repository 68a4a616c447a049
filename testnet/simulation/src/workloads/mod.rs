//! What each module sends, and what must hold of it. A new module is one file here, and one line in
//! [`Workloads::new`].

mod bank;
mod kv;
mod log;

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use tamandua_client::{Client, Head};
use tamandua_dictionary::{Key, Value};
use tamandua_ledger::{Action, Address, Amount, Failure, Outcome, Receipt, Summary, Transaction};

use self::bank::Bank;
use crate::dice::Dice;

/// Every entry of the dictionary, as the validators' commitments have it.
pub(crate) type State = BTreeMap<Key, Value>;

/// A module's traffic, with a plain model of that module.
pub(crate) trait Workload: Send {
    /// Some actions for `signer`, given the latest state. They may land late, share a transaction with another
    /// module's, fail, or never land. The signers are [`CROWD`](crate::cast::CROWD) and
    /// [`SENDER`](crate::cast::SENDER).
    fn actions(&mut self, dice: &mut Dice, signer: &Address, state: &State) -> Vec<Action>;

    /// Follows every executed transaction of any module, in order. [`replay`] does most of that.
    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt) -> Result<()>;

    /// Compares the model with the state after each block.
    fn check(&mut self, state: &State, summary: &Summary) -> Result<()>;

    /// What to count an applied action as, so that a run shows whether it reached that kind.
    fn kind(&self, _action: &Action) -> Option<&'static str> {
        None
    }

    /// Reads from one archive after the run, once for each. `head` has every executed transaction.
    fn audit(&self, _client: &mut Client, _head: &Head) -> Result<()> {
        Ok(())
    }
}

pub(crate) struct Workloads {
    /// Apart, since whether any transaction is executed depends on its payer's balance.
    bank: Bank,
    others: Vec<Box<dyn Workload>>,
}

impl Workloads {
    pub(crate) fn new() -> Self {
        let others: Vec<Box<dyn Workload>> = vec![Box::new(kv::Kv::default()), Box::new(log::Log::default())];
        Self { bank: Bank::new(), others }
    }

    fn all(&mut self) -> impl Iterator<Item = &mut (dyn Workload + 'static)> {
        [&mut self.bank as &mut dyn Workload].into_iter().chain(self.others.iter_mut().map(Box::as_mut))
    }

    pub(crate) fn balance(&self, address: &Address) -> Amount {
        self.bank.balance(address)
    }

    /// The actions of one transaction: mostly one module's, and sometimes two modules'.
    pub(crate) fn actions(&mut self, dice: &mut Dice, signer: &Address, state: &State) -> Vec<Action> {
        let mut actions = Vec::new();
        while actions.is_empty() || dice.chance(20) {
            let place = dice.place(1 + self.others.len());
            actions.extend(self.all().nth(place).expect("it is in range").actions(dice, signer, state));
        }
        actions
    }

    pub(crate) fn execute(&mut self, transaction: &Transaction, receipt: &Receipt) -> Result<()> {
        self.all().try_for_each(|workload| workload.execute(transaction, receipt))
    }

    pub(crate) fn check(&mut self, state: &State, summary: &Summary) -> Result<()> {
        self.all().try_for_each(|workload| workload.check(state, summary))
    }

    pub(crate) fn kind(&mut self, action: &Action) -> Option<&'static str> {
        self.all().find_map(|workload| workload.kind(action))
    }

    pub(crate) fn audit(&mut self, client: &mut Client, head: &Head) -> Result<()> {
        self.all().try_for_each(|workload| workload.audit(client, head))
    }
}

/// Runs a transaction on `model`, all or nothing, and checks that the receipt agrees. `apply` gives an action's
/// output or its failure, or `None` if the action is another module's.
///
/// A failure for an empty tail is believed, since no model has a tail.
fn replay<M: Clone>(
    model: &mut M,
    transaction: &Transaction,
    receipt: &Receipt,
    apply: impl Fn(&mut M, &Action) -> Option<Result<Vec<u8>, Failure>>,
) -> Result<()> {
    let mut after = model.clone();
    for (place, action) in transaction.body().actions.iter().enumerate() {
        match (apply(&mut after, action), &receipt.outcome) {
            (expected, Outcome::Failed { action, failure }) if usize::from(*action) == place => {
                let is_due = expected.is_none_or(|expected| expected.as_ref() == Err(failure));
                ensure!(
                    is_due || *failure == Failure::TRY_AGAIN,
                    "it had no cause to fail with {}",
                    failure.code()
                );
                return Ok(());
            }
            (Some(Err(failure)), _) => bail!("action {place} should have failed with {}", failure.code()),
            (Some(Ok(output)), Outcome::Applied { outputs, .. }) => {
                ensure!(outputs.get(place) == Some(&output), "action {place} has a wrong output");
            }
            _ => {}
        }
    }
    *model = after;
    Ok(())
}

/// The entries of the module that `key` belongs to.
fn entries_beside<'a>(state: &'a State, key: &Key) -> impl Iterator<Item = (&'a Key, &'a Value)> + use<'a> {
    let prefix = key[0];
    state.iter().filter(move |(key, _)| key[0] == prefix)
}
