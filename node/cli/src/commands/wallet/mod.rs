//! `tamandua wallet`.

mod balance;
mod connect;
mod keys;
mod pay;

use anyhow::Result;
use tamandua_client::{Head, Wallet};
use tamandua_ledger::Height;

use crate::context::Context;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a key, and show its recovery phrase once
    New(keys::New),
    /// Restore a key from its recovery phrase
    Import(keys::Import),
    /// List the keys
    List,
    /// Choose the chain, and the archives to reach it through
    Connect(connect::Connect),
    /// Prove a balance
    Balance(balance::Balance),
    /// Pay, and wait for the verified receipt
    Send(pay::Send),
    /// Tell what became of a transaction
    Tx(pay::Tx),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::New(command) => command.run(context),
            Self::Import(command) => command.run(context),
            Self::List => keys::list(context),
            Self::Connect(command) => command.run(context),
            Self::Balance(command) => command.run(context),
            Self::Send(command) => command.run(context),
            Self::Tx(command) => command.run(context),
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct At {
    /// Read the state after this block, instead of the latest
    #[arg(long, value_name = "H")]
    height: Option<u64>,
}

impl At {
    /// The verified head, and the height to read at.
    pub(super) fn resolve(&self, wallet: &mut Wallet) -> Result<(Head, Height)> {
        let head = wallet.head()?;
        Ok((head, self.height.map_or(head.height(), Height)))
    }
}
