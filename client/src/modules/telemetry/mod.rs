//! Reports that come from a real client and cannot be tied to it.
//!
//! An app keeps one [`Reporter`]. It queues reports at any time, and calls [`Reporter::tick`] now and then,
//! which fetches tokens ahead of need and uploads each report at a random later time.
//!
//! ```no_run
//! use tamandua_client::modules::telemetry::{Credential, Reporter};
//! use tamandua_client::Wallet;
//!
//! let mut wallet = Wallet::open("wallet".as_ref())?;
//! let key = Wallet::keystore("wallet".as_ref()).unlock("app", None)?;
//! let reporter = Reporter::new("telemetry".as_ref(), "demo".parse()?);
//! reporter.report(&serde_json::json!({ "event": "start", "ms": 412 }))?;
//! loop {
//!     let wait = reporter.tick(wallet.client(), &Credential::Key(&key))?;
//!     std::thread::sleep(wait);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod fetch;
mod profile;
mod report;
mod reporter;
mod state;
mod token;
mod upload;
#[doc(hidden)]
pub mod wire;

pub use self::error::TelemetryError;
pub use self::fetch::Credential;
pub use self::profile::Profile;
#[doc(hidden)]
pub use self::report::Report;
pub use self::report::{InvalidReport, MAX_REPORT_BYTES};
pub use self::reporter::{Policy, Reporter, Stock};
#[doc(hidden)]
pub use self::token::{Order, Token};
pub use self::upload::Flushed;
#[doc(inline)]
pub use self::wire::{Fetch, Issued};
