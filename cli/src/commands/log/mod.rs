//! `tamandua log`.

mod follow;
mod lookup;
mod proofs;
mod publish;
mod read;
mod write;

use tamandua_client::modules::log::Log;
use tamandua_ledger::{Height, modules::Label};

use crate::context::Context;
use crate::failure::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Start an empty log, which the signer owns
    Create(write::Create),
    /// Change who may append, or hand the log to another owner
    Permit(write::Permit),
    /// Append leaves: all of them, side by side, or none
    Append(write::Append),
    /// Give a user's devices their first key
    Bind(write::Bind),
    /// Replace a key on every device that has it, in one step
    Rotate(write::Rotate),
    /// Prove a user's present keys, with their history
    Lookup(lookup::Lookup),
    /// Prove the log's size and root
    Checkpoint(read::Show),
    /// Prove that a leaf is in the log
    Prove(proofs::Prove),
    /// Check a saved proof. It needs no network
    Verify(proofs::Verify),
    /// Prove that the log starts with an earlier tree
    Consistency(read::Consistency),
    /// Show proved leaves
    Leaves(read::Leaves),
    /// Print each new leaf, and fail if the log ever does more than grow
    Follow(follow::Follow),
    /// Write the log as C2SP tiles with a signed checkpoint, for any web server
    Publish(publish::Publish),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Create(command) => command.run(context),
            Self::Permit(command) => command.run(context),
            Self::Append(command) => command.run(context),
            Self::Bind(command) => command.run(context),
            Self::Rotate(command) => command.run(context),
            Self::Lookup(command) => command.run(context),
            Self::Checkpoint(command) => command.run(context),
            Self::Prove(command) => command.run(context),
            Self::Consistency(command) => command.run(context),
            Self::Leaves(command) => command.run(context),
            Self::Verify(command) => command.run(context),
            Self::Follow(command) => command.run(context),
            Self::Publish(command) => command.run(context),
        }
    }
}

/// Runs `read` on the log `name` as of the newest verified height.
fn with_log<T>(
    context: &Context,
    name: &Label,
    read: impl FnOnce(&mut Log<'_>, Height) -> Result<T>,
) -> Result<T> {
    let mut wallet = context.wallet()?;
    let head = wallet.head()?;
    read(&mut Log::new(wallet.client(), head, name.clone()), head.height())
}
