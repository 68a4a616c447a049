//! A client of a key-transparency directory. It believes nothing that the operator says: each answer is checked
//! against roots that it reads from the chain.
//!
//! ```no_run
//! use tamandua_client::{Wallet, modules::directory::Directory};
//!
//! let mut wallet = Wallet::open("wallet".as_ref())?;
//! let mut directory = Directory::open(wallet.client(), "demo".parse()?)?.remembering("wallet".as_ref());
//! let account = directory.lookup(wallet.client(), &"alice".parse()?, None)?;
//! for (device, key) in &account.devices {
//!     println!("{device}: {}", key.key);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod reader;
mod service;

pub use tamandua_client_core::modules::directory::{
    Account, Answer, Audit, Date, DeviceKey, DirectoryError, Event, EventKind, Expected, FRESH_BLOCKS,
    Finding, History, InvalidKey, KeyVersion, Lie, MAX_UPDATES, Query, Report, Status, Update, UpdateResult,
};
#[doc(hidden)]
pub use tamandua_client_core::modules::directory::{AccountId, DeviceList, Known, NameProof, PeriodProof};
pub use tamandua_ozks::{Device, InvalidName, Username};

pub use self::reader::Directory;
pub use self::service::{Operator, Progress, Service};
