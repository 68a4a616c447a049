//! Writes and deletions of a few names, guarded by assertions on what others are writing.

use anyhow::{Result, ensure};
use tamandua_dictionary::Value;
use tamandua_ledger::modules::kv::{self, ASSERTION_FAILED, Condition, Name, entry_key};
use tamandua_ledger::{Action, Address, Failure, Receipt, Summary, Transaction};
use tamandua_primitives::codec;

use super::model::{entries_beside, replay};
use super::{Moment, Scene, State, Workload};
use crate::cast::{self, CROWD};
use crate::dice::Dice;

#[derive(Clone, Default)]
pub(super) struct Kv(State);

fn name(number: u64) -> Name {
    Name::new(&[b'a' + number as u8]).expect("one byte fits")
}

impl Kv {
    fn apply(&mut self, signer: &Address, action: &kv::Action) -> Result<Vec<u8>, Failure> {
        match action {
            kv::Action::Get(name) => return Ok(codec::encode(&self.0.get(&entry_key(signer, name)))),
            kv::Action::Put(name, value) => drop(self.0.insert(entry_key(signer, name), value.clone())),
            kv::Action::Delete(name) => drop(self.0.remove(&entry_key(signer, name))),
            kv::Action::Assert(owner, name, condition) => {
                match (condition, self.0.get(&entry_key(owner, name))) {
                    (Condition::Absent, None) | (Condition::Present, Some(_)) => {}
                    (Condition::Equals(expected), Some(found)) if expected == found => {}
                    _ => return Err(ASSERTION_FAILED),
                }
            }
            _ => unreachable!("no other kind is sent"),
        }
        Ok(Vec::new())
    }
}

impl Workload for Kv {
    fn actions(&mut self, dice: &mut Dice, _: &Address, Scene { state, .. }: Scene<'_>) -> Vec<Action> {
        let count = dice.within(1..=3);
        let action = |_| {
            let name = name(dice.within(0..=2));
            Action::from(match dice.within(1..=10) {
                1..=5 => kv::Action::Put(name, Value::from(dice.within(0..=1000))),
                6..=8 => kv::Action::Delete(name),
                9 => kv::Action::Get(name),
                _ => {
                    let owner = cast::address(CROWD.start + dice.place(CROWD.len()));
                    let now = state
                        .get(&entry_key(&owner, &name))
                        .cloned()
                        .map_or(Condition::Absent, Condition::Equals);
                    kv::Action::Assert(owner, name, dice.one_of([now, Condition::Present]))
                }
            })
        };
        (0..count).map(action).collect()
    }

    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt, _: Moment) -> Result<()> {
        replay(self, transaction, receipt, |kv, action| match action {
            Action::Kv(action) => Some(kv.apply(&transaction.body().signer, action)),
            _ => None,
        })
    }

    fn check(&mut self, state: &State, _: &Summary) -> Result<()> {
        let entries = entries_beside(state, &entry_key(&cast::address(CROWD.start), &name(0)));
        ensure!(entries.eq(&self.0), "the named values are not those that the receipts lead to");
        Ok(())
    }
}
