//! `escrow verify`.

use std::path::{Path, PathBuf};

use serde_json::json;
use tamandua_client::modules::escrow::{self, Escrow};
use tamandua_ledger::modules::escrow::DepositId;
use tamandua_os::files;
use tamandua_verenc::{
    Backup, Claim, Error, EscrowFile, Fingerprint, KeyFileError, Kind, PublicKey, Sealed, Secret, Statement,
    Verified,
};

use super::files::{read, read_escrow_file, read_rsa_block, unlock, unusable};
use super::{claim_fields, claim_text, receiver};
use crate::context::{Context, check_free};
use crate::failure::{Exit, Failure, Result};
use crate::input::passphrase::Passphrase;
use crate::output;

const TWO_PRIMES: &str = "if its modulus is an ordinary product of two primes, which the proof does not show";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("expected").required(true).args(["public_key", "address", "fingerprint"]))]
pub(crate) struct Verify {
    /// A deposit's id, or a file from `escrow seal`
    #[arg(value_name = "ID|FILE")]
    backup: String,

    /// The public key whose secret it should hold. An AES key has none: give the key itself, or --fingerprint
    #[arg(long, value_name = "FILE")]
    public_key: Option<PathBuf>,

    /// The address, or the wallet key's name, whose secret it should hold
    #[arg(long, value_name = "WHO")]
    address: Option<String>,

    /// The fingerprint of the secret that it should hold
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<Fingerprint>,

    /// It should hold this ciphertext's plaintext under --public-key, and not the private key
    #[arg(long, value_name = "FILE", conflicts_with_all = ["address", "fingerprint"])]
    rsa_ciphertext: Option<PathBuf>,

    /// A receiver's key of this home, a file with its public key, or a name on the chain
    #[arg(long, value_name = "NAME|FILE")]
    receiver: String,

    /// Write the short backup that `escrow open` takes: a random subset of a file's entries, or all of a deposit's
    #[arg(long, value_name = "FILE")]
    compress: Option<PathBuf>,

    #[command(flatten)]
    passphrase: Passphrase,
}

/// In a file that claims to be proved, a key that is no key is one more way for the proof to be false.
pub(super) fn verified(sealed: &Sealed) -> Result<Verified> {
    let _spinner = output::spinner("verifying");
    sealed.verify().map_err(|error| match error {
        Error::InvalidProof => error.into(),
        _ => Failure::new(Exit::Unproven, "bad_proof", format!("{}: {error}", Error::InvalidProof)),
    })
}

impl Verify {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        self.compress.as_deref().map(check_free).transpose()?;
        let (backup, mut fields, basis) = match self.backup.parse::<DepositId>() {
            Ok(id) => {
                let mut wallet = context.wallet()?;
                let (head, client) = (wallet.head()?, wallet.client());
                let deposit = Escrow::new(client, &head).deposit(id)?;
                let basis = format!(
                    "The validators verified its proof at height {}, and an archive has its ciphertext (proved at height {}).",
                    deposit.height,
                    head.height()
                );
                let fields =
                    json!({ "verified": true, "id": id, "owner": deposit.owner, "height": head.height().0 });
                (Escrow::new(client, &head).backup(&deposit)?, fields, basis)
            }
            Err(_) => {
                (self.verify_file()?, json!({ "verified": true }), "Its proof was verified here.".into())
            }
        };
        let claim = backup.claim.clone();
        let (secret, receiver) =
            (self.expected(context, &claim)?, receiver::public_key(context, &self.receiver)?);
        let (holds, sealed_to) = (claim.statement.fingerprint(), claim.receiver.fingerprint());
        if holds != secret {
            let message = format!(
                "it holds another secret: {} with the fingerprint {holds}, not {secret}",
                claim.statement.kind()
            );
            return Err(
                Failure::new(Exit::Refused, "wrong_key", message).with_fields(json!({ "verified": false }))
            );
        }
        if claim.receiver != receiver {
            let message = format!("it is for another receiver: {sealed_to}, not {}", receiver.fingerprint());
            return Err(Failure::new(Exit::Refused, "wrong_receiver", message)
                .with_fields(json!({ "verified": false })));
        }
        self.compress
            .as_ref()
            .map(|out| files::create_secret(out, EscrowFile::Backup(backup).to_pem()))
            .transpose()?;
        let condition = (claim.statement.kind() == Kind::Rsa).then_some(TWO_PRIMES);
        fields["condition"] = json!(condition);
        context.print(&claim_fields(&claim, fields), || {
            let condition = condition.map(|condition| format!(", {condition}")).unwrap_or_default();
            format!(
                "Verified: the receiver can recover this secret{condition}.\n{}\n{basis}",
                claim_text(&claim)
            )
        })
    }

    fn verify_file(&self) -> Result<Backup> {
        let EscrowFile::Sealed(sealed) = read_escrow_file(Path::new(&self.backup))? else {
            let message = format!(
                "{} is compressed and has no proof left; verify the sealed file or the deposit",
                self.backup
            );
            return Err(Failure::usage(message));
        };
        Ok(verified(&sealed)?.keep_subset(&*escrow::entropy()?))
    }

    /// The fingerprint of the statement that the user means.
    fn expected(&self, context: &Context, claim: &Claim) -> Result<Fingerprint> {
        let statement = match (&self.public_key, &self.rsa_ciphertext, &self.address) {
            (Some(key), Some(block), _) => {
                let (key, block) = read_rsa_block(key, block)?;
                Statement::RsaPlaintext(key, block.to_vec())
            }
            (Some(path), ..) => {
                let file = read(path, Secret::MAX_FILE_BYTES)?;
                let open =
                    |passphrase: Option<&str>| Secret::from_file(&file, passphrase).map_err(unusable(path));
                match (PublicKey::from_file(&file), Secret::from_file(&file, None)) {
                    (Ok(key), _) => Statement::Key(key),
                    (Err(cause), Err(KeyFileError::Unrecognised(_))) => {
                        return Err(unusable(path)(cause).into());
                    }
                    _ => unlock(&self.passphrase, open)?.statement(&claim.binding, &claim.receiver)?,
                }
            }
            (.., Some(who)) => Statement::Key(PublicKey::Ed25519(context.who(who)?.0.0)),
            _ => return Ok(self.fingerprint.expect("clap requires one")),
        };
        Ok(statement.fingerprint())
    }
}
