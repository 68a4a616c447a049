//! The secret that `escrow deposit` or `escrow seal` is to back up.

use std::path::PathBuf;

use tamandua_verenc::{Binding, Claim, Error, Form, Kind, PublicKey, Scheme, Secret, Statement};

use super::files::{read, read_rsa_block, unlock, unusable};
use crate::context::Context;
use crate::failure::Result;
use crate::input::passphrase::Passphrase;
use crate::output;

const SCALAR_ONLY: &str = "Note: this backup holds the signing scalar, not the seed. It will sign through \
    `tamandua escrow sign` and spend after `tamandua wallet import --key-file`, but it cannot become a recovery \
    phrase or a file that openssl or ssh reads.";

const SEED_UNPROVED: &str = "Note: the proof covers the signing scalar. The seed, which openssl and ssh need, comes with it unproved.";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Bare {
    Aes128,
    Aes256,
    Secp256k1,
}

/// A secret that has been read.
pub(super) struct Loaded {
    pub(super) secret: Secret,
    scheme: Scheme,
    form: Option<Form>,
}

impl Loaded {
    /// What to prove of it. With `may_be_whole` that has what it takes to write the key's own file again. It says what will come back.
    pub(super) fn claim(&self, binding: Binding, receiver: PublicKey, may_be_whole: bool) -> Result<Claim> {
        let statement = match self.form.filter(|_| may_be_whole) {
            Some(form) => self.secret.whole_statement(&binding, &receiver, form)?,
            None => self.secret.statement(&binding, &receiver)?,
        };
        if statement.kind() == Kind::Ed25519 {
            output::note(if matches!(statement, Statement::Whole { .. }) {
                SEED_UNPROVED
            } else {
                SCALAR_ONLY
            });
        }
        Ok(Claim { scheme: self.scheme, binding, statement, receiver })
    }
}

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("secret").required(true).args(["key", "wallet", "rsa_plaintext"]))]
pub(super) struct Source {
    /// A private key (PKCS#8, SEC1, PKCS#1, OpenSSH or age), or a bare one, raw or in hex
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    /// What a bare key is. One of 32 bytes needs this
    #[arg(long, requires = "key", ignore_case = true)]
    kind: Option<Bare>,

    /// Take a bare key whose bytes are printable text. If it is a password, anyone can then test guesses of it
    #[arg(long, requires = "key")]
    allow_text: bool,

    /// Leave out an Ed25519 key's seed and the form of the key's file, so that release 1 can read the backup
    #[arg(long)]
    scalar_only: bool,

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
    pub(super) fn read(&self, context: &Context, passphrase: &Passphrase) -> Result<Loaded> {
        let (passphrase, mut form) = (passphrase.unless(self.key_passphrase_file.as_deref()), Form::Usual);
        let secret = match (&self.key, &self.wallet, self.rsa_key.as_ref().zip(self.rsa_plaintext.as_ref())) {
            (Some(path), ..) => {
                let file = read(path, Secret::MAX_FILE_BYTES)?;
                let bare = self.kind.or(self.allow_text.then_some(Bare::Aes128)).map(|bare| match bare {
                    Bare::Aes128 => Kind::Aes128,
                    Bare::Aes256 => Kind::Aes256,
                    Bare::Secp256k1 => Kind::Secp256k1,
                });
                form = if bare.is_some() { Form::Hex } else { Form::of_file(&file) };
                let open = |passphrase: Option<&str>| match bare {
                    Some(kind) => Secret::from_bare_file(&file, kind, self.allow_text),
                    None => Secret::from_file(&file, passphrase),
                };
                unlock(&passphrase, |passphrase| open(passphrase).map_err(unusable(path)))?
            }
            (_, Some(name), _) => Secret::from(&passphrase.unlock(&context.keystore(), name)?),
            (.., paths) => {
                let (key, block) = paths.expect("clap requires one secret");
                let (key, block) = read_rsa_block(key, block)?;
                Secret::rsa_plaintext(&key, &block)?
            }
        };
        let usual = Scheme::default_for(secret.kind())?;
        Ok(Loaded { secret, scheme: self.scheme.unwrap_or(usual), form: (!self.scalar_only).then_some(form) })
    }
}
