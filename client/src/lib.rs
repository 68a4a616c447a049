//! Everything a wallet needs: a light client, a keystore, and verified reads and sends.
//!
//! A [`Wallet`] is a folder with keys and a connection. Its [`Client`] trusts the chain's genesis, or a header
//! that it was given, and nothing else: every fact that it returns was proved against a signed header.
//!
//! | for | start at |
//! |---|---|
//! | keys and recovery phrases | [`keystore`] |
//! | payments, batches, offline signing | [`Wallet`], after [`Connection::save`] |
//! | verified reads with no folder | [`Connection::client`] |
//! | logs, directories, telemetry, escrow | [`modules`] |
//! | a header that came by another way | [`light`] |
//!
//! What this documentation does not show is for Tamandua's own crates, and may change in any release.

mod client;
mod clock;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod http;
pub mod keystore;
pub mod light;
pub mod modules;
#[doc(hidden)]
pub mod protocol;
#[doc(hidden)]
pub mod rpc;
mod stored;
mod text;
mod wallet;
mod watch;

pub use client::{
    Client, ClientError, Complaint, Entries, Entry, Fault, Head, Landed, Proven, Statement, TxStatus,
};
#[doc(hidden)]
pub use clock::{Clock, SystemClock};
#[doc(inline)]
pub use files::FileError;
#[doc(inline)]
pub use http::HttpError;
pub use libp2p::Multiaddr;
#[doc(inline)]
pub use protocol::{Admission, Refusal};
pub use wallet::{Batch, Connection, Draft, Payment, PaymentRequest, RowStatus, Synced, Wallet, WalletError};
pub use watch::{Standing, Watch, WatchError};

/// Its error is the standard library's, so that no public type names `getrandom`.
fn fill_random(bytes: &mut [u8]) -> std::io::Result<()> {
    getrandom::fill(bytes).map_err(std::io::Error::other)
}
