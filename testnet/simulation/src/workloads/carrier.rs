//! Transactions that carry a vault's or a holder's actions. Every other model sees those as that account's own.

use anyhow::{Context, Result, ensure};
use tamandua_ledger::modules::carrier::{self, Sponsored};
use tamandua_ledger::{Action, Amount, Body, Outcome, Receipt, Transaction, TxId};
use tamandua_primitives::{Signature, codec};

use super::{Moment, Scene, Workload, Workloads};
use crate::cast::{self, STRANGERS};
use crate::dice::Dice;

impl Workloads {
    /// One round's transactions with assets, vaults and sponsors, each with its signer.
    pub(super) fn business_actions(
        &mut self,
        dice: &mut Dice,
        scene: Scene<'_>,
    ) -> Vec<(usize, Vec<Action>)> {
        let mut transactions = Vec::new();
        for _ in 0..dice.within(4..=8) {
            let who = cast::one_of_crowd(dice);
            let actions = match dice.within(1..=12) {
                _ if self.vaults.addresses().is_empty() && dice.chance(40) => {
                    self.vaults.actions(dice, &cast::address(who), scene)
                }
                1..=4 => self.assets.actions(dice, &cast::address(who), scene),
                _ if !scene.risks_protocol_2(dice, &cast::address(who)) => Vec::new(),
                5..=7 => Vec::from_iter(self.proposal(dice, scene)),
                8 | 9 => Vec::from_iter(self.vaults.relay_again(dice)),
                10 => Vec::from_iter(self.sponsored.last().cloned()),
                _ => vec![self.sponsor(dice, scene)],
            };
            transactions.extend(Some((who, actions)).filter(|(_, actions)| !actions.is_empty()));
        }
        transactions
    }

    fn proposal(&mut self, dice: &mut Dice, scene: Scene<'_>) -> Option<Action> {
        let vault = dice.pick(&self.vaults.addresses())?;
        let actions = match dice.within(1..=10) {
            1 => Vec::new(),
            2..=4 => self.vaults.actions(dice, &vault, scene),
            _ => self.actions(dice, vault, scene),
        };
        Some(self.vaults.propose(dice, &self.chain, vault, actions, scene.next))
    }

    fn sponsor(&mut self, dice: &mut Dice, scene: Scene<'_>) -> Action {
        let who = if dice.chance(30) { STRANGERS.start } else { cast::one_of_crowd(dice) };
        let (holder, first) = (cast::address(who), scene.next.height.plus(dice.within(0..=1)));
        let (last, salt) = (first.plus(self.chain.params.tau() - 1), dice.salt());
        let body = Sponsored { holder, first, last, salt, actions: self.actions(dice, holder, scene) };
        self.sponsored.push(body.sign(&self.chain, cast::key(who)).expect("the key is the holder's"));
        self.sponsored[self.sponsored.len() - 1].clone()
    }

    /// Follows a transaction with `carrier`, and gives the receipt of what it carried if that had to run.
    pub(super) fn carry<'a>(
        &mut self,
        (carrier, body): (&carrier::Action, &Body),
        receipt: &Receipt,
        now: Moment,
        claim: impl FnOnce(TxId) -> Option<&'a Receipt>,
    ) -> Result<Option<&'a Receipt>> {
        if let carrier::Action::Proposal(proposal, approvals) = carrier
            && let Err(failure) = self.vaults.allow(proposal, approvals, now)
        {
            let complaint = format!("its proposal should have failed with {}", failure.code());
            ensure!(receipt.outcome == Outcome::Failed { action: 0, failure }, complaint);
            return Ok(None);
        }
        let carried = claim(carrier.id()).context("what it carried has no receipt")?;
        ensure!(
            (carried.signer, carried.fee) == (carrier.actor(), Amount::ZERO),
            "what it carried has another payer or a fee"
        );
        let mirrored = match carried.outcome.clone() {
            Outcome::Failed { failure, .. } => Outcome::Failed { action: 0, failure },
            Outcome::Applied { .. } => {
                Outcome::Applied { outputs: vec![codec::encode(&carried.id)], events: Vec::new() }
            }
        };
        ensure!(receipt.outcome == mirrored, "its own receipt holds more than its fee, or another outcome");
        let own = Body { signer: carrier.actor(), actions: carrier.actions().into(), ..body.clone() };
        match Transaction::new(own, Signature([0; 64])) {
            Ok(own) => self.take(&own, carried, now)?,
            Err(_) => ensure!(
                carried.outcome == Outcome::Applied { outputs: Vec::new(), events: Vec::new() },
                "a cancellation failed"
            ),
        }
        Ok(Some(carried))
    }
}
