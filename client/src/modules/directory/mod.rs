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

mod audit;
mod error;
mod history;
mod labels;
mod memory;
mod messages;
mod monitor;
mod reader;
mod service;
mod verify;

pub use tamandua_ozks::{Device, InvalidName, Username};

pub use self::audit::Audit;
pub use self::error::{DirectoryError, Lie};
pub use self::history::{Event, EventKind, History};
pub use self::labels::{DeviceKey, InvalidKey};
pub use self::messages::{Answer, MAX_UPDATES, Query, Update, UpdateResult};
pub use self::monitor::{Expected, Finding, Report};
pub use self::reader::{Directory, FRESH_BLOCKS};
pub use self::service::{Operator, Progress, Service};
pub use self::verify::{Account, KeyVersion, Status};
#[doc(hidden)]
pub use self::{
    labels::{AccountId, DeviceList},
    messages::{Known, PeriodProof},
};
