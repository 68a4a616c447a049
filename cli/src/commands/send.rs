//! What every command that sends a transaction shares: who signs and pays, and the waiting.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_client::{Payer, PaymentRequest, TxStatus, Wallet, WalletError};
use tamandua_ledger::{Action, Address, Receipt, Transaction};
use tamandua_primitives::SigningKey;

use super::outcome::{of_cargo, report};
use super::vault::Lifetime;
use crate::context::Context;
use crate::failure::{Failure, Result, ensure};
use crate::input::passphrase::Passphrase;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Sponsor {
    /// The name of another key, which pays the fee
    #[arg(long, value_name = "NAME")]
    pub(super) sponsor: Option<String>,
    /// Read the sponsor's passphrase from this file's first line, if it is not the same
    #[arg(long, value_name = "FILE", requires = "sponsor")]
    sponsor_passphrase_file: Option<PathBuf>,
}

/// A payer's key, and its sponsor's.
pub(super) struct Keys(SigningKey, Option<SigningKey>);

impl Keys {
    pub(super) fn payer(&self) -> Payer<'_> {
        Payer::new(&self.0, self.1.as_ref())
    }
}

impl Sponsor {
    pub(super) fn unlock(&self, context: &Context, passphrase: &Passphrase, from: &str) -> Result<Keys> {
        let (keystore, sponsors) =
            (context.keystore(), passphrase.unless(self.sponsor_passphrase_file.as_deref()));
        let key = passphrase.unlock(&keystore, from)?;
        Ok(Keys(key, self.sponsor.as_ref().map(|name| sponsors.unlock(&keystore, name)).transpose()?))
    }
}

#[derive(clap::Args)]
pub(crate) struct Sender {
    /// The name of the key that signs and pays; with --propose, a vault's address
    #[arg(long, value_name = "NAME")]
    pub(super) from: String,

    /// Return once a node has the transaction; `wallet tx` tells the outcome
    #[arg(long)]
    pub(super) no_wait: bool,
    /// Send through a validator, on the proofs that `wallet watch` keeps: for payments, `kv` and `log append`
    #[arg(long, conflicts_with = "sponsor")]
    no_archive: bool,
    #[command(flatten)]
    pub(super) sponsor: Sponsor,
    /// Send nothing, and write a proposal of the vault in --from to this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["no_wait", "no_archive", "sponsor"])]
    pub(super) propose: Option<PathBuf>,
    #[command(flatten)]
    lifetime: Lifetime,
    #[command(flatten)]
    pub(super) passphrase: Passphrase,
}

/// What a command adds about its applied transaction: JSON fields, and a sentence.
pub(super) type Details = (Value, String);

/// Whom a transaction is handed to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Archive,
    Validator,
}

/// Whether `error` is the archives', and the wallet keeps the proofs of `address` itself. It says so if it is.
pub(super) fn can_do_without_archives(wallet: &Wallet, error: &WalletError, address: &Address) -> bool {
    let can = matches!(error, WalletError::Client(error) if error.is_of_archives())
        && wallet.saved_watch().is_ok_and(|watch| watch.balance(address).is_ok());
    if can {
        output::note("No archive could help, so the wallet uses its own proofs and a validator.");
    }
    can
}

impl Sender {
    pub(super) fn send(
        &self,
        context: &Context,
        actions: Vec<Action>,
        describe: impl FnOnce(&Receipt) -> Details,
    ) -> Result<()> {
        self.send_to(context, actions, None, describe)
    }

    /// [`send`](Self::send) for what makes an id or an address. A vault's members need that before it runs.
    pub(super) fn send_foreseen(
        &self,
        context: &Context,
        actions: Vec<Action>,
        details: Details,
    ) -> Result<()> {
        match &self.propose {
            Some(out) => self.lifetime.propose(context, context.who(&self.from)?, actions, out, details.0),
            None => self.send(context, actions, |_| details),
        }
    }

    pub(super) fn unlock(&self, context: &Context) -> Result<Keys> {
        ensure!(self.lifetime.expires.is_none(), Failure::usage("--expires needs --propose"));
        self.sponsor.unlock(context, &self.passphrase, &self.from)
    }

    /// [`send`](Self::send), with a payee's proof in case there is no archive.
    pub(super) fn send_to(
        &self,
        context: &Context,
        actions: Vec<Action>,
        payee: Option<&PaymentRequest>,
        describe: impl FnOnce(&Receipt) -> Details,
    ) -> Result<()> {
        if let Some(out) = &self.propose {
            return self.lifetime.propose(context, context.who(&self.from)?, actions, out, json!({}));
        }
        let (mut wallet, keys) = (context.wallet()?, self.unlock(context)?);
        let can_be_watched = keys.1.is_none()
            && actions
                .iter()
                .all(|action| matches!(action, Action::Bank(_) | Action::Kv(_) | Action::Log(_)));
        let signed = match (!self.no_archive).then(|| wallet.sign_as(keys.payer(), actions.clone())) {
            Some(Err(error))
                if can_be_watched && can_do_without_archives(&wallet, &error, &keys.payer().address()) =>
            {
                None
            }
            signed => signed.transpose()?,
        };
        let (transaction, route) = match signed {
            Some(transaction) => (transaction, Route::Archive),
            None if can_be_watched => (wallet.sign_watched(&keys.0, actions, payee)?, Route::Validator),
            None => return Err(Failure::usage("--no-archive is for payments in TAM, `kv` and `log append`")),
        };
        wallet.record(&transaction)?;
        let result = dispatch(&mut wallet, &transaction, route, self.no_wait);
        report(context, &transaction, route, result, describe)
    }
}

/// From here on the transaction may land, so the result is for [`report`] alone.
pub(super) fn dispatch(
    wallet: &mut Wallet,
    transaction: &Transaction,
    route: Route,
    no_wait: bool,
) -> Result<TxStatus, WalletError> {
    let _spinner = output::spinner(format!("waiting for the receipt of {}", transaction.id()));
    match (route, no_wait) {
        (Route::Archive, false) => {
            return wallet.deliver(transaction).and_then(|own| of_cargo(wallet, transaction, own));
        }
        (Route::Validator, false) => return wallet.relay(transaction),
        (Route::Archive, true) => drop(wallet.client().submit(std::slice::from_ref(transaction))?),
        (Route::Validator, true) => wallet.offer(transaction)?,
    }
    Ok(TxStatus::Pending)
}
