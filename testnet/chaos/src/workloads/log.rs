//! Batches of leaves, each signer's in a log of its own. A log must be its landed batches, each whole, and no more.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tamandua_client::modules::log::Log as Reader;
use tamandua_client::{Client, Head, Landed};
use tamandua_ledger::modules::log::{self, Appended, Step};
use tamandua_ledger::{Action, Address, Chain, Outcome, Transaction};

use super::{Workload, name};

pub(super) struct Log;

impl Workload for Log {
    /// It does not know whether the log is there yet, so many of these fail.
    fn actions(&self, rng: &mut ChaCha8Rng, _: &Chain, signer: &Address) -> Vec<Action> {
        let create = rng.random_bool(0.3).then(|| Step::Create { writers: Vec::new() });
        let leaves = (0..rng.random_range(1..=9)).map(|_| rng.random::<[u8; 8]>().to_vec()).collect();
        let steps = create.into_iter().chain([Step::Append { leaves }]);
        steps.map(|step| log::Action { log: name(signer), step }.into()).collect()
    }

    fn audit(&self, client: &mut Client, head: &Head, landed: &[(Transaction, Landed)]) -> Result<()> {
        let mut logs = BTreeMap::<_, BTreeMap<_, _>>::new();
        let applied =
            landed.iter().filter(|(_, landed)| matches!(landed.receipt.outcome, Outcome::Applied { .. }));
        for (transaction, landed) in applied {
            for (place, action) in transaction.body().actions.iter().enumerate() {
                if let Action::Log(log::Action { log, step: Step::Append { leaves } }) = action {
                    let at = Appended::of(&landed.receipt, place).context("an append has no output")?;
                    logs.entry(log).or_default().insert(at.first_index, leaves);
                }
            }
        }
        // Each costs a proof of its own.
        for (name, batches) in logs.into_iter().take(100) {
            let mut reader = Reader::new(client, *head, name.clone());
            let found = reader.checkpoint().and_then(|tree| reader.leaves(tree, 0))?;
            ensure!(found.iter().eq(batches.into_values().flatten()), "log {name} is not its whole batches");
        }
        Ok(())
    }
}
