//! Directories that are made and then move. Each must be its maker's, at an address from the last block that gave one.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tamandua_client::{Client, Head, Landed};
use tamandua_ledger::modules::directory::{self, Record, Sets, record_key};
use tamandua_ledger::{Action, Address, Chain, Transaction};
use tamandua_ozks::{Anchor, Prover, Tree};
use tamandua_primitives::SigningKey;

use super::{Applied, Workload, applied, name, regular};

pub(super) struct Directory;

impl Workload for Directory {
    fn share(&self) -> u32 {
        3
    }

    fn signer(&self, rng: &mut ChaCha8Rng) -> SigningKey {
        regular(rng)
    }

    fn actions(&self, rng: &mut ChaCha8Rng, _: &Chain, signer: &Address) -> Vec<Action> {
        let (name, url) =
            (name(signer), format!("https://{}.example", rng.random::<u64>()).parse().expect("it is a URL"));
        if rng.random_bool(0.8) {
            return vec![directory::Action::Move(name, url).into()];
        }
        let anchor = |set: directory::Set| Anchor {
            key: Prover::new(&[set as u8; 32], 0).public_key(),
            root: Tree::default().root(),
        };
        vec![
            directory::Action::Create { name, url, period_ms: 86_400_000, anchors: Sets::new(anchor).into() }
                .into(),
        ]
    }

    fn audit(&self, client: &mut Client, head: &Head, landed: &[(Transaction, Landed)]) -> Result<()> {
        let mut given = BTreeMap::<_, BTreeMap<_, Vec<_>>>::new();
        for Applied { action, signer, height, .. } in applied(landed) {
            if let Action::Directory(
                directory::Action::Create { url, .. } | directory::Action::Move(_, url),
            ) = action
            {
                given.entry(signer).or_default().entry(height).or_default().push(url);
            }
        }
        ensure!(!given.is_empty(), "no directory was made");
        for (operator, mut urls) in given {
            let record: Record =
                client.record(head, &record_key(&name(&operator)))?.context("a directory is gone")?;
            let is_last = urls.pop_last().is_some_and(|(_, urls)| urls.contains(&&record.url));
            ensure!(
                is_last && record.operator == operator,
                "the directory of {operator} is not where it last moved"
            );
        }
        Ok(())
    }
}
