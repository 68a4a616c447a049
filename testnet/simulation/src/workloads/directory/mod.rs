//! Operators who race for a name, publish epochs and periods, hand over, and now and then try to rewrite a tree.

mod operator;
mod rules;

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use tamandua_client::modules::directory::Directory as Reader;
use tamandua_client::{Client, Head};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::directory::Action::{Create, HandOver, Move, Publish, SetRecovery};
use tamandua_ledger::modules::directory::{self, Change, Set, Url, record_key, recovery_key};
use tamandua_ledger::{Action, Address, Failure, Height, Receipt, Summary, Transaction};
use tamandua_primitives::codec;

use self::operator::{Operator, WEAK_KEY, check_keys};
use self::rules::Directory;
use super::model::{compare, label, replay, require};
use super::{Moment, Scene, State, Workload};
use crate::dice::Dice;

#[derive(Default)]
pub(super) struct Directories {
    all: BTreeMap<Label, Directory>,
    operator: Operator,
    /// Who has sent something, and so may be given a role.
    signers: Vec<Address>,
}

fn url(dice: &mut Dice) -> Url {
    format!("https://{}.example", dice.within(0..=9)).parse().expect("it is a URL")
}

impl Directories {
    fn create(&mut self, dice: &mut Dice, name: Label) -> directory::Action {
        let mut anchors = self.operator.first_anchors(dice);
        if dice.chance(5) {
            anchors[dice.one_of(Set::ALL)].key = WEAK_KEY;
        }
        // Blocks are whole seconds apart, so these end at a block or just after one.
        let period_ms = if dice.chance(5) { 999 } else { dice.one_of([1000, 1001, 2000, 2000, 2001]) };
        Create { name, url: url(dice), period_ms, anchors: anchors.into() }
    }

    /// Mostly the next epoch. Sometimes the one after comes with it, or in its place.
    fn publish(&mut self, dice: &mut Dice, name: &Label) -> Vec<directory::Action> {
        let directory = &self.all[name];
        let (anchors, number) = (directory.latest().anchors, directory.epochs.len() as u64);
        let first = match dice.chance(40) {
            true => self.operator.period(dice, anchors, number),
            false => self.operator.insertions(dice, anchors, number),
        };
        let epochs = match dice.within(1..=20) {
            1 => vec![self.operator.insertions(dice, first.anchors, number + 1)],
            2 => vec![first.clone(), self.operator.insertions(dice, first.anchors, number + 1)],
            _ => vec![first],
        };
        epochs.into_iter().map(|epoch| Publish(name.clone(), epoch.into())).collect()
    }
}

impl Workload for Directories {
    fn insiders(&self) -> Vec<Address> {
        self.all
            .values()
            .flat_map(|directory| directory.recovery.into_iter().chain([directory.operator]))
            .collect()
    }

    fn actions(&mut self, dice: &mut Dice, signer: &Address, scene: Scene<'_>) -> Vec<Action> {
        let own = self.all.iter().filter(|(_, directory)| directory.operator == *signer);
        let own = dice.pick(&Vec::from_iter(own.map(|(name, _)| name.clone())));
        let name = own.unwrap_or_else(|| label(dice.one_of(["main", "main", "spare"])));
        if !self.signers.contains(signer) {
            self.signers.push(*signer);
        }
        if dice.chance(25) && scene.risks_protocol_2(dice, signer) {
            let to = dice.pick(&self.signers).unwrap_or(*signer);
            return vec![
                if dice.chance(50) {
                    HandOver(name, to)
                } else {
                    SetRecovery(name, dice.chance(80).then_some(to))
                }
                .into(),
            ];
        }
        let actions = match (self.all.contains_key(&name), dice.within(1..=20)) {
            (false, 2..) | (true, 1) => vec![self.create(dice, name)],
            (false, _) | (true, 2 | 3) => vec![Move(name, url(dice))],
            (true, 4) => [vec![Move(name.clone(), url(dice))], self.publish(dice, &name)].concat(),
            (true, _) => self.publish(dice, &name),
        };
        actions.into_iter().map(Action::from).collect()
    }

    fn screen(&self, _: &Address, action: &Action) -> Result<(), Failure> {
        match action {
            Action::Directory(Create { period_ms, anchors, .. }) => {
                require(*period_ms >= 1000, "period_too_short").and_then(|()| check_keys(anchors))
            }
            Action::Directory(Publish(_, epoch)) => self.operator.screen(epoch),
            _ => Ok(()),
        }
    }

    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt, now: Moment) -> Result<()> {
        replay(&mut self.all, transaction, receipt, |all, action| {
            let Action::Directory(action) = action else { return None };
            let applied =
                rules::apply(all, (&receipt.signer, now), action, |epoch| self.operator.roots_before(epoch));
            Some(applied.map(|()| Vec::new()))
        })
    }

    fn check(&mut self, state: &State, _: &Summary) -> Result<()> {
        let records = self.all.iter().map(|(name, directory)| (record_key(name), directory.encode()));
        let recovery = |(name, directory): (_, &Directory)| {
            Some((recovery_key(name), codec::encode(&directory.recovery?)))
        };
        compare(state, directory::PREFIX, records.chain(self.all.iter().filter_map(recovery)))
            .context("among the directories")
    }

    fn kinds(&self, action: &Action, _: &[u8]) -> Vec<&'static str> {
        let Action::Directory(action) = action else { return Vec::new() };
        vec![match action {
            Create { .. } => "directory create",
            Publish(_, epoch) if matches!(epoch.change, Change::Period(_)) => "directory period",
            Publish(..) => "directory epoch",
            HandOver(..) => "directory handover",
            SetRecovery(..) => "directory recovery key",
            _ => "directory move",
        }]
    }

    /// An outsider's audit, of every epoch whose block the archive keeps.
    fn audit(&self, client: &mut Client, _: &Head, earliest: Height) -> Result<()> {
        for (name, directory) in &self.all {
            let reader = Reader::open(client, name.clone())?;
            ensure!(codec::encode(reader.record()) == directory.encode(), "it has another record of {name}");
            let since = directory.auditable_since(earliest);
            let periods = directory.epochs[since + 1..].iter().filter(|epoch| epoch.begins_period).count();
            let audit = reader.audit(client, since as u64, |_| ())?;
            ensure!(audit.periods == periods as u64, "the audit of {name} went through other periods");
        }
        Ok(())
    }
}
