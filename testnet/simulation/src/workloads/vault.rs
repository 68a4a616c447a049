//! Vaults, whose proposals race, go stale, lack approvals, or are altered on their way.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use tamandua_ledger::modules::carrier;
use tamandua_ledger::modules::vault::Action::{Create, Replace};
use tamandua_ledger::modules::vault::{self, Approval, Proposal, Terms, record_key};
use tamandua_ledger::{Action, Address, Amount, Chain, Failure, Receipt, Summary, Transaction};
use tamandua_primitives::codec;

use super::model::{compare, failure, replay, require};
use super::{Moment, Scene, State, Workload};
use crate::cast::{self, ATTACKER, CROWD};
use crate::dice::Dice;
use crate::plan::BLOCK_MS;

#[derive(Clone)]
struct Vault {
    members: Vec<Address>,
    threshold: u8,
    sequence: u64,
}

#[derive(Default)]
pub(super) struct Vaults {
    all: BTreeMap<Address, Vault>,
    /// Every proposal that was put to members, with all that they truly signed.
    signed: Vec<(Proposal, Vec<Approval>)>,
}

fn terms(dice: &mut Dice) -> Terms {
    let mut members = Vec::from_iter(CROWD.map(cast::address));
    dice.shuffle(&mut members);
    members.truncate(dice.within(1..=3) as usize);
    let threshold = dice.within(1..=members.len() as u64) as usize;
    Terms::new(members, threshold).expect("they are valid")
}

fn apply(
    all: &mut BTreeMap<Address, Vault>,
    signer: &Address,
    action: &vault::Action,
) -> Result<Vec<u8>, Failure> {
    let (address, terms, sequence, output) = match action {
        Create { salt, terms } => {
            let address = vault::address(signer, salt, terms);
            require(!all.contains_key(&address), "vault_exists")?;
            (address, terms, 0, codec::encode(&address))
        }
        Replace(terms) => {
            (*signer, terms, all.get(signer).ok_or_else(|| failure("no_such_vault"))?.sequence, Vec::new())
        }
        _ => unreachable!("no other kind is sent"),
    };
    all.insert(
        address,
        Vault { members: terms.members().into(), threshold: terms.threshold() as u8, sequence },
    );
    Ok(output)
}

impl Vaults {
    pub(super) fn addresses(&self) -> Vec<Address> {
        self.all.keys().copied().collect()
    }

    /// Has some of the crowd approve `actions` for `vault`. They are mostly its members, and mostly enough.
    pub(super) fn propose(
        &mut self,
        dice: &mut Dice,
        chain: &Chain,
        vault: Address,
        actions: Vec<Action>,
        now: Moment,
    ) -> Action {
        let Vault { members, sequence, .. } = &self.all[&vault];
        let sequence = sequence + dice.one_of([0, 0, 0, 1]);
        let expires_ms = now.time_ms + dice.one_of([0, 1, 2, 9, 9, 9]) * BLOCK_MS - dice.within(0..=1);
        let proposal = Proposal { vault, sequence, expires_ms, actions };
        let signers =
            CROWD.filter(|&who| dice.chance(if members.contains(&cast::address(who)) { 80 } else { 35 }));
        let mut approvals = Vec::from_iter(signers.map(|who| proposal.approve(chain, cast::key(who))));
        approvals.extend(dice.pick(&approvals).filter(|_| dice.chance(30)));
        self.signed.push((proposal.clone(), approvals.clone()));
        carrier::Action::Proposal(proposal.into(), approvals).into()
    }

    /// An earlier proposal, as it was or as a relayer would like it.
    pub(super) fn relay_again(&self, dice: &mut Dice) -> Option<Action> {
        let (mut proposal, approvals) = dice.pick(&self.signed)?;
        match dice.within(1..=8) {
            1 => proposal.actions = vec![cast::transfer(ATTACKER, 1)],
            2 => proposal.expires_ms += 100 * BLOCK_MS,
            3 => proposal.sequence = self.all[&proposal.vault].sequence,
            4 => proposal.vault = dice.pick(&self.addresses())?,
            _ => {}
        }
        Some(carrier::Action::Proposal(proposal.into(), approvals).into())
    }

    /// Uses the proposal's sequence number up, if it may run.
    pub(super) fn allow(
        &mut self,
        proposal: &Proposal,
        approvals: &[Approval],
        now: Moment,
    ) -> Result<(), Failure> {
        let is_true =
            |approval| self.signed.iter().any(|(own, signed)| own == proposal && signed.contains(approval));
        require(approvals.iter().all(is_true), "bad_approval")?;
        let vault = self.all.get_mut(&proposal.vault).ok_or_else(|| failure("no_such_vault"))?;
        require(vault.sequence == proposal.sequence, "wrong_sequence")?;
        require(now.time_ms <= proposal.expires_ms, "proposal_expired")?;
        let approved =
            vault.members.iter().filter(|member| approvals.iter().any(|one| one.member == **member));
        require(approved.count() >= vault.threshold.into(), "too_few_approvals")?;
        vault.sequence += 1;
        Ok(())
    }
}

impl Workload for Vaults {
    fn actions(&mut self, dice: &mut Dice, signer: &Address, scene: Scene<'_>) -> Vec<Action> {
        if !scene.risks_protocol_2(dice, signer) {
            Vec::new()
        } else if self.all.contains_key(signer) || dice.chance(10) {
            vec![Replace(terms(dice)).into()]
        } else if self.all.len() < 2 {
            let (salt, terms) = ([0; 16], terms(dice));
            let to = vault::address(signer, &salt, &terms);
            let funds = tamandua_ledger::modules::bank::Action::Transfer { to, amount: Amount(50_000) };
            vec![Create { salt, terms }.into(), funds.into()]
        } else {
            Vec::new()
        }
    }

    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt, _: Moment) -> Result<()> {
        replay(&mut self.all, transaction, receipt, |all, action| match action {
            Action::Vault(action) => Some(apply(all, &transaction.body().signer, action)),
            _ => None,
        })
    }

    fn check(&mut self, state: &State, _: &Summary) -> Result<()> {
        let record = |(address, vault): (_, &Vault)| {
            (record_key(address), codec::encode(&(&vault.members, vault.threshold, vault.sequence)))
        };
        compare(state, vault::PREFIX, self.all.iter().map(record)).context("among the vaults")
    }

    fn kinds(&self, action: &Action, _: &[u8]) -> Vec<&'static str> {
        match action {
            Action::Vault(Create { .. }) => vec!["vault create"],
            Action::Vault(_) => vec!["vault replace"],
            Action::Carrier(carrier::Action::Proposal(proposal, _)) if proposal.actions.is_empty() => {
                vec!["vault cancel"]
            }
            Action::Carrier(carrier::Action::Proposal(..)) => vec!["vault proposal"],
            Action::Carrier(_) => vec!["sponsored"],
            _ => Vec::new(),
        }
    }
}
