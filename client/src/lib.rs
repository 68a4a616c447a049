//! Everything a wallet needs: the archives' protocol, a light client, a keystore, and verified reads and sends.
//!
//! A [`Wallet`] is a folder with keys and a connection. Its [`Client`] trusts the chain's genesis, or a header
//! that it was given, and nothing else: every fact that it returns was proved against a signed header.

mod client;
mod clock;
pub mod files;
pub mod http;
pub mod keystore;
pub mod light;
pub mod modules;
pub mod protocol;
pub mod rpc;
mod stored;
mod text;
mod wallet;
mod watch;

pub use client::{
    Client, ClientError, Complaint, Entries, Entry, Fault, Head, Landed, Proven, Statement, TxStatus,
};
pub use clock::{Clock, SystemClock};
pub use wallet::{Batch, Connection, Draft, Payment, PaymentRequest, RowStatus, Synced, Wallet, WalletError};
pub use watch::{Standing, Watch, WatchError};
