//! Which receiver an argument means: a key of this home, a file, or a name on the chain. It is never guessed.

use std::path::{Path, PathBuf};

use tamandua_client::modules::escrow::Escrow;
use tamandua_client::{Wallet, WalletError};
use tamandua_ledger::modules::{Label, escrow::Receiver};
use tamandua_verenc::{Fingerprint, PublicKey, Quorum, Secret};

use super::files::{read, read_public_key, read_secret, unlock};
use super::receiver::keys;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result, ensure};
use crate::input::passphrase::Passphrase;
use crate::output;

#[derive(clap::Args)]
pub(super) struct Expected {
    /// Stop unless the receiver's key has this fingerprint. Anyone can register any name
    #[arg(long, value_name = "HEX")]
    receiver_fingerprint: Option<Fingerprint>,
}

/// Whether someone who typed it may have meant a file.
fn is_like_a_file(name: &str) -> bool {
    let is_extension = |(_, end): (&str, &str)| end.len() <= 4 || end.contains("pub") || end.contains("key");
    name.rsplit_once('.').is_some_and(is_extension) || name.starts_with("id_") || Path::new(name).is_file()
}

impl Expected {
    fn check(&self, who: &str, found: Fingerprint, own: Option<Fingerprint>) -> Result<()> {
        let other = self.receiver_fingerprint.or(own).filter(|expected| *expected != found);
        other.map_or(Ok(()), |expected| {
            Err(Failure::new(
                Exit::Refused,
                "wrong_receiver",
                format!("`{who}` has the fingerprint {found}, not {expected}; nothing was done"),
            ))
        })
    }

    /// A name goes to whoever asks first, so it is held against all that this home knows of the key.
    pub(super) fn check_registered(
        &self,
        context: &Context,
        Receiver { name, fingerprint, owner, .. }: &Receiver,
    ) -> Result<()> {
        let own = keys(context).public_key(name)?.map(|key| key.fingerprint());
        let message = format!(
            "`{name}` looks like a file, and is a name on the chain that {owner} registered. If you mean that receiver, give its --receiver-fingerprint"
        );
        ensure!(
            own.or(self.receiver_fingerprint).is_some() || !is_like_a_file(name.as_str()),
            Failure::usage(message)
        );
        self.check(name.as_str(), *fingerprint, own)
    }

    /// The key that `who` means. It says where that came from.
    pub(super) fn public_key(&self, context: &Context, who: &str) -> Result<PublicKey> {
        let name = who.parse::<Label>().ok();
        let own = name.as_ref().map(|name| keys(context).public_key(name)).transpose()?.flatten();
        let (key, source) = match (own, name.filter(|_| !Path::new(who).is_file())) {
            (Some(own), _) => {
                let is_other =
                    |key: PublicKey| key != own && self.receiver_fingerprint != Some(own.fingerprint());
                let message = format!(
                    "`{who}` is both a receiver's key of this home and a file with another key: give ./{who} for the file, or the key's --receiver-fingerprint"
                );
                ensure!(!read_public_key(who.as_ref()).is_ok_and(is_other), Failure::usage(message));
                (own, "a key of this home".into())
            }
            (None, None) => (read_public_key(who.as_ref())?, "a file".into()),
            (None, Some(name)) => self.registered(context, &name)?,
        };
        self.check(who, key.fingerprint(), None)?;
        output::note(&format!("The receiver `{}` is {source}.", output::one_line(who)));
        Ok(key)
    }

    fn registered(&self, context: &Context, name: &Label) -> Result<(PublicKey, String)> {
        let mut wallet = Wallet::open(&Wallet::dir(&context.home)).map_err(|error| match error {
            WalletError::NotConnected(_) => Failure::usage(format!(
                "`{name}` is neither a receiver's key of this home nor a file, and there is no chain to ask"
            )),
            error => error.into(),
        })?;
        let head = wallet.head()?;
        let mut escrow = Escrow::new(wallet.client(), &head);
        let receiver = escrow.receiver(name)?;
        self.check_registered(context, &receiver)?;
        Ok((escrow.key(&receiver)?, format!("a name on the chain, which {} registered", receiver.owner)))
    }
}

/// The file of the key of this home that has the name `who`, or else `who` itself.
pub(super) fn public_file(context: &Context, who: &str) -> PathBuf {
    let own = who.parse().ok().map(|name| keys(context).path(&name));
    own.filter(|path| path.exists()).unwrap_or_else(|| who.into())
}

/// The key of this home that has the name `who`, or else the file at `who`. A wrong one opens nothing.
pub(super) fn secret_key(context: &Context, who: &str, passphrase: &Passphrase) -> Result<Secret> {
    let keys = keys(context);
    let is_split = read(&public_file(context, who), Secret::MAX_FILE_BYTES)
        .is_ok_and(|file| Quorum::from_pem(&file).is_ok());
    ensure!(
        !is_split,
        Failure::usage(format!("`{who}` is split into shares: give their holders' parts with --partial"))
    );
    match who.parse::<Label>() {
        Ok(name) if keys.path(&name).exists() || !Path::new(who).is_file() => {
            unlock(passphrase, |passphrase| keys.unlock(&name, passphrase))
        }
        _ => read_secret(who.as_ref(), passphrase),
    }
}
