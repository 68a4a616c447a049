//! `tamandua directory`.

mod audit;
mod backup;
mod copy;
mod create;
mod delivery;
mod handover;
mod import;
mod read;
mod serve;
mod target;
mod update;

use crate::context::Context;
use crate::failure::Result;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a directory in --home and on chain, with the signer as its operator
    Create(create::Create),
    /// Tell the chain where a directory answers from now on
    Move(create::Move),
    /// Replace a directory's operator, or name the key that can
    Handover(handover::Handover),
    /// Run a directory's operator until it is interrupted
    Serve(serve::Serve),
    /// Run a copy that answers look-ups, until it is interrupted
    Replica(serve::Replica),
    /// Make or revoke the token of one replica
    Token(serve::Token),
    /// Copy an operator or a replica, running or not, with its secrets
    Backup(backup::Backup),
    /// Make --home the operator of the directory in a backup or a mirror
    Restore(backup::Restore),
    /// Go on from epochs that a thief of the operator's key has published
    Adopt(backup::Adopt),
    /// Set the keys of some of a user's devices, all in one epoch
    Set(update::Set),
    /// Take devices off a user's account
    RemoveDevice(update::RemoveDevice),
    /// Give a user's account one more name
    Alias(update::Alias),
    /// Close a user's account for good
    Decommission(update::Decommission),
    /// Take a name from its account, so that another can have it
    Release(update::Release),
    /// Register the users in a CSV file, in a directory that is running
    Import(import::Import),
    /// Prove a user's keys, or that there is no such user
    Lookup(read::Lookup),
    /// Prove every key that a user has had in this period and the one before
    History(read::History),
    /// Check your own account, and fail if anything is not as you expect
    Monitor(read::Monitor),
    /// Replay a directory's epochs, as the validators did
    Audit(audit::Audit),
    /// Prove a directory's operator, epoch and period
    Status(audit::Show),
}

impl Command {
    pub(super) fn is_daemon(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Replica(_))
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::Create(command) => command.run(context),
            Self::Move(command) => command.run(context),
            Self::Serve(command) => command.run(context),
            Self::Replica(command) => command.run(context),
            Self::Backup(command) => command.run(context),
            Self::Restore(command) => command.run(context),
            Self::Set(command) => command.run(context),
            Self::RemoveDevice(command) => command.run(context),
            Self::Alias(command) => command.run(context),
            Self::Decommission(command) => command.run(context),
            Self::Handover(command) => command.run(context),
            Self::Token(command) => command.run(context),
            Self::Adopt(command) => command.run(context),
            Self::Release(command) => command.run(context),
            Self::Import(command) => command.run(context),
            Self::Lookup(command) => command.run(context),
            Self::History(command) => command.run(context),
            Self::Monitor(command) => command.run(context),
            Self::Audit(command) => command.run(context),
            Self::Status(command) => command.run(context),
        }
    }
}
