//! Receivers who race for a name, and owners who deposit to them. After the run each secret must be recovered.

mod proofs;
mod rules;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use tamandua_client::modules::escrow::Escrow as Reader;
use tamandua_client::{Client, Head};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::escrow;
use tamandua_ledger::modules::escrow::Action::{Deposit, Register};
use tamandua_ledger::{Action, Address, Chain, Failure, Height, Receipt, Summary, Transaction};
use tamandua_primitives::codec;
use tamandua_verenc::{Kind, PublicKey};

use self::proofs::{LATTICE, PURPOSE};
use self::rules::Registry;
use super::model::{compare, label, replay};
use super::{Moment, Scene, State, Workload};
use crate::cast;
use crate::dice::Dice;

pub(super) struct Escrow(Registry);

impl Escrow {
    pub(super) fn new(chain: &Chain) -> Self {
        Self(Registry { chain: chain.hash, receivers: BTreeMap::new(), deposits: BTreeMap::new() })
    }

    fn register(&self, dice: &mut Dice, signer: &Address, name: Label, vault: usize) -> Action {
        let (mut key, mut made_for) = (proofs::vault_key(vault).clone(), (*signer, name.clone()));
        match dice.within(1..=16) {
            1 => key = PublicKey::MlKem512(Box::new([0xff; 800])),
            2 => made_for.0 = cast::address(cast::ATTACKER),
            3 => made_for.1 = label("elsewhere"),
            _ => {}
        }
        Register { name, key, possession: proofs::possession(self.0.chain, &made_for.0, &made_for.1, vault) }
            .into()
    }

    /// Most of the false ones are refused before the dear part of their proof.
    fn deposit(
        &self,
        dice: &mut Dice,
        signer: &Address,
        receiver: Label,
        vault: usize,
        is_newer: bool,
    ) -> Action {
        let mut sealed = proofs::proof(self.0.chain, signer, vault, is_newer).sealed.clone();
        let (binding, other) = (sealed.claim.binding.clone(), cast::address(cast::ATTACKER).0.0);
        match dice.within(1..=16) {
            1 => sealed.claim.binding = binding.on_chain(self.0.chain.0, other),
            2 => sealed.claim.binding = binding.on_chain(other, signer.0.0),
            3 => sealed.claim.scheme = "dkgith-64-48".parse().expect("it is a scheme"),
            4 => drop(sealed.proof.pop()),
            5 => {
                let place = dice.place(sealed.proof.len());
                sealed.proof[place] ^= 1;
            }
            _ => {}
        }
        Deposit { receiver, sealed: sealed.into() }.into()
    }
}

impl Workload for Escrow {
    fn actions(&mut self, dice: &mut Dice, signer: &Address, scene: Scene<'_>) -> Vec<Action> {
        let name = label(dice.one_of(["vault", "vault", "vault", "spare"]));
        let (any, known) = (dice.one_of([0, 0, 0, 1, 1, LATTICE]), self.0.receivers.get(&name));
        let vault = known.filter(|_| dice.chance(90)).map_or(any, |receiver| receiver.vault);
        let (registers, deposits) = match (known, dice.within(1..=10)) {
            (None, 1) | (Some(_), 3..) => (false, true),
            (None, 2 | 3) => (true, true),
            _ => (true, false),
        };
        let is_newer = dice.chance(30) && scene.risks_protocol_2(dice, signer);
        let register = registers.then(|| self.register(dice, signer, name.clone(), vault));
        register
            .into_iter()
            .chain(deposits.then(|| self.deposit(dice, signer, name, vault % LATTICE, is_newer)))
            .collect()
    }

    fn screen(&self, signer: &Address, action: &Action) -> Result<(), Failure> {
        if let Action::Escrow(action) = action { self.0.screen(signer, action) } else { Ok(()) }
    }

    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt, now: Moment) -> Result<()> {
        replay(&mut self.0, transaction, receipt, |registry, action| match action {
            Action::Escrow(action) => {
                Some(registry.apply(&receipt.signer, action, now.height).map(|()| Vec::new()))
            }
            _ => None,
        })
    }

    fn check(&mut self, state: &State, _: &Summary) -> Result<()> {
        compare(state, escrow::PREFIX, self.0.entries()).context("among the receivers and deposits")
    }

    fn kinds(&self, action: &Action, _: &[u8]) -> Vec<&'static str> {
        match action {
            Action::Escrow(Register { .. }) => vec!["escrow register"],
            Action::Escrow(Deposit { .. }) => vec!["escrow deposit"],
            _ => Vec::new(),
        }
    }

    fn audit(&self, client: &mut Client, head: &Head, _: Height) -> Result<()> {
        let mut reader = Reader::new(client, head);
        let receivers = reader.receivers()?;
        ensure!(
            receivers.iter().map(|found| &found.name).eq(self.0.receivers.keys()),
            "it lists other receivers"
        );
        for (found, own) in receivers.iter().zip(self.0.receivers.values()) {
            ensure!(
                reader.key(found)? == *proofs::vault_key(own.vault),
                "it has another key of {}",
                found.name
            );
        }
        let deposits = reader.deposits(None, None)?;
        let records: BTreeMap<_, _> =
            deposits.iter().map(|found| (found.id.0, codec::encode(found))).collect();
        ensure!(
            records.values().eq(self.0.deposits.values().map(|own| &own.record)),
            "it lists other deposits"
        );
        for deposit in &deposits {
            let vault = proofs::vault_secret(self.0.receivers[&deposit.receiver].vault);
            let backup = reader.backup(deposit)?;
            let is_same = backup.recover(&vault)?.public_key()?
                == proofs::secret_of(&deposit.owner, deposit.kind == Kind::X25519).public_key()?;
            ensure!(
                is_same && backup.claim.binding.label() == PURPOSE,
                "deposit {} holds another secret",
                deposit.id
            );
        }
        Ok(())
    }
}
