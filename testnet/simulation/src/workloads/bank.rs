//! Payments that create and delete accounts, and some that cannot be afforded.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use tamandua_dictionary::Key;
use tamandua_ledger::modules::bank::{self, INSUFFICIENT_FUNDS, ZERO_AMOUNT, account_key};
use tamandua_ledger::{Action, Address, Amount, Failure, Receipt, Summary, Transaction};

use super::model::{entries_beside, replay};
use super::{Moment, Scene, State, Workload, movements};
use crate::cast::{self, CROWD, SENDER, STRANGERS};
use crate::dice::Dice;

/// The balances that are not zero.
#[derive(Clone)]
pub(super) struct Bank(BTreeMap<Key, u64>);

impl Bank {
    pub(super) fn new() -> Self {
        Self(cast::accounts().iter().map(|(address, amount)| (account_key(address), amount.0)).collect())
    }

    pub(super) fn balance(&self, address: &Address) -> Amount {
        Amount(self.0.get(&account_key(address)).copied().unwrap_or(0))
    }

    pub(super) fn charge(&mut self, receipt: &Receipt) -> Result<()> {
        self.withdraw(&receipt.signer, receipt.fee).ok().context("its payer did not have the fee")
    }

    fn withdraw(&mut self, from: &Address, amount: Amount) -> Result<(), Failure> {
        match self.balance(from).checked_sub(amount).ok_or(INSUFFICIENT_FUNDS)? {
            Amount::ZERO => self.0.remove(&account_key(from)),
            left => self.0.insert(account_key(from), left.0),
        };
        Ok(())
    }

    fn pay(&mut self, from: &Address, to: &Address, amount: Amount) -> Result<Vec<u8>, Failure> {
        if amount == Amount::ZERO {
            return Err(ZERO_AMOUNT);
        }
        self.withdraw(from, amount)?;
        *self.0.entry(account_key(to)).or_default() += amount.0;
        Ok(Vec::new())
    }
}

impl Workload for Bank {
    fn actions(&mut self, dice: &mut Dice, signer: &Address, scene: Scene<'_>) -> Vec<Action> {
        let (neighbour, stranger) =
            (CROWD.start + dice.place(CROWD.len()), STRANGERS.start + dice.place(STRANGERS.len()));
        vec![match dice.within(1..=10) {
            1 | 2 if *signer != cast::address(SENDER) => cast::transfer_all(neighbour),
            // Whether it is there depends on what lands first.
            3 if *signer != cast::address(SENDER) => cast::transfer(neighbour, self.balance(signer).0),
            4..=6 => cast::transfer(stranger, dice.within(0..=9)),
            7 | 8 if scene.version >= 2 => {
                let amount = Some(Amount(dice.within(0..=20_000)))
                    .filter(|_| *signer == cast::address(SENDER) || dice.chance(90));
                bank::Action::TransferWithMemo {
                    to: cast::address(neighbour),
                    amount,
                    memo: movements::memo(dice),
                }
                .into()
            }
            _ => cast::transfer(neighbour, dice.within(1..=20_000)),
        }]
    }

    fn execute(&mut self, transaction: &Transaction, receipt: &Receipt, _: Moment) -> Result<()> {
        let payer = &transaction.body().signer;
        replay(self, transaction, receipt, |bank, action| match action {
            Action::Bank(bank::Action::Transfer { to, amount }) => Some(bank.pay(payer, to, *amount)),
            Action::Bank(bank::Action::TransferAll { to }) => Some(bank.pay(payer, to, bank.balance(payer))),
            Action::Bank(bank::Action::TransferWithMemo { to, amount, .. }) => {
                Some(bank.pay(payer, to, amount.unwrap_or(bank.balance(payer))))
            }
            _ => None,
        })
    }

    fn kinds(&self, action: &Action, _: &[u8]) -> Vec<&'static str> {
        Vec::from_iter(
            matches!(action, Action::Bank(bank::Action::TransferWithMemo { .. }))
                .then_some("payment with a memo"),
        )
    }

    fn check(&mut self, state: &State, summary: &Summary) -> Result<()> {
        let mut balances = BTreeMap::new();
        for (key, value) in entries_beside(state, &account_key(&cast::address(SENDER))) {
            let balance = bank::balance(Some(value)).context("an account holds no balance")?;
            // An account that was emptied while the tail was empty stays at zero.
            balances.extend((balance > Amount::ZERO).then(|| (key.clone(), balance.0)));
        }
        ensure!(
            balances.values().sum::<u64>() == summary.supply.0,
            "the balances do not add up to the supply"
        );
        ensure!(balances == self.0, "the balances are not those that the receipts lead to");
        Ok(())
    }
}
