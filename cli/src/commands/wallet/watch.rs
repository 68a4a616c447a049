//! `wallet watch` and `wallet request`.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_client::{PaymentRequest, Standing, Synced, WalletError};
use tamandua_dictionary::Key;
use tamandua_ledger::modules::{Label, kv, log};
use tamandua_ledger::{Address, Amount, ChainParams};

use super::order::payee;
use crate::context::Context;
use crate::failure::Result;
use crate::input::kv_file;
use crate::output;
use crate::output::files::check_own;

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
    let until = |standing| if let Standing::Until(last) = standing { Some(last.0) } else { None };
    let entry = |(address, balance, standing): &(Address, Amount, Standing)| json!({ "address": address, "balance": balance, "usable_until": until(*standing) });
    let others = Vec::from_iter(
        watch.others().into_iter().map(|(name, key)| (name, watch.standing_of(params, &key), key)),
    );
    fields["keys"] = (others.iter())
        .map(|(name, standing, key)| json!({ "name": name, "key": hex::encode(&key[..]), "usable_until": until(*standing) }))
        .collect();
    let sync_by = height.plus(params.tau() - 2);
    (fields["height"], fields["sync_by"]) = (json!(height.0), json!(sync_by.0));
    (fields["used_archive"], fields["watched"]) =
        (json!(synced.used_archive), accounts.iter().map(entry).collect());
    context.print(&fields, || {
        let said = |standing| match standing {
            Standing::Proved => "proved".into(),
            Standing::Until(last) if last > height => {
                format!("usable until height {last}: a slot has no proof; see `wallet sync --renew-from`")
            }
            Standing::Until(_) => "readable, but it takes an archive to use it".into(),
        };
        let accounts = accounts.iter().map(|(address, balance, standing)| [address.to_string(), format!("{balance} TAM"), said(*standing)]);
        let mut rows = Vec::from_iter(accounts.chain(others.iter().map(|(name, standing, _)| [name.clone(), String::new(), said(*standing)])));
        // A log has two keys.
        rows.dedup();
        let source = if synced.used_archive { ", with new proofs from an archive" } else { "" };
        let rows = output::table(rows);
        format!("{rows}\nSynced to height {height}{source}. Sync again by height {sync_by}, or keep `wallet sync --follow` running.")
    })
}

#[derive(clap::Args)]
pub(crate) struct Watch {
    /// An address, a key's name or a payment request's file. The account need not exist
    #[arg(required_unless_present = "log")]
    who: Option<String>,
    /// These keys of WHO's `kv` values, instead of the account. They need not exist
    #[arg(long, value_name = "KEY", num_args = 1.., requires = "who")]
    kv: Vec<String>,
    /// This log, so as to append to it
    #[arg(long, value_name = "NAME", conflicts_with = "who")]
    log: Option<Label>,
    /// Stop watching it
    #[arg(long)]
    remove: bool,
}

impl Watch {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let who = self.who.as_deref().unwrap_or_default();
        if let Some(name) = &self.log {
            return self.run_on(context, &[log::tree_key(name), log::settings_key(name)]);
        }
        if !self.kv.is_empty() {
            let owner = context.who(who)?;
            let keys = self.kv.iter().map(|key| Ok(kv::entry_key(&owner, &kv_file::name(key)?)));
            return self.run_on(context, &keys.collect::<Result<Vec<_>>>()?);
        }
        let ((link, request), mut wallet) = (payee(context, who)?, context.wallet()?);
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

    fn run_on(&self, context: &Context, keys: &[Key]) -> Result<()> {
        let mut wallet = context.wallet()?;
        if self.remove {
            let was_watched = wallet.unwatch_keys(keys)?;
            let said = || format!("That is {} watched.", if was_watched { "no longer" } else { "not" });
            return context.print(&json!({ "removed": was_watched }), said);
        }
        let synced = wallet.watch_keys(keys)?;
        print(context, &wallet.client().chain().params, &synced, json!({}))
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
        check_own(&self.out, |_| PaymentRequest::load(&self.out).is_ok())?;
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
