//! `escrow verify` and `challenge`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tamandua_client::modules::escrow::{self, Escrow};
use tamandua_ledger::modules::escrow::DepositId;
use tamandua_os::files;
use tamandua_verenc::{
    Backup, Claim, Error, EscrowFile, Fingerprint, KeyFileError, Kind, PublicKey, Sealed, Secret, Statement,
    Verified,
};

use super::files::{read, read_escrow_file, read_rsa_block, unlock, unusable};
use super::naming::Expected;
use super::{claim_fields, claim_text};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result, ensure};
use crate::input::passphrase::Passphrase;
use crate::output;
use crate::output::files::check_free;

const TWO_PRIMES: &str = "if its modulus is an ordinary product of two primes, which the proof does not show";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("expected").required(true).args(["public_key", "address", "fingerprint", "response"]))]
pub(crate) struct Verify {
    /// A deposit's id, or a file from `escrow seal`
    #[arg(value_name = "ID|FILE")]
    backup: String,

    /// The public key whose secret it should hold. An AES key has none: give the key itself, or --response
    #[arg(long, value_name = "FILE")]
    public_key: Option<PathBuf>,

    /// The address, or the wallet key's name, whose secret it should hold
    #[arg(long, value_name = "WHO")]
    address: Option<String>,

    /// The fingerprint of the secret that it should hold
    #[arg(long, value_name = "HEX")]
    fingerprint: Option<Fingerprint>,

    /// What the device that holds an AES key made of the two blocks from `escrow challenge`
    #[arg(long, value_name = "HEX", value_parser = blocks)]
    response: Option<[[u8; 16]; 2]>,

    /// It should hold this ciphertext's plaintext under --public-key, and not the private key
    #[arg(long, value_name = "FILE", conflicts_with_all = ["address", "fingerprint", "response"])]
    rsa_ciphertext: Option<PathBuf>,

    /// A receiver's key of this home, a file with its public key, or a name on the chain
    #[arg(long, value_name = "NAME|FILE")]
    receiver: String,

    #[command(flatten)]
    known: Expected,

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

fn blocks(text: &str) -> Result<[[u8; 16]; 2], &'static str> {
    let bytes = hex::decode(text.replace([' ', ':', '\n'], "")).unwrap_or_default();
    if let (&[first, second], []) = bytes.as_chunks() {
        Ok([first, second])
    } else {
        Err("it is two blocks: 64 hex digits")
    }
}

/// The proved backup that a deposit's id or a sealed file's name gives, with its JSON and the grounds for believing it.
pub(super) fn load(
    context: &Context,
    which: &str,
    keep: impl Fn(Verified) -> Result<Backup>,
) -> Result<(Backup, Value, String)> {
    let Ok(id) = crate::input::typed::id::<DepositId>(which) else {
        let EscrowFile::Sealed(sealed) = read_escrow_file(Path::new(which))? else {
            return Err(Failure::usage(format!(
                "{which} is compressed and has no proof left; give the sealed file or the deposit"
            )));
        };
        return Ok((keep(verified(&sealed)?)?, json!({}), "Its proof was verified here.".into()));
    };
    ensure!(
        !Path::new(which).exists(),
        Failure::usage(format!(
            "that is both a deposit's id and a file here: give ./{which}, or run this elsewhere"
        ))
    );
    let mut wallet = context.wallet()?;
    let (head, client) = (wallet.head()?, wallet.client());
    let deposit = Escrow::new(client, &head).deposit(id)?;
    let basis = format!(
        "The validators verified its proof at height {}, and an archive has its ciphertext (proved at height {}).",
        deposit.height,
        head.height()
    );
    Ok((
        Escrow::new(client, &head).backup(&deposit)?,
        json!({ "id": id, "owner": deposit.owner, "height": head.height().0 }),
        basis,
    ))
}

#[derive(clap::Args)]
pub(crate) struct Challenge {
    /// A deposit's id, or a file from `escrow seal`
    #[arg(value_name = "ID|FILE")]
    backup: String,
}

impl Challenge {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let claim = load(context, &self.backup, |verified| Ok(verified.keep_all()))?.0.claim;
        let kind = claim.statement.kind();
        ensure!(
            matches!(kind, Kind::Aes128 | Kind::Aes256),
            Failure::usage(format!("it holds {kind}: verify it against its public key"))
        );
        let blocks = hex::encode(claim.aes_blocks().as_flattened());
        context.print(&claim_fields(&claim, json!({ "blocks": blocks })), || {
            format!("{blocks}\nHave the device encrypt these two blocks in ECB mode with no padding, and give that to `escrow verify --response`.")
        })
    }
}

impl Verify {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        self.compress.as_deref().map(check_free).transpose()?;
        let (backup, mut fields, basis) =
            load(context, &self.backup, |verified| Ok(verified.keep_subset(&*escrow::entropy()?)))?;
        fields["verified"] = json!(true);
        let claim = backup.claim.clone();
        let (secret, receiver) =
            (self.expected(context, &claim)?, self.known.public_key(context, &self.receiver)?);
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
        let (seed, caveat) = match claim.statement {
            Statement::Whole { masked_seed: Some(_), .. } => (
                Some("unproved"),
                "\nThat covers the signing scalar. The seed, which openssl and ssh need, is there but unproved.",
            ),
            _ if claim.statement.kind() == Kind::Ed25519 => {
                (Some("absent"), "\nThat is the signing scalar alone, which openssl and ssh cannot use.")
            }
            _ => (None, ""),
        };
        fields["seed"] = json!(seed);
        context.print(&claim_fields(&claim, fields), || {
            let condition = condition.map(|condition| format!(", {condition}")).unwrap_or_default();
            format!(
                "Verified: the receiver can recover this secret{condition}.{caveat}\n{}\n{basis}",
                claim_text(&claim)
            )
        })
    }

    /// The fingerprint of the statement that the user means.
    fn expected(&self, context: &Context, claim: &Claim) -> Result<Fingerprint> {
        let kind = claim.statement.kind();
        if let Some(blocks) = self.response {
            return Ok(if kind == Kind::Aes256 {
                Statement::Aes256(blocks)
            } else {
                Statement::Aes128(blocks)
            }
            .fingerprint());
        }
        let statement = match (&self.public_key, &self.rsa_ciphertext, &self.address) {
            (Some(key), Some(block), _) => {
                let (key, block) = read_rsa_block(key, block)?;
                Statement::RsaPlaintext(key, block.to_vec())
            }
            (Some(path), ..) => {
                let file = read(path, Secret::MAX_FILE_BYTES)?;
                let read = |passphrase: Option<&str>| {
                    Secret::from_bare_file(&file, kind, true)
                        .or_else(|_| Secret::from_file(&file, passphrase))
                };
                let open = |passphrase: Option<&str>| read(passphrase).map_err(unusable(path));
                match (PublicKey::from_file(&file), read(None)) {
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
