//! Which workloads a seed has, and how they share its transactions.

use anyhow::{Context, Result, ensure};
use tamandua_client::light::LightBlock;
use tamandua_client::{Client, Head};
use tamandua_dictionary::Access;
use tamandua_ledger::modules::bank::account_key;
use tamandua_ledger::{Action, Address, Amount, Chain, Height, Outcome, Receipt, Summary, Transaction, TxId};

use super::{Moment, Scene, State, Workload, directory, escrow, kv, log, movements, telemetry, validators};
use super::{asset::Assets, bank::Bank, vault::Vaults};
use crate::cast::{self, CROWD};
use crate::dice::Dice;
use crate::plan::Plan;

/// A module's byte, the number whose multiples are the seeds that have it, and its workload.
type Line = (u8, u64, fn(&Chain) -> Box<dyn Workload>);

/// Every workload but those that are fields of [`Workloads`]. One that only some seeds have is a guest there, with traffic of its own: a run
/// is too short for all modules to get far. The guests' numbers share no factor, so all their combinations come up.
const ROSTER: &[Line] = &[
    (2, 1, |_| Box::new(kv::Kv::default())),
    (3, 5, |_| Box::new(validators::Validators::new())),
    (4, 1, |_| Box::new(log::Log::default())),
    (5, 7, |_| Box::new(directory::Directories::default())),
    (6, 6, |_| Box::new(telemetry::Telemetry::default())),
    (7, 29, |chain| Box::new(escrow::Escrow::new(chain))),
];

/// The bytes of the modules that have a workload.
#[cfg(test)]
pub(crate) fn prefixes() -> impl Iterator<Item = u8> {
    use tamandua_ledger::modules::{asset, bank, carrier, vault};
    ROSTER.iter().map(|(prefix, ..)| *prefix).chain([
        bank::PREFIX,
        vault::PREFIX,
        asset::PREFIX,
        carrier::PREFIX,
    ])
}

pub(crate) struct Workloads {
    /// Apart, since whether any transaction is executed depends on its payer's balance.
    bank: Bank,
    /// These two have traffic only in the seeds with business, where they act through each other.
    pub(super) assets: Assets,
    pub(super) vaults: Vaults,
    has_business: bool,
    /// Every body that a holder has signed for a sponsor.
    pub(super) sponsored: Vec<Action>,
    pub(super) chain: Chain,
    others: Vec<Box<dyn Workload>>,
    /// Places in `others`.
    guests: Vec<usize>,
    /// At least as many as the block in progress has tried.
    deletions: u64,
}

impl Workloads {
    pub(crate) fn new(plan: &Plan, chain: &Chain) -> Self {
        let (mut others, mut guests) = (Vec::new(), Vec::new());
        for &(prefix, every, workload) in ROSTER {
            if plan.seed.is_multiple_of(every) {
                guests.extend((every > 1).then_some(others.len()));
                others.push(workload(chain));
            } else if plan.upgrade.is_some() && prefix == tamandua_ledger::modules::validators::PREFIX {
                others.push(workload(chain));
            }
        }
        let (assets, vaults, sponsored) = Default::default();
        let (has_business, chain) = (plan.has_business, chain.clone());
        Self {
            bank: Bank::new(),
            assets,
            vaults,
            has_business,
            sponsored,
            chain,
            others,
            guests,
            deletions: 0,
        }
    }

    fn all(&mut self) -> impl Iterator<Item = &mut (dyn Workload + 'static)> {
        let business: [&mut dyn Workload; 2] = [&mut self.assets, &mut self.vaults];
        let others = self.others.iter_mut().map(Box::as_mut).chain(business);
        [&mut self.bank as &mut dyn Workload].into_iter().chain(others)
    }

    pub(crate) fn version_at(&self, next: Height) -> u32 {
        self.others.iter().find_map(|workload| workload.version_at(next)).unwrap_or(1)
    }

    pub(crate) fn balance(&self, address: &Address) -> Amount {
        self.bank.balance(address)
    }

