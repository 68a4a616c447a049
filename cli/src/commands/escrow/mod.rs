//! `tamandua escrow`.

mod deposit;
mod files;
mod list;
mod naming;
mod quorum;
mod receiver;
mod recover;
mod source;
mod verify;

use serde_json::{Value, json};
use tamandua_verenc::{Claim, Keeping};

pub(super) use self::files::read_signing_key;
use crate::context::Context;
use crate::failure::Result;
use crate::output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a receiver's key, which opens backups
    Keygen(receiver::Keygen),
    /// Take an existing key, such as an RSA wrapping key, as a receiver's
    Import(receiver::Import),
    /// Publish a receiver's key on the chain under its name, for good
    Register(receiver::Register),
    /// Split a receiver's key, so that it takes several holders to open a backup
    Split(quorum::Split),
    /// Back a key up on the chain, for good. Validators check that the receiver can recover it
    Deposit(deposit::Deposit),
    /// Prove the complete list of receivers and deposits
    List(list::List),
    /// Tell whether a deposit or a sealed file holds the secret of a public key, without opening it
    Verify(verify::Verify),
    /// Print the two blocks with which a device shows that it has a backup's AES key
    Challenge(verify::Challenge),
    /// Do one holder's part in opening a backup to a split key
    Partial(quorum::Decrypt),
    /// Fetch a deposit from an archive, check it against the chain, and write its key to a file
    Recover(recover::Recover),
    /// Back a key up to a file, with a proof that anyone can verify
    Seal(deposit::Seal),
    /// Write the key in a sealed or compressed file to a file
    Open(recover::Open),
    /// Sign a file with a recovered Ed25519 scalar
    Sign(recover::Sign),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Keygen(command) => command.run(context),
            Self::Import(command) => command.run(context),
            Self::Register(command) => command.run(context),
            Self::Deposit(command) => command.run(context),
            Self::List(command) => command.run(context),
            Self::Verify(command) => command.run(context),
            Self::Recover(command) => command.run(context),
            Self::Seal(command) => command.run(context),
            Self::Open(command) => command.run(context),
            Self::Split(command) => command.run(context),
            Self::Challenge(command) => command.run(context),
            Self::Partial(command) => command.run(context),
            Self::Sign(command) => command.run(context),
        }
    }
}

/// What a claim says, with `more` beside it.
fn claim_fields(claim: &Claim, mut more: Value) -> Value {
    more["kind"] = json!(claim.statement.kind().name());
    more["fingerprint"] = json!(claim.statement.fingerprint().to_string());
    more["receiver_fingerprint"] = json!(claim.receiver.fingerprint().to_string());
    more["scheme"] = json!(claim.scheme.to_string());
    more["label"] = json!(claim.binding.label());
    more
}

fn claim_text(claim: &Claim) -> String {
    let Claim { scheme, binding, statement, receiver } = claim;
    let rows = [
        ["  secret".into(), format!("{} ({})", statement.fingerprint(), statement.kind())],
        ["  receiver".into(), format!("{} ({})", receiver.fingerprint(), receiver.kind())],
        ["  scheme".into(), format!("{scheme} ({:.0} bits)", scheme.security_bits(Keeping::PrivateSubset))],
        ["  label".into(), binding.label().into()],
    ];
    output::table(rows.into_iter().filter(|[_, value]| !value.is_empty()))
}
