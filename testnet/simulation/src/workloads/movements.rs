//! What a receipt must show of payments, their tags and their references.

use anyhow::{Result, ensure};
use tamandua_client::Order;
use tamandua_ledger::modules::{asset, bank};
use tamandua_ledger::{Action, Currency, Memo, Outcome, Receipt};

use crate::dice::Dice;

pub(super) fn memo(dice: &mut Dice) -> Memo {
    let reference = dice.one_of([0, 8, 64]);
    let tag = dice.chance(60).then(|| dice.within(0..=u64::MAX));
    Memo { tag, reference: "r".repeat(reference).parse().expect("it fits") }
}

pub(super) fn check(actions: &[Action], receipt: &Receipt) -> Result<()> {
    let signer = Some(receipt.signer);
    let expected = actions.iter().filter_map(|action| match *action {
        Action::Asset(asset::Action::Mint { asset, to, units, memo }) => {
            Some((None, Some(to), asset.into(), Some(units), memo))
        }
        Action::Asset(asset::Action::Burn { asset, units }) => {
            Some((signer, None, asset.into(), Some(units), Memo::default()))
        }
        _ => Order::of(action).map(|order| (signer, Some(order.to), order.currency, order.units, order.memo)),
    });
    let expected = Vec::from_iter(expected.filter(|_| matches!(receipt.outcome, Outcome::Applied { .. })));
    let shown = receipt.movements();
    let are_same = shown.iter().zip(&expected).all(|(one, &(from, to, currency, units, memo))| {
        (one.from, one.to, one.currency, one.units, one.memo)
            == (from, to, currency, units.unwrap_or(one.units), memo)
    });
    ensure!(are_same && shown.len() == expected.len(), "its receipt shows other payments than it made");
    let in_tam = expected.iter().filter(|(_, _, currency, ..)| *currency == Currency::Tam);
    ensure!(
        bank::payments(receipt).len() == in_tam.count(),
        "a wallet of release 1 would see a payment that was not made"
    );
    Ok(())
}
