//! Votes of two validators, which never pass. Each ballot must have just the power of the votes that landed.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tamandua_client::{Client, Head, Landed};
use tamandua_ledger::FeePrice;
use tamandua_ledger::modules::validators::{self, Ballot, Proposal, ballot_key};
use tamandua_ledger::{Action, Address, Chain, Transaction};
use tamandua_primitives::SigningKey;
use tamandua_testnet::test_key;

use super::{Applied, Workload, applied};

pub(super) struct Validators;

impl Workload for Validators {
    fn share(&self) -> u32 {
        2
    }

    fn signer(&self, rng: &mut ChaCha8Rng) -> SigningKey {
        test_key(&format!("validator{}", rng.random_range(0..2)))
    }

    /// It does not know the version of the set, so many of these are stale.
    fn actions(&self, rng: &mut ChaCha8Rng, _: &Chain, _: &Address) -> Vec<Action> {
        let proposal = Proposal::FeePrice(FeePrice(rng.random_range(1..=24)));
        vec![validators::Action::Vote { set_version: rng.random_range(0..4), proposal }.into()]
    }

    fn audit(&self, client: &mut Client, head: &Head, landed: &[(Transaction, Landed)]) -> Result<()> {
        let (rules, mut voters) = (client.rules(head)?, BTreeMap::<_, Vec<_>>::new());
        for Applied { action, signer, .. } in applied(landed) {
            if let Action::Validators(validators::Action::Vote { set_version, proposal }) = action {
                voters.entry(ballot_key(*set_version, proposal)).or_default().push(signer);
            }
        }
        ensure!(!voters.is_empty(), "no vote was counted");
        for (key, mut expected) in voters {
            let ballot: Ballot = client.record(head, &key)?.context("a ballot is gone")?;
            let mut found = Vec::from_iter(ballot.voters(&rules).iter().map(|validator| validator.voter));
            [&mut expected, &mut found].into_iter().for_each(|voters| voters.sort());
            ensure!(
                found == expected,
                "the ballot for {:?} has other voters than its receipts",
                ballot.proposal
            );
        }
        Ok(())
    }
}
