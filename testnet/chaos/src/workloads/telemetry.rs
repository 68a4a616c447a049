//! Counts that repeat and race. None may be counted twice, and an epoch's totals must be those that its receipts tell.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tamandua_client::{Client, Head, Landed};
use tamandua_credentials::attribute::{MasterSecret, Scheme};
use tamandua_ledger::modules::telemetry::{
    self, Count, Counts, Epoch, Field, FieldType, Founding, Opening, Settings, Site, Tally, Verdict,
    attribute, epoch_key, verdicts,
};
use tamandua_ledger::{Action, Address, Chain, Transaction};
use tamandua_primitives::SigningKey;

use super::{Applied, Workload, applied, name, regular};

pub(super) struct Telemetry;

/// A tenant, and its first epoch, which outlasts any run.
fn found(owner: &Address) -> Vec<Action> {
    let master = MasterSecret::from_seed(Scheme::plain(32).expect("it is in range"), &owner.0.0);
    let sites = vec![Site { account: *owner, url: "https://site.example".into() }];
    let settings = Settings {
        owner: *owner,
        quota: 5,
        reuse: 2,
        epoch_seconds: 30 * 86_400,
        pseudonym_epochs: 0,
        fields: vec![Field { name: "ms".into(), kind: FieldType::Int }],
        issuers: sites.clone(),
        collectors: sites,
    };
    let (key, proof) = master.derive_with_proof(&attribute(1)).expect("it takes an epoch");
    let opening =
        Opening { epoch: 1, master_key: master.public().to_bytes(), key: *key.public().as_bytes(), proof };
    let create = telemetry::Action::Create(name(owner), Founding::new(&name(owner), &master, settings));
    vec![create.into(), telemetry::Action::Open(name(owner), opening).into()]
}

impl Workload for Telemetry {
    fn share(&self) -> u32 {
        4
    }

    fn signer(&self, rng: &mut ChaCha8Rng) -> SigningKey {
        regular(rng)
    }

    fn actions(&self, rng: &mut ChaCha8Rng, _: &Chain, signer: &Address) -> Vec<Action> {
        if rng.random_bool(0.2) {
            return found(signer);
        }
        let tally = if rng.random() { Tally::Issued } else { Tally::Used };
        let count =
            |_| Count { tag: [rng.random_range(..32); 16], request: [rng.random_range(..8); 16], amount: 1 };
        let counts = BTreeSet::from_iter((0..4).map(count)).into_iter().collect();
        vec![telemetry::Action::Count(name(signer), Counts { epoch: 1, tally, counts }).into()]
    }

    fn audit(&self, client: &mut Client, head: &Head, landed: &[(Transaction, Landed)]) -> Result<()> {
        let mut tenants = BTreeMap::<_, [BTreeSet<_>; 2]>::new();
        for Applied { action, output, .. } in applied(landed) {
            let Action::Telemetry(telemetry::Action::Count(name, Counts { tally, counts, .. })) = action
            else {
                continue;
            };
            let counted = &mut tenants.entry(name).or_default()[usize::from(*tally == Tally::Used)];
            for (count, verdict) in counts.iter().zip(verdicts(output).context("a count has no verdicts")?) {
                ensure!(
                    verdict != Verdict::Counted || counted.insert(count),
                    "{name} counted a request twice"
                );
            }
        }
        ensure!(!tenants.is_empty(), "nothing was counted");
        for (name, counted) in tenants {
            let epoch: Epoch = client.record(head, &epoch_key(name, 1))?.context("an epoch is gone")?;
            ensure!(
                [epoch.issued, epoch.used] == counted.map(|set| set.len() as u64),
                "{name} has other totals"
            );
        }
        Ok(())
    }
}
