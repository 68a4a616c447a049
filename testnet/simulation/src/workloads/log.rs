//! Several writers on one log, while its owner binds and rotates keys. The model takes a transaction's leaves all at
//! once, so a checkpoint that equals the model's holds no part of one.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use tamandua_client::modules::log::Log as Reader;
use tamandua_client::{Client, Head};
use tamandua_ledger::modules::log::{self, Device, Step, key_id};
use tamandua_ledger::modules::{Label, read_record};
use tamandua_ledger::{Action, Address, Failure, Height, Receipt, Summary, Transaction};
use tamandua_primitives::rfc6962::{Tree, leaf_hash};
use tamandua_primitives::{Hash, codec};

use super::model::{failure, replay};
use super::{Moment, Scene, State, Workload};
use crate::cast::{self, CROWD};
use crate::dice::Dice;

/// Whoever creates the log owns it. At first the crowd may append, and the sender only if it is the owner.
#[derive(Clone, Default)]
pub(super) struct Log {
    owner: Option<Address>,
    writers: Vec<Address>,
    /// The writers as they were before the last change, which a late change would start from.
    former: Vec<Address>,
    leaves: Vec<Vec<u8>>,
    /// Each ring's keys and devices, oldest first.
    rings: BTreeMap<Hash, (Vec<Hash>, Vec<Device>)>,
    /// The index of each of a device's leaves.
    bound: BTreeMap<Device, Vec<u64>>,
}

fn name() -> Label {
    "log".parse().expect("it is a label")
}

fn writers() -> Vec<Address> {
    CROWD.map(cast::address).collect()
}

fn settings_hash(owner: &Address, writers: &[Address]) -> Hash {
    Hash::of("tamandua/log/settings", &(owner, writers))
}

fn require(holds: bool, otherwise: Failure) -> Result<(), Failure> {
    holds.then_some(()).ok_or(otherwise)
}

impl Log {
    fn apply(&mut self, signer: &Address, step: &Step) -> Result<Vec<u8>, Failure> {
        if let Step::Create { writers } = step {
            self.writers.clone_from(writers);
            return require(self.owner.replace(*signer).is_none(), log::LOG_EXISTS).map(|()| Vec::new());
        }
        let (is_owner, first) = (self.owner.ok_or(log::NO_SUCH_LOG)? == *signer, self.leaves.len() as u64);
        match step {
            Step::Append { leaves } => {
                require(is_owner || self.writers.contains(signer), log::NOT_A_WRITER)?;
                self.leaves.extend_from_slice(leaves);
            }
            _ if !is_owner => return Err(log::NOT_THE_OWNER),
            Step::Amend { before, writers, .. } => {
                require(*before == settings_hash(signer, &self.writers), failure("settings_changed"))?;
                self.former = std::mem::replace(&mut self.writers, writers.clone());
                return Ok(Vec::new());
            }
            Step::Bind { ring, key, devices } => {
                let present = self.rings.get(ring).and_then(|(keys, _)| keys.last().copied());
                require(present.unwrap_or(*ring) == key_id(key), log::KEY_NOT_CURRENT)?;
                if present.is_none() {
                    self.claim(*ring, key)?;
                }
                for device in devices {
                    require(!self.bound.contains_key(device), log::ALREADY_BOUND)?;
                    self.rings.entry(*ring).or_default().1.push(device.clone());
                    self.give(device, key);
                }
            }
            Step::Rotate { ring, old, key, devices } => {
                let current = self.rings.get(ring).filter(|(keys, _)| keys.last() == Some(old));
                require(current.ok_or(log::KEY_NOT_CURRENT)?.1 == *devices, log::WRONG_DEVICES)?;
                self.claim(*ring, key)?;
                devices.iter().for_each(|device| self.give(device, key));
            }
            _ => unreachable!("no other kind is sent"),
        }
        Ok(codec::encode(&(first, self.leaves.len() as u64)))
    }

    fn claim(&mut self, ring: Hash, key: &[u8]) -> Result<(), Failure> {
        require(self.rings.values().all(|(keys, _)| !keys.contains(&key_id(key))), log::KEY_ALREADY_USED)?;
        self.rings.entry(ring).or_default().0.push(key_id(key));
        Ok(())
    }

