//! `wallet new`, `import` and `list`.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_client::keystore::{KeyInfo, KeystoreError, Mnemonic};
use tamandua_ledger::Address;
use tamandua_os::files;
use tamandua_primitives::SigningKey;
use zeroize::Zeroizing;

use crate::commands::escrow::read_signing_key;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::passphrase::Protection;
use crate::output;

const MAX_MNEMONIC_BYTES: usize = 4096;

#[derive(clap::Args)]
pub(crate) struct New {
    /// What to call the key
    name: String,

    #[command(flatten)]
    protection: Protection,
}

#[derive(clap::Args)]
pub(crate) struct Import {
    /// A file with the BIP-39 words. The key is at m/44'/1'/0'/0'/0'
    #[arg(long, value_name = "FILE", required_unless_present = "key_file")]
    mnemonic_file: Option<PathBuf>,

    /// A file with an Ed25519 key: a scalar that `escrow recover` wrote, PKCS#8 or OpenSSH
    #[arg(long, value_name = "FILE", conflicts_with = "mnemonic_file")]
    key_file: Option<PathBuf>,

    #[command(flatten)]
    key: New,
}

fn fields(info: &KeyInfo) -> Value {
    json!({ "name": info.name, "address": Address(info.public_key), "public_key": info.public_key, "encrypted": info.encrypted })
}

impl New {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let mnemonic = Mnemonic::generate();
        let (info, phrase) = (self.store(context, &mnemonic.signing_key())?, mnemonic.phrase());
        let mut fields = fields(&info);
        fields["mnemonic"] = json!(*phrase);
        context.print_words(&info.name, &fields, || {
            let warning =
                "Write these words down. They are the only way to recover the key, and are not shown again:";
            format!("Made the key {}: {}\n\n{warning}\n\n{}", info.name, Address(info.public_key), *phrase)
        })
    }

    fn store(&self, context: &Context, key: &SigningKey) -> Result<KeyInfo> {
        // Before the prompt, so that nobody types a passphrase for a name that will be refused.
        match context.keystore().info(&self.name) {
            Err(KeystoreError::NotFound(_)) => {}
            other => {
                return Err(other.map_or_else(|error| error, |info| KeystoreError::Exists(info.name)).into());
            }
        }
        let passphrase = self.protection.choose()?;
        Ok(context.keystore().add(&self.name, key, passphrase.as_ref().map(|text| text.as_str()))?)
    }
}

impl Import {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let key = match (&self.mnemonic_file, &self.key_file) {
            (Some(path), _) => {
                let text = Zeroizing::new(files::read_text(path, MAX_MNEMONIC_BYTES)?);
                Mnemonic::parse(&text)
                    .map_err(|error| Failure::usage(format!("{}: {error}", path.display())))?
                    .signing_key()
            }
            (_, path) => {
                read_signing_key(path.as_ref().expect("clap requires one"), &self.key.protection.passphrase)?
            }
        };
        let info = self.key.store(context, &key)?;
        context
            .print(&fields(&info), || format!("Imported the key {}: {}", info.name, Address(info.public_key)))
    }
}

pub(super) fn list(context: &Context) -> Result<()> {
    let keys = context.keystore().list()?;
    context.print(&json!({ "keys": keys.iter().map(fields).collect::<Vec<_>>() }), || {
        let protection = |info: &KeyInfo| if info.encrypted { "encrypted" } else { "no passphrase" };
        let rows = keys
            .iter()
            .map(|info| [info.name.clone(), Address(info.public_key).to_string(), protection(info).into()]);
        if keys.is_empty() {
            "There are no keys. Make one with `tamandua wallet new NAME`.".into()
        } else {
            output::table(rows)
        }
    })
}
