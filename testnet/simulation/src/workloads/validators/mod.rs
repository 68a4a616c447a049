//! Votes that change the validator set and the price while the chain goes on. The new set signs the headers.

mod rules;
mod votes;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use tamandua_client::light::LightBlock;
use tamandua_client::{Client, Head};
use tamandua_ledger::modules::validators::{self, Action::Sweep, Action::Vote, Proposal};
use tamandua_ledger::{Action, Address, Failure, Height, Receipt, Summary, Transaction, blob_hash};
use tamandua_primitives::codec;

use self::rules::{Assembly, Ballot};
use super::model::{compare, replay, require};
use super::{Moment, Scene, State, Workload};
use crate::cast::{self, SENDER};
use crate::dice::Dice;

pub(super) struct Validators(Assembly);

impl Validators {
    pub(super) fn new() -> Self {
        Self(Assembly::new())
    }
}

impl Workload for Validators {
    /// Those whose vote an open ballot lacks, or else all voters.
    fn insiders(&self) -> Vec<Address> {
        let voters = self.0.terms.seats.values().map(|(voter, _)| *voter);
        let is_awaited = |voter: &Address| self.0.open_ballots().any(|ballot| !ballot.voters.contains(voter));
        let awaited: Vec<_> = voters.clone().filter(is_awaited).collect();
        if awaited.is_empty() { voters.collect() } else { awaited }
    }

    /// Each vote goes by what those before it would do, so one transaction can pass several proposals.
    fn actions(&mut self, dice: &mut Dice, signer: &Address, scene: Scene<'_>) -> Vec<Action> {
        let (mut assembly, mut actions) = (self.0.clone(), Vec::new());
        assembly.arrive(scene.next.height);
        // Under protocol 1 too, where no block may hold it. A wallet would refuse to sign that.
        if *signer != cast::address(SENDER) && dice.chance(if assembly.version >= 2 { 25 } else { 4 }) {
            return vec![Sweep(votes::to_sweep(dice, &assembly)).into()];
        }
        loop {
            let (set_version, proposal) = votes::vote(dice, &assembly, signer, scene.next.height);
            let counts = assembly.vote(signer, set_version, &proposal, scene.next.height).is_ok();
            actions.push(Vote { set_version, proposal }.into());
            if !counts || dice.chance(65) {
                return actions;
            }
        }
    }

    fn screen(&self, _: &Address, action: &Action) -> Result<(), Failure> {
        match action {
            Action::Validators(Vote { proposal: Proposal::Add(new) | Proposal::Replace(_, new), .. }) => {
                require(new.consensus_key != votes::WEAK_KEY, "unusable_consensus_key")
            }
            _ => Ok(()),
        }
    }

    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt, now: Moment) -> Result<()> {
        self.0.arrive(now.height);
        replay(&mut self.0, transaction, receipt, |assembly, action| match action {
            Action::Validators(Vote { set_version, proposal }) => {
                Some(assembly.vote(&receipt.signer, *set_version, proposal, now.height))
            }
            Action::Validators(Sweep(ballots)) => Some(assembly.sweep(ballots)),
            _ => None,
        })
    }

    fn excuse_leftovers(&mut self, state: &State) {
        self.0.passed.retain(|key| !state.contains_key(key));
    }

    fn check(&mut self, state: &State, summary: &Summary) -> Result<()> {
        let assembly = &mut self.0;
        assembly.arrive(summary.height());
        ensure!(
            summary.version == assembly.version,
            "the protocol version is not the one that was voted for"
        );
        assembly.passed.drain(..).for_each(|key| drop(assembly.ballots.remove(&key)));
        ensure!(summary.fee_price == assembly.terms.price, "the price is not the one that was voted for");
        ensure!(
            summary.rules == blob_hash(&assembly.encode()),
            "the rules are not those that were voted for"
        );
        compare(state, validators::PREFIX, assembly.entries()).context("among the ballots")
    }

    fn version_at(&self, next: Height) -> Option<u32> {
        Some(self.0.version_at(next))
    }

    /// A set that one block leaves is named in the next header, and signs the one after.
    fn check_header(&self, header: &LightBlock) -> Result<()> {
        let powers = self.0.terms.seats.iter().map(|(key, (_, power))| (*key, *power));
        let named = BTreeMap::from_iter(header.next_validators().members());
        ensure!(powers.eq(named), "the next signers are not those that were voted for");
        Ok(())
    }

    fn kinds(&self, action: &Action, output: &[u8]) -> Vec<&'static str> {
        let proposal = match action {
            Action::Validators(Vote { proposal, .. }) => proposal,
            Action::Validators(Sweep(ballots)) if ballots.len() > 1 => {
                return vec!["validators swept ballots"];
            }
            _ => return Vec::new(),
        };
        let has_passed =
            codec::decode::<(u64, u64)>(output, output.len()).is_ok_and(|(power, needed)| power >= needed);
        vec![match proposal {
            _ if !has_passed => "validators vote, short of a majority",
            Proposal::Add(_) => "validators added one",
            Proposal::Remove(_) => "validators removed one",
            Proposal::Reweigh(..) => "validators reweighed one",
            Proposal::Replace(..) => "validators replaced one",
            Proposal::FeePrice(_) => "validators set the price",
            Proposal::Upgrade(Some(_)) => "validators planned an upgrade",
            _ => "validators called an upgrade off",
        }]
    }

    fn audit(&self, client: &mut Client, head: &Head, _: Height) -> Result<()> {
        let rules = client.rules(head)?;
        ensure!(codec::encode(&rules) == self.0.encode(), "it has other rules");
        let ballots = client.ballots(head, &rules)?;
        let are_same = ballots.iter().map(codec::encode).eq(self.0.open_ballots().map(Ballot::encode));
        ensure!(are_same, "it has other ballots");
        Ok(())
    }
}
