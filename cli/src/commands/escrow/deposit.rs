//! `escrow deposit` and `seal`.

use std::path::PathBuf;

use serde_json::json;
use tamandua_client::modules::escrow::{self, Escrow, EscrowError};
use tamandua_ledger::Address;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::escrow::{Action, DepositId, deposit_weight};
use tamandua_os::files;
use tamandua_verenc::{Binding, EscrowFile, Sealed};

use super::naming::Expected;
use super::source::Source;
use super::{claim_fields, claim_text, receiver};
use crate::commands::outcome;
use crate::commands::send::{self, Route};
use crate::context::Context;
use crate::failure::Result;
use crate::input::{confirm::confirm, passphrase::Passphrase};
use crate::output;
use crate::output::files::check_free;

const PERMANENT: &str = "A deposit is permanent. Its ciphertext stays public, so whoever gets the receiver's key, \
    however late, gets this secret.";

#[derive(clap::Args)]
pub(crate) struct Deposit {
    /// The name of the key that signs and pays
    #[arg(long, value_name = "NAME")]
    from: String,

    /// The name that the receiver registered
    #[arg(long, value_name = "NAME")]
    receiver: Label,

    #[command(flatten)]
    expected: Expected,

    #[command(flatten)]
    source: Source,

    /// Do not ask for confirmation
    #[arg(long)]
    yes: bool,

    #[command(flatten)]
    passphrase: Passphrase,
}

#[derive(clap::Args)]
pub(crate) struct Seal {
    /// A receiver's key of this home, a file with its public key, or a name on the chain
    #[arg(long, value_name = "NAME|FILE")]
    receiver: String,

    #[command(flatten)]
    expected: Expected,

    #[command(flatten)]
    source: Source,

    /// Where to write the sealed key
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    passphrase: Passphrase,
}

impl Deposit {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (name, mut wallet) = (&self.receiver, context.wallet()?);
        let (owner, head) = (Address(context.keystore().info(&self.from)?.public_key), wallet.head()?);
        let receiver = Escrow::new(wallet.client(), &head).receiver(name)?;
        self.expected.check_registered(context, &receiver)?;
        let key = Escrow::new(wallet.client(), &head).key(&receiver)?;
        let (loaded, chain) = (self.source.read(context, &self.passphrase)?, wallet.client().chain().hash);
        let claim = loaded.claim(
            Binding::new(&self.source.label)?.on_chain(chain.0, owner.0.0),
            key,
            head.summary().version >= 2,
        )?;
        deposit_weight(&claim).map_err(EscrowError::OfflineOnly)?;
        let sealed = Sealed::of_claim(claim, &loaded.secret, &*escrow::entropy()?)?;
        let (id, claim) = (DepositId::of(name, &sealed), sealed.claim.clone());
        let actions = vec![Action::Deposit { receiver: name.clone(), sealed: Box::new(sealed) }.into()];

        let fee = wallet.client().body(&head, owner, actions.clone(), [0; 16]).fee;
        output::note(&format!(
            "Deposit {id}\nto {name}, which {} registered, for a fee of {fee} TAM:\n{}",
            receiver.owner,
            claim_text(&claim)
        ));
        if !receiver.is_held {
            output::note(receiver::NOT_HELD);
        }
        output::note(PERMANENT);
        if !self.yes {
            confirm("Deposit it?")?;
        }

        let transaction = wallet.sign(&self.passphrase.unlock(&context.keystore(), &self.from)?, actions)?;
        wallet.record(&transaction)?;
        let result = send::dispatch(&mut wallet, &transaction, Route::Archive, false);
        outcome::report(context, &transaction, Route::Archive, result, |_| {
            let fields = json!({ "id": id, "transaction": transaction.id(), "receiver": name });
            (
                claim_fields(&claim, fields),
                format!("Deposited {id}\nThe validators verified that {name} can recover it."),
            )
        })
    }
}

impl Seal {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        check_free(&self.out)?;
        let key = self.expected.public_key(context, &self.receiver)?;
        let loaded = self.source.read(context, &self.passphrase)?;
        let claim = loaded.claim(Binding::new(&self.source.label)?, key, true)?;
        let spinner = output::spinner("proving");
        let sealed = Sealed::of_claim(claim.clone(), &loaded.secret, &*escrow::entropy()?)?;
        drop(spinner);
        files::create_secret(&self.out, EscrowFile::Sealed(sealed).to_pem())?;
        context.print(&claim_fields(&claim, json!({ "path": self.out.to_string_lossy() })), || {
            format!("Sealed to {}:\n{}", self.out.display(), claim_text(&claim))
        })
    }
}
