//! Pairs of new values, each pair in one transaction. The chain must hold both or neither.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tamandua_client::{Client, Head, Landed};
use tamandua_dictionary::{Key, Value};
use tamandua_ledger::modules::kv::{self, Name, entry_key};
use tamandua_ledger::{Action, Address, Chain, Outcome, Transaction};
use tamandua_primitives::PublicKey;

use super::Workload;

pub(super) struct Kv;

impl Workload for Kv {
    fn actions(&self, rng: &mut ChaCha8Rng, _: &Chain, _: &Address) -> Vec<Action> {
        let put = |_| {
            let name = Name::new(&rng.random::<[u8; 8]>()).expect("eight bytes fit");
            kv::Action::Put(name, Value::from(rng.random::<u64>())).into()
        };
        (0..2).map(put).collect()
    }

    fn audit(&self, client: &mut Client, head: &Head, landed: &[(Transaction, Landed)]) -> Result<()> {
        let mut expected = BTreeMap::new();
        let applied =
            landed.iter().filter(|(_, landed)| matches!(landed.receipt.outcome, Outcome::Applied { .. }));
        for body in applied.map(|(transaction, _)| transaction.body()) {
            for action in &body.actions {
                if let Action::Kv(kv::Action::Put(name, value)) = action {
                    expected.insert(entry_key(&body.signer, name), value.clone());
                }
            }
        }
        let prefix = Key::new(&entry_key(&Address(PublicKey([0; 32])), &Name::new(b"")?)[..1])?;
        let entries = client.list(head, head.height(), &prefix, usize::MAX)?;
        ensure!(entries.into_iter().eq(expected), "the named values are not those that the receipts lead to");
        Ok(())
    }
}
