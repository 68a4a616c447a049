//! `tamandua wallet`.

mod background;
mod balance;
mod batch;
mod connect;
mod history;
mod keys;
mod offline;
mod order;
mod pay;
mod payments;
mod serve;
mod sync;
mod watch;

use tamandua_client::{Head, Wallet};
use tamandua_ledger::Height;

pub(super) use self::order::{PaymentFlags, as_input};
use crate::context::Context;
use crate::failure::Result;
use crate::output::files::has_columns;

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
    /// Give a tagged address, and a payment link
    Address(order::ShowAddress),
    /// Prove a balance
    Balance(balance::Balance),
    /// Pay, and wait for the verified receipt
    Send(pay::Send),
    /// Tell what became of a transaction
    Tx(pay::Tx),
    /// List an account's payments and fees between two proved balances
    History(history::History),
    /// List an address's incoming payments after a cursor, each once
    Payments(payments::Payments),
    /// Serve balances, payments and sends over HTTP, to programs on this computer
    Serve(serve::Serve),
    /// Write an unsigned payment to a file, for `sign` on another computer
    Prepare(offline::Prepare),
    /// Show a prepared file and sign it. It needs no network
    Sign(offline::Sign),
    /// Send a signed file once its range has begun
    Submit(offline::Submit),
    /// Keep the proofs of an account, of values or of a log, so as to use them with no archive
    Watch(watch::Watch),
    /// Bring the watched proofs up to date from a validator
    Sync(sync::Sync),
    /// Write a payment request, with which a payer needs no archive
    Request(watch::Request),
}

impl Command {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        match self {
            Self::New(command) => command.run(context),
            Self::Import(command) => command.run(context),
            Self::List => keys::list(context),
            Self::Connect(command) => command.run(context),
            Self::Address(command) => command.run(context),
            Self::Payments(command) => command.run(context),
            Self::Serve(command) => command.run(context),
            Self::Balance(command) => command.run(context),
            Self::Send(command) => command.run(context),
            Self::Tx(command) => command.run(context),
            Self::History(command) => command.run(context),
            Self::Prepare(command) => command.run(context),
            Self::Sign(command) => command.run(context),
            Self::Submit(command) => command.run(context),
            Self::Watch(command) => command.run(context),
            Self::Sync(command) => command.run(context),
            Self::Request(command) => command.run(context),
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

/// Whether a file that starts so is a statement or a batch's results. Either export may replace the other.
fn is_export(start: &str) -> bool {
    has_columns(start, &history::COLUMNS[..4]) || has_columns(start, &batch::COLUMNS[..6])
}
