//! Tamandua's state machine: transactions, bundles, fees, execution and the app hash.
//!
//! A [`Transaction`] is a list of the [`modules`]' actions, signed by its payer. Anyone gathers transactions into
//! a bundle with one witness. Validators check a block's bundles, execute them on the dictionary's verifier, and
//! append the block's [`Summary`] to a history whose root is the app hash. A [`Receipt`] is proved against that.
//!
//! What is documented here is what a wallet needs. Blocks and their execution are hidden: they serve Tamandua's
//! own nodes, and may change in any release.
//!
//! This crate does no I/O and reads no clock. Its results depend on nothing but the blocks.

mod address;
mod amount;
mod chain;
mod currency;
mod genesis;
mod item;
mod ledger;
pub mod limits;
mod load;
mod memo;
pub mod modules;
mod payee;
mod protocol;
mod receipt;
mod rules;
mod summary;
mod transaction;
mod upgrade;
mod weight;

pub use address::{Address, InvalidAddress};
pub use amount::{Amount, InvalidAmount};
pub use chain::{Chain, ChainParams};
pub use currency::{Currency, InvalidUnits};
pub use genesis::{Genesis, GenesisError, Predecessor};
pub use ledger::Skip;
pub use memo::{Memo, Reference, ReferenceTooLong};
pub use modules::{Action, Event, Failure, blob_hash};
pub use payee::Payee;
pub use protocol::Inadmissible;
pub use receipt::{AbsenceProof, Movement, Outcome, Receipt, ReceiptProof};
pub use rules::{InvalidRules, Rules, Validator};
pub use summary::{PROTOCOL_VERSION, Summary, SummaryProof};
pub use tamandua_dictionary::Height;
pub use transaction::{Body, InvalidTransaction, Transaction, TxId};
pub use upgrade::Upgrade;
pub use weight::{FeePrice, Weight};

#[doc(hidden)]
pub use self::{
    genesis::GenesisSpec,
    item::{Bundle, Item},
    ledger::{
        BlockRecord, Check, CheckedItem, Executed, Ledger, Rejection, Snapshot, SnapshotError, Standing,
    },
    load::Load,
    protocol::{Decoded, Protocol},
    receipt::ReceiptTree,
    transaction::spending,
    upgrade::UpgradeNeeded,
};
