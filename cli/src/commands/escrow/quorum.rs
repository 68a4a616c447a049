//! `escrow split` and `partial`, and opening a backup with their files.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tamandua_client::modules::escrow;
use tamandua_ledger::modules::Label;
use tamandua_os::files;
use tamandua_verenc::{Backup, Error, EscrowFile, Partial, Quorum, Secret, Share};

use super::files::{read, read_escrow_file, unlock, unusable};
use super::{claim_fields, claim_text, receiver::keys, verify};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::{confirm::confirm, passphrase::Passphrase};
use crate::output;
use crate::output::files::check_free;

#[derive(clap::Args)]
pub(crate) struct Split {
    /// A receiver's key of this home, on edwards25519. Register it first, since that takes the whole key
    name: Label,
    /// How many holders it takes to open a backup
    #[arg(long, value_name = "K")]
    threshold: u8,
    /// How many there are
    #[arg(long, value_name = "N")]
    shares: u8,
    /// The folder for NAME.pub, and for NAME-1.share and the others
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    passphrase: Passphrase,
}

impl Split {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (name, keys) = (&self.name, keys(context));
        let key = unlock(&self.passphrase, |passphrase| keys.unlock(name, passphrase))?;
        let shares = key.split(self.threshold, self.shares, &*escrow::entropy()?)?;
        let (public, paths) = (
            self.out.join(format!("{name}.pub")),
            Vec::from_iter(
                shares.iter().map(|share| self.out.join(format!("{name}-{}.share", share.holder()))),
            ),
        );
        paths.iter().chain([&public]).try_for_each(|path| check_free(path))?;
        confirm(&format!(
            "The whole key is then deleted, and `{name}` can no longer be registered. Split it?"
        ))?;
        paths
            .iter()
            .zip(&shares)
            .try_for_each(|(path, share)| files::create_secret(path, share.to_pem().as_bytes()))?;
        files::write_atomic(&public, shares[0].quorum().to_pem())?;
        // The public half stays, so that this name never comes to mean a stranger's key on the chain.
        files::write_secret(keys.path(name), shares[0].quorum().to_pem())?;
        context.print(&json!({ "threshold": self.threshold, "shares": paths, "public": public }), || {
            format!(
                "Any {} of the {} shares in {} open the backups of `{name}`.\nGive each to its holder, and destroy your copies of them and of the whole key. Keep {}.",
                self.threshold, self.shares, self.out.display(), public.display()
            )
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct Decrypt {
    /// A deposit's id, or the very file that is to be opened
    #[arg(value_name = "ID|FILE")]
    backup: String,
    /// Your file from `escrow split`
    #[arg(long, value_name = "FILE")]
    share: PathBuf,
    /// Where to write your part
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Decrypt {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        check_free(&self.out)?;
        let share =
            Share::from_pem(&read(&self.share, Secret::MAX_FILE_BYTES)?).map_err(unusable(&self.share))?;
        let (backup, mut fields) = match read_escrow_file(self.backup.as_ref()) {
            Ok(EscrowFile::Backup(backup)) => {
                output::note(
                    "warning: a compressed file has no proof, so nothing shows that it is what it claims",
                );
                (backup, json!({}))
            }
            _ => verify::load(context, &self.backup, |verified| Ok(verified.keep_all()))
                .map(|(backup, fields, _)| (backup, fields))?,
        };
        files::create_secret(&self.out, share.decrypt(&backup)?.to_pem().as_bytes())?;
        (fields["share"], fields["path"]) = (json!(share.holder()), json!(self.out));
        context.print(&claim_fields(&backup.claim, fields), || {
            format!(
                "Wrote the part of share {} to {}, for:\n{}\nGive it only to someone whom you would trust with the receiver's key: whoever made this backup could use the parts to open others.",
                share.holder(), self.out.display(), claim_text(&backup.claim)
            )
        })
    }
}

/// The secret, from the true ones among the files at `paths`. It names the others, also in `fields`.
pub(super) fn combine(
    public: &Path,
    paths: &[PathBuf],
    backup: &Backup,
    fields: &mut Value,
) -> Result<Secret> {
    let quorum = Quorum::from_pem(&read(public, Secret::MAX_FILE_BYTES)?).map_err(unusable(public))?;
    let (mut partials, mut false_ones, mut told) = (Vec::new(), Vec::new(), String::new());
    for path in paths {
        let partial = Partial::from_pem(&read(path, Secret::MAX_FILE_BYTES)?);
        let share = partial.as_ref().ok().map(Partial::holder);
        let fault = match partial {
            Err(error) => error.to_string(),
            Ok(partial) if !partial.is_for(backup) => {
                "it was made for another backup, or for another file of this one".into()
            }
            Ok(partial) => match partial.verify(&quorum, backup) {
                Err(Error::FalseShare(share)) => {
                    format!("it claims to be of share {share}, and its proof is false")
                }
                checked => {
                    partials.push(checked.map(|()| partial)?);
                    continue;
                }
            },
        };
        told += &format!("\n  {}: {fault}", path.display());
        false_ones.push(json!({ "path": path, "share": share }));
    }
    fields["false_shares"] = json!(false_ones);
    match quorum.recover(backup, &partials) {
        Err(error) if !told.is_empty() => {
            Err(Failure::new(Exit::Unproven, "false_share", format!("{error}{told}"))
                .with_fields(fields.take()))
        }
        Ok(secret) if !told.is_empty() => {
            output::note(&format!("warning: it was opened without these:{told}"));
            Ok(secret)
        }
        recovered => Ok(recovered?),
    }
}
