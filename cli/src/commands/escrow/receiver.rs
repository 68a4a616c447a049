//! `escrow keygen`, `import` and `register`.

use std::path::PathBuf;

use serde_json::json;
use tamandua_client::Wallet;
use tamandua_client::modules::escrow::{self, Escrow, EscrowError, ReceiverKeys};
use tamandua_ledger::modules::Label;
use tamandua_os::files;
use tamandua_verenc::{Kind, Secret};

use super::files::{read_secret, unlock};
use crate::commands::send::Sender;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::passphrase::Protection;
use crate::output::files::check_free;

pub(super) const NOT_HELD: &str = "An ML-KEM key cannot prove that anyone holds its secret.";

#[derive(clap::Args)]
struct New {
    /// What to call the key, here and on the chain
    name: Label,

    /// Also write the public key to this file, for those who seal offline
    #[arg(long, value_name = "PUBLIC")]
    out: Option<PathBuf>,

    #[command(flatten)]
    protection: Protection,
}

#[derive(clap::Args)]
pub(crate) struct Keygen {
    /// Make an ML-KEM-768 key, instead of one on edwards25519
    #[arg(long)]
    post_quantum: bool,

    #[command(flatten)]
    new: New,
}

#[derive(clap::Args)]
pub(crate) struct Import {
    /// An RSA, P-256, secp256k1, Ed25519 or ML-KEM private key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// Read that file's passphrase from here, if it is not the one to store the key under
    #[arg(long, value_name = "FILE")]
    key_passphrase_file: Option<PathBuf>,

    #[command(flatten)]
    new: New,
}

#[derive(clap::Args)]
pub(crate) struct Register {
    /// The name of a key from `escrow keygen` or `escrow import`
    name: Label,

    /// Read that key's passphrase from here, if it is not the signer's
    #[arg(long, value_name = "FILE")]
    key_passphrase_file: Option<PathBuf>,

    #[command(flatten)]
    sender: Sender,
}

pub(super) fn keys(context: &Context) -> ReceiverKeys {
    ReceiverKeys::of_wallet(&Wallet::dir(&context.home))
}

impl New {
    fn store(&self, context: &Context, key: impl FnOnce() -> Result<Secret>) -> Result<()> {
        let (name, keys) = (&self.name, keys(context));
        // Before any prompt, so that nobody types a passphrase for a name that will be refused.
        if keys.public_key(name)?.is_some() {
            return Err(EscrowError::KeyExists(name.clone()).into());
        }
        self.out.as_deref().map(check_free).transpose()?;
        let key = key()?;
        let passphrase = self.protection.choose()?;
        let public = keys.add(name, &key, passphrase.as_ref().map(|text| text.as_str()))?;
        self.out.as_ref().map(|out| files::write_atomic(out, public.to_pem())).transpose()?;
        let (kind, fingerprint, path) = (public.kind(), public.fingerprint().to_string(), keys.path(name));
        let fields = json!({ "name": name, "kind": kind.name(), "fingerprint": fingerprint, "path": path.to_string_lossy() });
        context.print(&fields, || {
            format!(
                "The receiver {name} has {kind} with the fingerprint\n  {fingerprint}\n\
                 Keep a copy of {}: nothing else opens its backups, and it has no recovery phrase.",
                path.display()
            )
        })
    }
}

impl Keygen {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let kind = if self.post_quantum { Kind::MlKem768 } else { Kind::Ed25519 };
        self.new.store(context, || Ok(Secret::generate(kind, &*escrow::entropy()?)?))
    }
}

impl Import {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let passphrase = self.new.protection.passphrase.unless(self.key_passphrase_file.as_deref());
        self.new.store(context, || read_secret(&self.key, &passphrase))
    }
}

impl Register {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (name, mut wallet) = (&self.name, context.wallet()?);
        let (owner, head) = (context.who(&self.sender.from)?, wallet.head()?);
        match Escrow::new(wallet.client(), &head).receiver(name) {
            Err(EscrowError::NoSuchReceiver(_)) => {}
            taken => {
                let fingerprint = taken?.fingerprint;
                let message = format!(
                    "`{name}` is registered already, with the fingerprint {fingerprint}; nothing was sent"
                );
                return Err(Failure::new(Exit::Refused, "name_taken", message));
            }
        }
        let passphrase = self.sender.passphrase.unless(self.key_passphrase_file.as_deref());
        let key = unlock(&passphrase, |passphrase| keys(context).unlock(name, passphrase))?;
        let (action, public) =
            (escrow::register(wallet.client().chain(), &owner, name, &key)?, key.public_key()?);
        self.sender.send(context, vec![action.into()], |_| {
            let (fingerprint, is_held) = (public.fingerprint().to_string(), public.proves_possession());
            let possession =
                if is_held { "The validators verified that you hold its secret." } else { NOT_HELD };
            let sentence = format!("Registered {name} with the fingerprint\n  {fingerprint}\n{possession}");
            (json!({ "name": name, "fingerprint": fingerprint, "possession_proved": is_held }), sentence)
        })
    }
}
