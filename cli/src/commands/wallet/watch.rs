//! `wallet watch` and `wallet request`.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_client::{Standing, Synced, WalletError};
use tamandua_ledger::{Address, Amount, ChainParams};

use super::order::payee;
use crate::context::Context;
use crate::failure::Result;
use crate::output;

/// Prints every watched account, with how long it can be used.
pub(super) fn print(
    context: &Context,
    params: &ChainParams,
    synced: &Synced,
    mut fields: Value,
) -> Result<()> {
    let (watch, height) = (&synced.watch, synced.watch.height());
    let account = |address| -> Result<(Address, Amount, _), WalletError> {
        Ok((address, watch.balance(&address)?.unwrap_or_default(), watch.standing(params, &address)))
    };
    let accounts = watch.addresses().into_iter().map(account).collect::<Result<Vec<_>, _>>()?;
    let entry = |(address, balance, standing): &(Address, Amount, Standing)| {
        let until = if let Standing::Until(last) = standing { Some(last.0) } else { None };
        json!({ "address": address, "balance": balance, "usable_until": until })
    };
    let sync_by = height.plus(params.tau() - 2);
    (fields["height"], fields["sync_by"]) = (json!(height.0), json!(sync_by.0));
    (fields["used_archive"], fields["watched"]) =
        (json!(synced.used_archive), accounts.iter().map(entry).collect());
    context.print(&fields, || {
        let row = |&(address, balance, standing): &(Address, Amount, Standing)| {
            let standing = match standing {
                Standing::Proved => "proved".into(),
                Standing::Until(last) if last > height => {
                    format!("usable until height {last}: a slot has no proof; see `wallet sync --renew-from`")
                }
                Standing::Until(_) => "readable, but it takes an archive to use it".into(),
            };
            [address.to_string(), format!("{balance} TAM"), standing]
        };
        let source = if synced.used_archive { ", with new proofs from an archive" } else { "" };
        let rows = output::table(accounts.iter().map(row));
        format!("{rows}\nSynced to height {height}{source}. Sync again by height {sync_by}, or keep `wallet sync --follow` running.")
    })
}

#[derive(clap::Args)]
pub(crate) struct Watch {
    /// An address, a key's name or a payment request's file. The account need not exist
    who: String,
    /// Stop watching it
    #[arg(long)]
    remove: bool,
}

impl Watch {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let ((link, request), mut wallet) = (payee(context, &self.who)?, context.wallet()?);
        let address = link.payee().address;
        if self.remove {
            let was_watched = wallet.unwatch(&address)?;
            return context.print(&json!({ "address": address, "removed": was_watched }), || {
                format!("{address} is {} watched.", if was_watched { "no longer" } else { "not" })
            });
        }
        let synced = match &request {
            Some(request) => wallet.watch_payee(request)?,
            None => wallet.watch(&address)?,
        };
        print(context, &wallet.client().chain().params, &synced, json!({ "address": address }))
    }
}

#[derive(clap::Args)]
pub(crate) struct Request {
    /// The payee: a key's name or an address. It is watched from now on
    name: String,
    /// The file to write, for the payer's `wallet send --to FILE`
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Request {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (address, mut wallet) = (context.who(&self.name)?, context.wallet()?);
        let request = wallet.request(&address)?;
        request.save(&self.out)?;
        let until = request.height().plus(wallet.client().chain().params.tau() - 2);
        context.print(
            &json!({ "address": address, "height": request.height().0, "usable_until": until.0 }),
            || {
                format!(
                    "Wrote {}, a request to pay {address}. Its proof serves until height {until}.",
                    self.out.display()
                )
            },
        )
    }
}