    /// The actions of one transaction: mostly one module's, and sometimes two modules'.
    pub(crate) fn actions(&mut self, dice: &mut Dice, signer: Address, scene: Scene<'_>) -> Vec<Action> {
        let mut actions = Vec::new();
        while actions.is_empty() || dice.chance(20) {
            let place = dice.place(1 + self.others.len() + 2 * usize::from(self.has_business));
            actions.extend(self.all().nth(place).expect("it is in range").actions(dice, &signer, scene));
        }
        actions
    }

    /// One round's transactions for the guests, each with its signer. All go by one state, so they race.
    pub(crate) fn guests_actions(&mut self, dice: &mut Dice, scene: Scene<'_>) -> Vec<(usize, Vec<Action>)> {
        let mut transactions =
            if self.has_business { self.business_actions(dice, scene) } else { Vec::new() };
        for guest in self.guests.clone() {
            let insiders = self.others[guest].insiders();
            let insiders: Vec<_> = CROWD.filter(|&who| insiders.contains(&cast::address(who))).collect();
            for _ in 0..dice.one_of([0, 1, 2, 2, 3, 3]) {
                let insider = dice.pick(&insiders).filter(|_| dice.chance(90));
                let who = insider.unwrap_or_else(|| cast::one_of_crowd(dice));
                let mut actions = self.others[guest].actions(dice, &cast::address(who), scene);
                if dice.chance(10) {
                    actions.extend(self.actions(dice, cast::address(who), scene));
                }
                transactions.push((who, actions));
            }
        }
        transactions
    }

    /// Follows an executed transaction. If it must have run another account's actions, it takes their receipt from
    /// `claim`, and gives that.
    pub(crate) fn execute<'a>(
        &mut self,
        transaction: &Transaction,
        receipt: &Receipt,
        now: Moment,
        claim: impl FnOnce(TxId) -> Option<&'a Receipt>,
    ) -> Result<Option<&'a Receipt>> {
        let body = transaction.body();
        self.bank.charge(receipt)?;
        let carried = match body.carrier() {
            Some(carrier) => self.carry((carrier, body), receipt, now, claim)?,
            None => self.take(transaction, receipt, now).map(|()| None)?,
        };
        let kept = (self.balance(&body.signer) > Amount::ZERO).then(|| account_key(&body.signer));
        let keys = transaction.keys().entries().iter().filter(|(key, _)| Some(key) != kept.as_ref());
        self.deletions += keys.filter(|(_, access)| *access == Access::Delete).count() as u64;
        Ok(carried)
    }

    /// Has every model follow the signer's own actions.
    pub(super) fn take(&mut self, transaction: &Transaction, receipt: &Receipt, now: Moment) -> Result<()> {
        let (signer, actions) = (&transaction.body().signer, &transaction.body().actions);
        let refusal = (0..).zip(actions).find_map(|(place, action)| {
            self.all()
                .find_map(|workload| workload.screen(signer, action).err())
                .map(|failure| (place, failure))
        });
        match refusal {
            Some((action, failure)) => {
                let complaint = format!("action {action} should have failed with {}", failure.code());
                ensure!(receipt.outcome == Outcome::Failed { action, failure }, complaint);
            }
            None => self.all().try_for_each(|workload| workload.execute(transaction, receipt, now))?,
        }
        movements::check(actions, receipt)
    }

    /// Ends a block, which began with `tail_slots` in the tail.
    pub(crate) fn check(&mut self, state: &State, summary: &Summary, tail_slots: u64) -> Result<()> {
        if std::mem::take(&mut self.deletions) > tail_slots {
            self.all().for_each(|workload| workload.excuse_leftovers(state));
        }
        self.all().try_for_each(|workload| workload.check(state, summary))
    }

    pub(crate) fn check_header(&mut self, header: &LightBlock) -> Result<()> {
        let checked = self.all().try_for_each(|workload| workload.check_header(header));
        checked.with_context(|| format!("in header {}", header.height()))
    }

    pub(crate) fn kinds(&mut self, action: &Action, output: &[u8]) -> Vec<&'static str> {
        self.all().flat_map(|workload| workload.kinds(action, output)).collect()
    }

    pub(crate) fn audit(&mut self, client: &mut Client, head: &Head, earliest: Height) -> Result<()> {
        self.all().try_for_each(|workload| workload.audit(client, head, earliest))
    }
}
