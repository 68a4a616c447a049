//! Tamandua's state machine: transactions, bundles, fees, execution and the app hash.
//!
//! A [`Transaction`] is signed by its payer. Anyone gathers transactions into a [`Bundle`] with one witness.
//! The [`Ledger`] checks a block's [`Item`]s, executes them on the dictionary's verifier, and appends the
//! block's [`Summary`] to a history whose root is the app hash.
//!
//! This crate does no I/O and reads no clock. Its results depend on nothing but the blocks.

mod address;
mod amount;
mod chain;
mod genesis;
mod item;
mod ledger;
pub mod limits;
pub mod modules;
mod receipt;
mod rules;
mod summary;
mod transaction;
mod upgrade;
mod weight;

pub use address::{Address, InvalidAddress};
pub use amount::{Amount, InvalidAmount};
pub use chain::{Chain, ChainParams};
pub use genesis::{Genesis, GenesisError, GenesisSpec};
pub use item::{Bundle, Item};
pub use ledger::{BlockRecord, CheckedItem, Executed, Ledger, Rejection, Skip, Snapshot, SnapshotError};
pub use modules::{Action, Event, Failure, blob_hash};
pub use receipt::{AbsenceProof, Outcome, Receipt, ReceiptProof, ReceiptTree};
pub use rules::{InvalidRules, Rules, Validator};
pub use summary::{PROTOCOL_VERSION, Summary, SummaryProof};
pub use tamandua_dictionary::Height;
pub use transaction::{Body, InvalidTransaction, Transaction, TxId};
pub use upgrade::{Upgrade, UpgradeNeeded};
pub use weight::{FeePrice, Weight};
