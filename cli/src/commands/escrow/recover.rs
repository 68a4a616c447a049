//! `escrow recover`, `open` and `sign`.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_client::modules::escrow::Escrow;
use tamandua_ledger::modules::escrow::DepositId;
use tamandua_os::files;
use tamandua_verenc::{Backup, Error, EscrowFile, Form, Kind, Statement};

use super::files::{read_escrow_file, read_signing_key};
use super::{claim_fields, claim_text, naming, quorum, verify};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::passphrase::Passphrase;
use crate::output::files::check_free;

const MAX_MESSAGE_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Pkcs8,
    Openssh,
    Age,
    Hex,
}

#[derive(clap::Args)]
struct Opening {
    /// A receiver's key of this home, or a file with its private key. With --partial, the public file of a split key, or a share
    #[arg(long, value_name = "NAME|FILE")]
    receiver: String,

    /// The files that the holders of a split key made with `escrow partial`
    #[arg(long, value_name = "FILE", num_args = 1..)]
    partial: Vec<PathBuf>,

    /// Write the key in this form [default: the one that it came in]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    /// Where to write the secret. It is not encrypted, and only you can read the file
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    passphrase: Passphrase,
}

#[derive(clap::Args)]
pub(crate) struct Recover {
    /// The deposit's id
    id: DepositId,

    #[command(flatten)]
    opening: Opening,
}

#[derive(clap::Args)]
pub(crate) struct Open {
    /// A file from `escrow seal` or `escrow verify --compress`
    file: PathBuf,

    #[command(flatten)]
    opening: Opening,
}

#[derive(clap::Args)]
pub(crate) struct Sign {
    /// The file to sign
    file: PathBuf,

    /// The scalar that `escrow recover` or `escrow open` wrote
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// Where to write the 64 bytes of the Ed25519 signature
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    passphrase: Passphrase,
}

impl Opening {
    fn decrypt(&self, context: &Context, backup: &Backup) -> Result<tamandua_verenc::Secret> {
        let key = naming::secret_key(context, &self.receiver, &self.passphrase)?;
        match backup.recover(&key) {
            Err(error @ Error::WrongReceiver) => {
                let message = format!(
                    "{error}: {}, not {}",
                    backup.claim.receiver.fingerprint(),
                    key.public_key()?.fingerprint()
                );
                Err(Failure::new(Exit::Refused, "wrong_receiver", message))
            }
            recovered => Ok(recovered?),
        }
    }

    fn open(&self, context: &Context, backup: &Backup, mut fields: Value) -> Result<()> {
        let secret = match &self.partial[..] {
            [] => self.decrypt(context, backup)?,
            partials => {
                quorum::combine(&naming::public_file(context, &self.receiver), partials, backup, &mut fields)?
            }
        };
        let claim = &backup.claim;
        let form = match (self.format, &claim.statement) {
            (Some(Format::Openssh), _) => Form::OpenSsh,
            (Some(Format::Age), _) => Form::Age,
            (Some(Format::Hex), _) => Form::Hex,
            // The form is its sealer's word.
            (None, Statement::Whole { form, .. }) if secret.to_file_as(*form).is_ok() => *form,
            _ => Form::Usual,
        };
        files::create_secret(&self.out, secret.to_file_as(form)?)?;
        let form = match (form, secret.kind()) {
            (Form::OpenSsh, _) => "It is an OpenSSH key, with no passphrase.",
            (Form::Age, _) => "It is an identity of age.",
            (Form::Hex, _) | (_, Kind::Aes128 | Kind::Aes256) => "It is in hex.",
            _ if secret.signing_key().is_some_and(|key| key.seed().is_none()) => {
                "It is the signing scalar, since the backup has no true seed: `tamandua wallet import NAME --key-file` takes it, and `tamandua escrow sign` signs with it."
            }
            (_, Kind::X25519) if secret.to_file_as(Form::Age).is_err() => {
                "It is a bare scalar, little-endian: its owner chose one that no standard key file can hold."
            }
            (_, Kind::RsaPlaintext) => "It is the whole block, with its padding.",
            _ => "It is PKCS#8 in PEM, with no passphrase.",
        };
        fields["path"] = json!(self.out.to_string_lossy());
        context.print(&claim_fields(claim, fields), || {
            format!("Recovered to {}:\n{}\n{form}", self.out.display(), claim_text(claim))
        })
    }
}

impl Recover {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        check_free(&self.opening.out)?;
        let mut wallet = context.wallet()?;
        let head = wallet.head()?;
        let mut escrow = Escrow::new(wallet.client(), &head);
        let deposit = escrow.deposit(self.id)?;
        let fields = json!({ "id": self.id, "owner": deposit.owner, "height": head.height().0 });
        self.opening.open(context, &escrow.backup(&deposit)?, fields)
    }
}

impl Open {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        check_free(&self.opening.out)?;
        let backup = match read_escrow_file(&self.file)? {
            EscrowFile::Sealed(sealed) => verify::verified(&sealed)?.keep_all(),
            EscrowFile::Backup(backup) => backup,
        };
        self.opening.open(context, &backup, json!({}))
    }
}

impl Sign {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        check_free(&self.out)?;
        let key = read_signing_key(&self.key, &self.passphrase)?;
        let signature = key.sign(&files::read_limited(&self.file, MAX_MESSAGE_BYTES)?);
        files::write_atomic(&self.out, signature.0)?;
        let fields = json!({ "public_key": key.public_key(), "signature": hex::encode(signature.0) });
        context.print(&fields, || format!("Wrote the signature to {}.", self.out.display()))
    }
}
