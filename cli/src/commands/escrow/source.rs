//! The secret that `escrow deposit` or `escrow seal` is to back up.

use std::path::PathBuf;

use tamandua_verenc::{Binding, Error, Kind, Scheme, Secret};

use super::files::{read_rsa_block, read_secret};
use crate::context::Context;
use crate::failure::Result;
use crate::input::passphrase::Passphrase;
use crate::output;

const SCALAR_ONLY: &str = "Note: an Ed25519 backup holds the signing scalar, not the seed. It will sign through \
    `tamandua escrow sign` and spend after `tamandua wallet import --key-file`, but it cannot become a recovery \
    phrase or a file that openssl or ssh reads.";

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("secret").required(true).args(["key", "wallet", "rsa_plaintext"]))]
pub(super) struct Source {
    /// A private key (PKCS#8, SEC1, PKCS#1 or OpenSSH), or an AES-128 key, raw or in hex
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    /// A key of this wallet
    #[arg(long, value_name = "NAME")]
    wallet: Option<String>,

    /// A padded RSA plaintext or a signature, as long as the modulus of --rsa-key
    #[arg(long, value_name = "FILE", requires = "rsa_key")]
    rsa_plaintext: Option<PathBuf>,

    /// The RSA public key that goes with --rsa-plaintext
    #[arg(long, value_name = "FILE", conflicts_with_all = ["key", "wallet"])]
    rsa_key: Option<PathBuf>,

    /// Read the passphrase of --key or --wallet from here, if it is not that of --passphrase-file
    #[arg(long, value_name = "FILE")]
    key_passphrase_file: Option<PathBuf>,

    /// dkgith, robust or helium, alone or with its parameters (robust-256-226). The default suits the key
    #[arg(long)]
    scheme: Option<Scheme>,

    /// What the key is for. It is public, and the proof covers it
    #[arg(long, default_value = "", hide_default_value = true, value_parser = label)]
    pub(super) label: String,
}

fn label(text: &str) -> Result<String, Error> {
    Binding::new(text).map(|_| text.to_owned())
}

impl Source {
    /// The secret with its scheme. It says so if the secret will not come back as it is.
    pub(super) fn read(&self, context: &Context, passphrase: &Passphrase) -> Result<(Secret, Scheme)> {
        let passphrase = passphrase.unless(self.key_passphrase_file.as_deref());
        let secret = match (&self.key, &self.wallet, self.rsa_key.as_ref().zip(self.rsa_plaintext.as_ref())) {
            (Some(path), ..) => read_secret(path, &passphrase)?,
            (_, Some(name), _) => Secret::from(&passphrase.unlock(&context.keystore(), name)?),
            (.., paths) => {
                let (key, block) = paths.expect("clap requires one secret");
                let (key, block) = read_rsa_block(key, block)?;
                Secret::rsa_plaintext(&key, &block)?
            }
        };
        let usual = Scheme::default_for(secret.kind())?;
        if secret.kind() == Kind::Ed25519 {
            output::note(SCALAR_ONLY);
        }
        Ok((secret, self.scheme.unwrap_or(usual)))
    }
}
