//! The flags that say what to pay, and `wallet address`.

use std::path::Path;

use serde_json::{Value, json};
use tamandua_client::{Order, PaymentLink, PaymentRequest, WalletError};
use tamandua_ledger::{Currency, Payee};

use crate::commands::asset;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output;

/// A file that the user named and that is not what it should be is bad input, not a damaged wallet.
pub(crate) fn as_input<T>(loaded: Result<T, WalletError>) -> Result<T> {
    loaded.map_err(Failure::usage)
}

/// Whom `who` is, names or requests payment to. A key's name wins over a file's.
pub(super) fn payee(context: &Context, who: &str) -> Result<(PaymentLink, Option<PaymentRequest>)> {
    match context.link(who) {
        Err(_) if !PaymentLink::is_link(who.trim()) && (Path::new(who).is_file() || who.contains('/')) => {
            let request = as_input(PaymentRequest::load(Path::new(who)))?;
            Ok((Payee::from(request.payee(context.wallet()?.client().chain().hash)?).into(), Some(request)))
        }
        link => Ok((link?, None)),
    }
}

#[derive(clap::Args)]
pub(crate) struct PaymentFlags {
    /// The payee: an address, a tagged address, a key's name, a payment link or a payment request's file
    #[arg(long, value_name = "WHO")]
    pub(super) to: Option<String>,
    /// Such as 1.5; or `all`, which closes the account or the holding. A payment link may have it already
    #[arg(long, allow_negative_numbers = true)]
    amount: Option<String>,
    /// Pay in this asset, instead of TAM
    #[arg(long, value_name = "ID")]
    pub(super) asset: Option<Currency>,
    /// Up to 64 bytes for the receipt, which anyone can read
    #[arg(long, value_name = "TEXT")]
    reference: Option<String>,
}

impl PaymentFlags {
    /// The payment, with the payee's proof if a request's file was named.
    pub(crate) fn order(&self, context: &Context) -> Result<(Order, Option<PaymentRequest>)> {
        let who = self.to.as_deref().ok_or_else(|| Failure::usage("give --to"))?;
        let (link, request) = payee(context, who)?;
        let amount = self.amount.as_deref().filter(|amount| !amount.eq_ignore_ascii_case("all"));
        let asset = self.asset.or(self.amount.as_ref().map(|_| Currency::Tam));
        let link =
            link.with(amount, asset.map(|asset| asset.to_string()).as_deref(), self.reference.as_deref())?;
        let order =
            if self.amount.is_some() && amount.is_none() { link.order_of_all() } else { link.order() }?;
        show_issuers(context, [order.currency])?;
        Ok((order, request))
    }
}

/// Says whose each asset is, since its id does not.
pub(super) fn show_issuers(context: &Context, currencies: impl IntoIterator<Item = Currency>) -> Result<()> {
    for id in currencies.into_iter().filter_map(Currency::asset) {
        let mut wallet = context.wallet()?;
        let head = wallet.head()?;
        output::note(&format!(
            "The asset {id} is {}.",
            asset::name(&asset::existing(&mut wallet, &head, id)?)
        ));
    }
    Ok(())
}

#[derive(clap::Args)]
pub(crate) struct ShowAddress {
    /// An address, a tagged address or a key's name
    pub(super) who: String,
    /// A number of 64 bits that each payment to this address will carry
    #[arg(long, value_name = "N")]
    pub(super) tag: Option<u64>,
    /// The amount that the link asks for
    #[arg(long, allow_negative_numbers = true)]
    pub(super) amount: Option<String>,
    /// The asset that the link asks for
    #[arg(long, value_name = "ID")]
    pub(super) asset: Option<String>,
    /// The reference that the link asks for
    #[arg(long, value_name = "TEXT")]
    pub(super) reference: Option<String>,
}

impl ShowAddress {
    pub(super) fn fields(&self, context: &Context) -> Result<Value> {
        let given = context.link(&self.who)?.payee();
        let payee = Payee { tag: self.tag.or(given.tag), ..given };
        let link = PaymentLink::from(payee).with(
            self.amount.as_deref(),
            self.asset.as_deref(),
            self.reference.as_deref(),
        )?;
        Ok(json!({
            "address": payee.to_string(), "account": payee.address, "tag": payee.tag.map(|tag| tag.to_string()),
            "link": link.to_string(),
        }))
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let fields = self.fields(context)?;
        let row = |name| Some((name, fields[name].as_str()?.to_owned()));
        context.print(&fields, || {
            output::facts(["address", "account", "tag", "link"].into_iter().filter_map(row))
        })
    }
}
