//! What the models share.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use parking_lot::Mutex;
use tamandua_dictionary::{Key, Value};
use tamandua_ledger::modules::Label;
use tamandua_ledger::{Action, Failure, Outcome, Receipt, Transaction};
use tamandua_primitives::codec;

use super::State;

/// A model spells its codes out, since they are hashed into receipts and must never change.
pub(super) fn failure(code: &str) -> Failure {
    let bytes = codec::encode(code);
    codec::decode(&bytes, bytes.len()).expect("a failure is its code")
}

pub(super) fn require(holds: bool, otherwise: &str) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(failure(otherwise)) }
}

pub(super) fn label(text: &str) -> Label {
    text.parse().expect("it is a label")
}

/// Runs a transaction on `model`, all or nothing, and checks that the receipt agrees. `apply` gives an action's
/// output or its failure, or `None` if the action is another module's.
///
/// A failure for an empty tail is believed, since no model has a tail.
pub(super) fn replay<M: Clone>(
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
pub(super) fn entries_beside<'a>(
    state: &'a State,
    key: &Key,
) -> impl Iterator<Item = (&'a Key, &'a Value)> + use<'a> {
    let prefix = key[0];
    state.iter().filter(move |(key, _)| key[0] == prefix)
}

/// Checks that the module of `prefix` has these entries, byte for byte, and no others.
pub(super) fn compare(
    state: &State,
    prefix: u8,
    expected: impl IntoIterator<Item = (Key, Vec<u8>)>,
) -> Result<()> {
    let mut expected = BTreeMap::from_iter(expected);
    for (key, value) in state.iter().filter(|(key, _)| key[0] == prefix) {
        let Some(bytes) = expected.remove(key) else { bail!("the entry {key:?} should not be there") };
        ensure!(bytes == value[..], "the entry {key:?} is not the model's");
    }
    expected.keys().next().map_or(Ok(()), |key| bail!("the entry {key:?} is missing"))
}

/// Keeps dear results for all seeds of a process. Each follows from its key alone, so no seed affects another.
pub(super) struct Cache<K, V>(Mutex<BTreeMap<K, V>>);

impl<K: Ord, V: Clone> Cache<K, V> {
    pub(super) const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub(super) fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        if let Some(value) = self.0.lock().get(&key) {
            return value.clone();
        }
        let value = make();
        self.0.lock().entry(key).or_insert(value).clone()
    }
}
