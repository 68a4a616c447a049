//! Transfers, and the debits that the ledger makes for fees.

use std::ops::RangeInclusive;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_dictionary::{Access, Key};
use tamandua_primitives::codec;

use super::keys::{account_key, account_of, balance, memo_subject};
use crate::modules::{Context, Effects, Event, Failure, Handler, SHORT_RECEIPT_BYTES, View};
use crate::{Address, Amount, Chain, Memo, Outcome, Receipt};

/// The payer has less than the amount, once the fee is paid.
pub const INSUFFICIENT_FUNDS: Failure = Failure::new("insufficient_funds");
/// The payee's balance would not fit.
pub const BALANCE_OVERFLOW: Failure = Failure::new("balance_overflow");
/// There is nothing to transfer. It would only create an empty account.
pub const ZERO_AMOUNT: Failure = Failure::new("zero_amount");

/// A payment from the signer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub enum Action {
    /// Pays an amount.
    Transfer {
        /// The payee.
        to: Address,
        /// What they get.
        amount: Amount,
    },
    /// Pays all that the signer has at that point, whatever arrived since it was signed.
    TransferAll {
        /// The payee.
        to: Address,
    },
    /// Either of those with a tag or a reference, from protocol 2 on. The memo's event follows the payment's.
    TransferWithMemo {
        /// The payee.
        to: Address,
        /// What they get, or `None` for everything.
        amount: Option<Amount>,
        /// What it is for.
        memo: Memo,
    },
}

/// A transfer between two accounts' keys; of everything, if it has no amount.
pub(crate) struct Transfer {
    from: Key,
    to: Key,
    amount: Option<Amount>,
    memo: Option<Box<Memo>>,
}

impl Action {
    fn parts(&self) -> (&Address, Option<Amount>) {
        match self {
            Self::Transfer { to, amount } => (to, Some(*amount)),
            Self::TransferAll { to } => (to, None),
            Self::TransferWithMemo { to, amount, .. } => (to, *amount),
        }
    }

    fn memo(&self) -> Option<&Memo> {
        if let Self::TransferWithMemo { memo, .. } = self { Some(memo) } else { None }
    }
}

impl Handler for Action {
    type Checked = Transfer;

    fn keys(&self, signer: &Address) -> Vec<(Key, Access)> {
        vec![(account_key(signer), Access::Write), (account_key(self.parts().0), Access::Write)]
    }

    fn since(&self) -> u32 {
        self.memo().map_or(1, |_| 2)
    }

    fn max_receipt_bytes(&self) -> usize {
        SHORT_RECEIPT_BYTES + self.memo().map_or(0, codec::encoded_len)
    }

    fn beneficiary(&self) -> Option<Address> {
        Some(*self.parts().0)
    }

    fn spends(&self) -> RangeInclusive<Amount> {
        self.parts().1.map_or(Amount(1)..=Amount::MAX, |amount| amount..=amount)
    }

    fn check(&self, _: &Chain, signer: &Address) -> Result<Transfer, Failure> {
        let (to, amount) = self.parts();
        let memo = self.memo().copied().map(Box::new);
        Ok(Transfer { from: account_key(signer), to: account_key(to), amount, memo })
    }

    fn apply(transfer: &Transfer, view: &mut View<'_>, _: &Context<'_>) -> Result<Effects, Failure> {
        let amount = transfer.amount.map_or_else(|| read(view, &transfer.from), Ok)?;
        if amount == Amount::ZERO {
            return Err(ZERO_AMOUNT);
        }
        withdraw(view, &transfer.from, amount)?;
        // Read after the withdrawal, so that paying oneself creates nothing.
        let credited = read(view, &transfer.to)?.checked_add(amount).ok_or(BALANCE_OVERFLOW)?;
        view.put(&transfer.to, credited.0.into())?;
        let mut events = vec![Event { subject: transfer.to.clone(), data: codec::encode(&amount) }];
        events.extend(
            transfer.memo.iter().map(|memo| Event { subject: memo_subject(), data: codec::encode(memo) }),
        );
        Ok(Effects { events, ..Effects::default() })
    }
}

fn read(view: &View<'_>, account: &Key) -> Result<Amount, Failure> {
    balance(view.get(account)?).ok_or(Failure::MALFORMED_VALUE)
}

pub(crate) fn withdraw(view: &mut View<'_>, account: &Key, amount: Amount) -> Result<(), Failure> {
    let left = read(view, account)?.checked_sub(amount).ok_or(INSUFFICIENT_FUNDS)?;
    view.put(account, left.0.into())
}

/// Deletes an account at zero. With an empty tail it stays at zero instead, so that no payment fails for it.
pub(crate) fn close_if_empty(view: &mut View<'_>, account: &Key) {
    if read(view, account) == Ok(Amount::ZERO) {
        view.delete(account).ok();
    }
}

/// The payments of TAM that a transaction made: each payee with the amount. [`Receipt::movements`] tells more.
pub fn payments(receipt: &Receipt) -> Vec<(Address, Amount)> {
    let Outcome::Applied { events, .. } = &receipt.outcome else { return Vec::new() };
    events.iter().filter_map(payment_in).collect()
}

pub(crate) fn payment_in(event: &Event) -> Option<(Address, Amount)> {
    Some((account_of(&event.subject)?, codec::decode(&event.data, 8).ok()?))
}

pub(crate) fn memo_in(event: &Event) -> Option<Memo> {
    (event.subject == memo_subject()).then(|| codec::decode(&event.data, event.data.len()).ok())?
}
