//! One payment that is to be made, in any currency.

use borsh::BorshSerialize;
use tamandua_ledger::modules::{asset, bank};
use tamandua_ledger::{Action, Address, Amount, Currency, Memo, Payee, Reference};

/// Whom to pay, how much, and what for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize)]
#[non_exhaustive]
pub struct Order {
    /// The payee's account.
    pub to: Address,
    /// What it is in.
    pub currency: Currency,
    /// In that currency's base units, or `None` for all that the payer has.
    pub units: Option<u64>,
    /// The payee's tag and the payer's reference. Both go on the chain.
    pub memo: Memo,
}

impl Order {
    /// A payment of `units`, with the payee's tag if it has one.
    pub fn new(payee: Payee, currency: Currency, units: u64) -> Self {
        let memo = Memo { tag: payee.tag, ..Memo::default() };
        Self { to: payee.address, currency, units: Some(units), memo }
    }

    /// The same with a reference.
    pub fn with_reference(self, reference: Reference) -> Self {
        Self { memo: Memo { reference, ..self.memo }, ..self }
    }

    /// The account with its tag.
    pub fn payee(&self) -> Payee {
        Payee { address: self.to, tag: self.memo.tag }
    }

    /// The action that makes it. TAM with no memo is a plain transfer, which every protocol version has.
    pub fn action(&self) -> Action {
        let Self { to, units, memo, .. } = *self;
        match (self.currency, units.map(Amount)) {
            (Currency::Asset(asset), _) => asset::Action::Transfer { asset, to, units, memo }.into(),
            (_, amount) if !memo.is_empty() => bank::Action::TransferWithMemo { to, amount, memo }.into(),
            (_, Some(amount)) => bank::Action::Transfer { to, amount }.into(),
            (_, None) => bank::Action::TransferAll { to }.into(),
        }
    }

    /// The payment that `action` makes, if it is one.
    pub fn of(action: &Action) -> Option<Self> {
        let tam = |to: &Address, amount: Option<Amount>, memo| {
            Some(Self { to: *to, currency: Currency::Tam, units: amount.map(|amount| amount.0), memo })
        };
        match action {
            Action::Bank(bank::Action::Transfer { to, amount }) => tam(to, Some(*amount), Memo::default()),
            Action::Bank(bank::Action::TransferAll { to }) => tam(to, None, Memo::default()),
            Action::Bank(bank::Action::TransferWithMemo { to, amount, memo }) => tam(to, *amount, *memo),
            &Action::Asset(asset::Action::Transfer { asset, to, units, memo }) => {
                Some(Self { to, currency: asset.into(), units, memo })
            }
            _ => None,
        }
    }
}