    fn give(&mut self, device: &Device, key: &[u8]) {
        let indexes = self.bound.entry(device.clone()).or_default();
        let previous = indexes.iter().skip(1).next_back().copied();
        indexes.push(self.leaves.len() as u64);
        self.leaves
            .push([&b"\xfftamandua/binding/1\0"[..], &codec::encode(&(device, key, previous))].concat());
    }

    fn tree(&self) -> Tree {
        let mut tree = Tree::default();
        self.leaves.iter().for_each(|leaf| tree.push(leaf_hash(leaf), |_, _| ()));
        tree
    }

    /// A binding or a rotation that would apply now, but for the odd device that is left out.
    fn change_of_keys(&self, dice: &mut Dice) -> Step {
        let key = vec![dice.within(0..=20) as u8];
        if let Some((&ring, (keys, devices))) =
            dice.pick(&Vec::from_iter(&self.rings)).filter(|_| dice.chance(75))
        {
            let devices = devices[usize::from(devices.len() > 1 && dice.chance(20))..].to_vec();
            return Step::Rotate { ring, old: keys[keys.len() - 1], key, devices };
        }
        let count = dice.within(1..=3);
        let device = |_| Device::new("carol", &dice.within(0..=30).to_string()).expect("the names are short");
        Step::Bind { ring: key_id(&key), key, devices: (0..count).map(device).collect() }
    }
}

impl Workload for Log {
    fn actions(&mut self, dice: &mut Dice, signer: &Address, scene: Scene<'_>) -> Vec<Action> {
        let mut steps = Vec::from_iter(self.owner.is_none().then(|| Step::Create { writers: writers() }));
        if dice.chance(if self.owner.is_none_or(|owner| owner == *signer) { 75 } else { 10 }) {
            steps.push(self.change_of_keys(dice));
        }
        let amends = self.owner.filter(|owner| dice.chance(if owner == signer { 40 } else { 3 }));
        if let Some(owner) = amends.filter(|_| scene.risks_protocol_2(dice, signer)) {
            let before = settings_hash(&owner, if dice.chance(70) { &self.writers } else { &self.former });
            let writers = writers().into_iter().filter(|_| dice.chance(85)).collect();
            steps.push(Step::Amend { before, owner, writers });
        }
        for _ in 0..dice.within(u64::from(steps.is_empty())..=2) {
            steps.push(Step::Append {
                leaves: (0..dice.within(1..=4)).map(|_| dice.salt().to_vec()).collect(),
            });
        }
        steps.into_iter().map(|step| log::Action { log: name(), step }.into()).collect()
    }

    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt, _: Moment) -> Result<()> {
        replay(self, transaction, receipt, |model, action| match action {
            Action::Log(action) => Some(model.apply(&transaction.body().signer, &action.step)),
            _ => None,
        })
    }

    fn check(&mut self, state: &State, _: &Summary) -> Result<()> {
        let found = state.get(&log::tree_key(&name())).and_then(read_record::<Tree>);
        ensure!(
            found == self.owner.map(|_| self.tree()),
            "the log's checkpoint is not that of whole transactions"
        );
        let settings = state.get(&log::settings_key(&name())).and_then(read_record::<log::Settings>);
        ensure!(
            settings.is_none_or(|settings| settings.writers == self.writers),
            "the log has other writers"
        );
        Ok(())
    }

    fn kinds(&self, action: &Action, _: &[u8]) -> Vec<&'static str> {
        let Action::Log(action) = action else { return Vec::new() };
        match action.step {
            Step::Append { .. } => vec!["log append"],
            Step::Bind { .. } => vec!["log bind"],
            Step::Rotate { .. } => vec!["log rotate"],
            Step::Amend { .. } => vec!["log amend"],
            _ => Vec::new(),
        }
    }

    /// The root is the model's, so what verifies against it is too.
    fn audit(&self, client: &mut Client, head: &Head, _: Height) -> Result<()> {
        let (mut reader, tree) = (Reader::new(client, *head, name()), self.tree().checkpoint());
        if tree.size > 0 {
            ensure!(reader.leaves(tree, 0)? == self.leaves, "it has other leaves");
            reader.prove(tree, &Vec::from_iter(0..tree.size))?;
            let last = &self.leaves[self.leaves.len() - 1];
            let first = self.leaves.iter().position(|leaf| leaf == last).map(|index| index as u64);
            ensure!(
                reader.find(tree, leaf_hash(last))?.map(|(index, _)| index) == first,
                "it finds another leaf"
            );
        }
        Ok(())
    }
}
