//! `escrow deposit` and `seal`.

use std::path::PathBuf;

use serde_json::json;
use tamandua_client::modules::escrow::{self, Escrow};
use tamandua_ledger::Address;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::escrow::{Action, DepositId, Receiver};
use tamandua_os::files;
use tamandua_verenc::{Binding, EscrowFile, Fingerprint, Sealed};

use super::source::Source;
use super::{claim_fields, claim_text, receiver};
use crate::commands::outcome;
use crate::commands::send::{self, Route};
use crate::context::{Context, check_free};
use crate::failure::{Exit, Failure, Result};
use crate::input::{confirm::confirm, passphrase::Passphrase};
use crate::output;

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

    /// Stop unless the receiver's key has this fingerprint. Anyone can register any name
    #[arg(long, value_name = "HEX")]
    receiver_fingerprint: Option<Fingerprint>,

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
        self.check_expected(context, &receiver)?;
        let key = Escrow::new(wallet.client(), &head).key(&receiver)?;
        let (secret, scheme) = self.source.read(context, &self.passphrase)?;
        let sealed =
            escrow::deposit(wallet.client().chain(), &owner, &secret, key, scheme, &self.source.label)?;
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

    /// A name goes to whoever asks first, so it is held against all that this home knows of the key.
    fn check_expected(&self, context: &Context, receiver: &Receiver) -> Result<()> {
        let Receiver { name, fingerprint, .. } = receiver;
        let own = receiver::keys(context).public_key(name)?.map(|key| key.fingerprint());
        let message = match self.receiver_fingerprint.or(own).filter(|expected| expected != fingerprint) {
            None => return Ok(()),
            Some(expected) => format!(
                "on the chain `{name}` has the fingerprint {fingerprint}, not {expected}; nothing was sent"
            ),
        };
        Err(Failure::new(Exit::Refused, "wrong_receiver", message))
    }
}

impl Seal {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        check_free(&self.out)?;
        let key = receiver::public_key(context, &self.receiver)?;
        let (secret, scheme) = self.source.read(context, &self.passphrase)?;
        let sealed = {
            let _spinner = output::spinner("proving");
            Sealed::new(&secret, key, scheme, Binding::new(&self.source.label)?, &*escrow::entropy()?)?
        };
        let claim = sealed.claim.clone();
        files::create_secret(&self.out, EscrowFile::Sealed(sealed).to_pem())?;
        context.print(&claim_fields(&claim, json!({ "path": self.out.to_string_lossy() })), || {
            format!("Sealed to {}:\n{}", self.out.display(), claim_text(&claim))
        })
    }
}
