//! Everything a wallet needs: a light client, a keystore, and verified reads and sends.
//!
//! A [`Wallet`] is a folder with keys and a connection. Its [`Client`] trusts the chain's genesis, or a header
//! that it was given, and nothing else: every fact that it returns was proved against a signed header.
//!
//! | for | start at |
//! |---|---|
//! | keys and recovery phrases | [`keystore`] |
//! | payments, batches, offline signing | [`Wallet`], after [`Connection::save`] |
//! | tags, references, assets and sponsors | [`Order`], [`Payer`], [`Client::holdings`] |
//! | crediting and paying exactly once | [`Wallet::payments`], [`Wallet::pay_once`] |
//! | vaults | [`Wallet::propose`] |
//! | sending while following what was sent | [`Client::advance`] |
//! | verified reads with no folder | [`Connection::client`] |
//! | logs, directories, telemetry, escrow | [`modules`] |
//! | a header that came by another way | [`light`] |
//!
//! What this documentation does not show is for Tamandua's own crates, and may change in any release.

mod client;
mod clock;
mod host;
pub mod keystore;
pub mod light;
pub mod modules;
#[doc(hidden)]
pub mod protocol;
mod wallet;

pub use libp2p::Multiaddr;
pub use tamandua_client_core::wallet::{BatchOptions, Paid, Payer, Payment, RowStatus, Synced, WalletError};
pub use tamandua_client_core::{
    ClientError, Complaint, Cursor, Delivery, Entries, Entry, Fault, Feed, Head, Incoming, InvalidCursor,
    InvalidPayment, Landed, Moment, Order, Page, PaymentLink, Proven, Standing, Statement, TxStatus, Watch,
    WatchError,
};
pub use tamandua_error::{FileError, HttpError};
pub use tamandua_protocol::{Admission, Refusal};
#[doc(hidden)]
pub use {
    self::clock::{Clock, SystemClock},
    tamandua_cometbft::rpc,
    tamandua_fetch as http,
    tamandua_os::files,
};

pub use self::client::Client;
pub use self::wallet::{Batch, Connection, Draft, PaymentRequest, ProposalFile, Wallet};
