//! Payments to old accounts and to new ones. Every balance on the chain must follow from the receipts, so a
//! payment that is lost, made twice, or made although it was reported expired cannot hide.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tamandua_client::{Client, Head, Landed};
use tamandua_dictionary::Key;
use tamandua_ledger::modules::bank::{self, account_key};
use tamandua_ledger::{Action, Address, Amount, Chain, Height, Transaction};
use tamandua_primitives::PublicKey;

use super::Workload;
use crate::traffic::PAYERS;

pub(super) struct Bank;

/// The proved list of all balances that are not zero.
fn balances(client: &mut Client, head: &Head, height: Height) -> Result<BTreeMap<Key, i128>> {
    let prefix = Key::new(&account_key(&Address(PublicKey([0; 32])))[..1])?;
    let entries = client.list(head, height, &prefix, usize::MAX)?.into_iter();
    let balances =
        entries.map(|(key, value)| (key, bank::balance(Some(&value)).map_or(-1, |amount| amount.0.into())));
    Ok(balances.filter(|(_, balance)| *balance != 0).collect())
}

impl Workload for Bank {
    fn actions(&self, rng: &mut ChaCha8Rng, _: &Chain, _: &Address) -> Vec<Action> {
        let old = tamandua_testnet::account_key(rng.random_range(PAYERS)).public_key();
        let to = Address(if rng.random_ratio(1, 4) { PublicKey(rng.random()) } else { old });
        vec![bank::Action::Transfer { to, amount: Amount(rng.random_range(1..1_000_000)) }.into()]
    }

    fn audit(&self, client: &mut Client, head: &Head, landed: &[(Transaction, Landed)]) -> Result<()> {
        // The votes for the protocol paid their fees before any of these.
        let opening = landed.first().map_or(head.height(), |(_, first)| first.height.minus(1));
        let mut expected = balances(client, head, opening)?;
        let mut supply: i128 = expected.values().sum();
        for (transaction, Landed { receipt, .. }) in landed {
            let (body, payments) = (transaction.body(), bank::payments(receipt));
            if let [Action::Bank(bank::Action::Transfer { to, amount })] = body.actions[..] {
                ensure!(payments == [(to, amount)], "payment {} has the receipt {receipt:?}", receipt.id);
            }
            let mut add =
                |address: &Address, change| *expected.entry(account_key(address)).or_default() += change;
            add(&body.signer, -i128::from(body.fee.0));
            for (payee, amount) in payments {
                add(&body.signer, -i128::from(amount.0));
                add(&payee, amount.0.into());
            }
            supply -= i128::from(body.fee.0);
        }
        expected.retain(|_, balance| *balance != 0);
        ensure!(
            supply == head.summary().supply.0.into(),
            "the supply is not that of the start less the fees"
        );
        ensure!(
            balances(client, head, head.height())? == expected,
            "the balances are not those that the receipts lead to"
        );
        Ok(())
    }
}
