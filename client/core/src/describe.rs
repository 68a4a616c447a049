//! Actions and payments in words.

use tamandua_ledger::modules::{asset, validators, vault};
use tamandua_ledger::{Action, Address, Currency, Memo, Movement};

use crate::Order;

/// The account, and then whatever the memo has. A reference is quoted, so that it cannot pass for more of the sentence.
fn payee(to: Address, memo: &Memo) -> String {
    let tag = memo.tag.map(|tag| format!(", tag {tag}"));
    let reference = memo.reference.text().map(|text| format!(", reference {text:?}"));
    format!("{to}{}{}", tag.unwrap_or_default(), reference.unwrap_or_default())
}

/// What a receipt shows was moved.
pub fn movement(Movement { from, to, currency, units, memo, .. }: &Movement) -> String {
    let amount = currency.describe(*units);
    match (from, to) {
        (_, None) => format!("Burned {amount}."),
        (None, Some(to)) => format!("Minted {amount} for {}.", payee(*to, memo)),
        (_, Some(to)) => format!("Paid {amount} to {}.", payee(*to, memo)),
    }
}

/// One action, for someone who is about to sign it. One that has no words here is shown whole, so that nothing is
/// signed unseen.
pub fn action(action: &Action) -> String {
    if let Some(Order { to, currency, units, memo, .. }) = Order::of(action) {
        let amount = match (units, currency) {
            (Some(units), _) => currency.describe(units),
            (None, Currency::Tam) => "EVERYTHING in the account".into(),
            (None, Currency::Asset(asset)) => format!("ALL that it has of the asset {asset}"),
        };
        return format!("pay {amount} to {}", payee(to, &memo));
    }
    let amount = |asset: &asset::AssetId, units: &u64| Currency::from(*asset).describe(*units);
    match action {
        Action::Asset(asset::Action::Create { terms, .. }) => {
            let kind = if terms.is_freezable() { "freezable asset" } else { "asset" };
            format!("create the {kind} {}, with {} decimals", terms.symbol(), terms.decimals())
        }
        Action::Asset(asset::Action::Mint { asset, to, units, memo }) => {
            format!("mint {} for {}", amount(asset, units), payee(*to, memo))
        }
        Action::Asset(asset::Action::Burn { asset, units }) => format!("burn {}", amount(asset, units)),
        Action::Asset(asset::Action::Handover { asset, issuer }) => {
            format!("GIVE UP issuing the asset {asset}, to {issuer}")
        }
        Action::Asset(asset::Action::Freeze { asset, holder, is_frozen }) => {
            format!("{} what {holder} has of the asset {asset}", if *is_frozen { "freeze" } else { "thaw" })
        }
        Action::Vault(vault::Action::Replace(terms)) => {
            let members = Vec::from_iter(terms.members().iter().map(Address::to_string));
            format!("REPLACE the members by any {} of {}", terms.threshold(), members.join(", "))
        }
        Action::Validators(validators::Action::Vote { set_version, proposal }) => {
            format!("vote to {proposal}, under version {set_version} of the set: {proposal:?}")
        }
        other => format!("{other:?}"),
    }
}
