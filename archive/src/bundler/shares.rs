//! How much of the pool each account has, and how much of its money is spoken for.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use tamandua_ledger::{Address, Amount};

/// What one transaction takes of one account's share.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Share {
    pub(super) weight: u64,
    /// The most that it can take from the account.
    pub(super) cost: u128,
}

#[derive(Default)]
pub(super) struct Shares(HashMap<Address, Share>);

impl Shares {
    pub(super) fn of(&self, account: &Address) -> Share {
        self.0.get(account).copied().unwrap_or_default()
    }

    /// What to keep for `spending` from an account that has `balance`. One that overdraws it will fail and take
    /// only `if_failed`, so it must not keep the account's other transactions out.
    pub(super) fn cost(
        &self,
        account: &Address,
        balance: Amount,
        spending: RangeInclusive<Amount>,
        if_failed: Amount,
    ) -> u128 {
        let is_covered = self.of(account).cost + u128::from(spending.start().0) <= balance.0.into();
        if is_covered { spending.end().0 } else { if_failed.0 }.into()
    }

    pub(super) fn add(&mut self, account: Address, more: Share) {
        let held = self.of(&account);
        self.set(account, Share { weight: held.weight + more.weight, cost: held.cost + more.cost });
    }

    pub(super) fn remove(&mut self, account: Address, less: Share) {
        let held = self.of(&account);
        self.set(account, Share { weight: held.weight - less.weight, cost: held.cost - less.cost });
    }

    fn set(&mut self, account: Address, share: Share) {
        if share == Share::default() {
            self.0.remove(&account)
        } else {
            self.0.insert(account, share)
        };
    }
}
