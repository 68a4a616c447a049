//! `escrow recover`, `open` and `sign`.

use std::path::PathBuf;

use serde_json::{Value, json};
use tamandua_client::modules::escrow::Escrow;
use tamandua_ledger::modules::escrow::DepositId;
use tamandua_os::files;
use tamandua_verenc::{Backup, Error, EscrowFile, Kind};

use super::files::{read_escrow_file, read_signing_key};
use super::{claim_fields, claim_text, receiver, verify};
use crate::context::{Context, check_free};
use crate::failure::{Exit, Failure, Result};
use crate::input::passphrase::Passphrase;

const MAX_MESSAGE_BYTES: usize = 64 << 20;

#[derive(clap::Args)]
struct Opening {
    /// A receiver's key of this home, or a file with its private key
    #[arg(long, value_name = "NAME|FILE")]
    receiver: String,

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
    fn open(&self, context: &Context, backup: &Backup, mut fields: Value) -> Result<()> {
        let (claim, key) = (&backup.claim, receiver::secret_key(context, &self.receiver, &self.passphrase)?);
        let secret = match backup.recover(&key) {
            Err(error @ Error::WrongReceiver) => {
                let message = format!(
                    "{error}: {}, not {}",
                    claim.receiver.fingerprint(),
                    key.public_key()?.fingerprint()
                );
                return Err(Failure::new(Exit::Refused, "wrong_receiver", message));
            }
            recovered => recovered?,
        };
        files::create_secret(&self.out, secret.to_file()?)?;
        let form = match secret.kind() {
            Kind::Ed25519 => {
                "It is the signing scalar: `tamandua wallet import NAME --key-file` takes it, and `tamandua escrow sign` signs with it."
            }
            Kind::Aes128 => "It is in hex, as `openssl enc -K` takes it.",
            Kind::RsaPlaintext => "It is the whole block, with its padding.",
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
