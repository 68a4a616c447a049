//! Every check and decision of a wallet. It has no socket, file, thread or clock: a [`Host`] lends it those.
//!
//! Whatever waits is `async`, and needs no runtime. `tamandua-client` is the native shell, whose host blocks.
//!
//! | part | decides |
//! |---|---|
//! | [`Client`] | whom to ask, and whether the answer is proved |
//! | [`Delivery`] | when to offer a transaction again, and to whom |
//! | [`Feed`] | whether an address's incoming payments are all there |
//! | [`Watch`] | which proofs to keep, so as to need no archive |
//! | [`wallet`] | what to sign, and what must be on disk before it leaves |
//! | [`modules`] | the same for each module |
//!
//! The shell exports many of these types as they are, and its promise to other programs then covers them.

mod client;
pub mod describe;
mod host;
pub mod keys;
mod link;
pub mod modules;
mod order;
mod stored;
mod url;
pub mod wallet;
mod watch;

pub use self::client::{
    Client, ClientError, Complaint, Cursor, Delivery, Entries, Entry, Fault, Feed, Head, Incoming,
    InvalidCursor, Landed, Moment, Page, Proven, Statement, TxStatus, record_of,
};
pub use self::host::{ArchiveLink, Files, Host, NoValidator, Post, Services, ValidatorLink};
pub use self::link::{InvalidPayment, PaymentLink};
pub use self::order::Order;
pub use self::url::{is_local_url, is_private_url};
pub use self::watch::{Standing, Watch, WatchError};
