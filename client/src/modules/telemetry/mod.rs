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
//! reporter.scatter()?;
//! loop {
//!     let wait = reporter.tick(wallet.client(), &Credential::Key(&key))?;
//!     std::thread::sleep(wait);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod profile;
mod reporter;

pub use tamandua_client_core::modules::telemetry::wire::{Fetch, Issued};
pub use tamandua_client_core::modules::telemetry::{
    Flushed, InvalidReport, MAX_REPORT_BYTES, Policy, Route, Stock, TelemetryError,
};
#[doc(hidden)]
pub use tamandua_client_core::modules::telemetry::{Order, Report, Token, wire};

pub use self::profile::Profile;
pub use self::reporter::{Credential, Reporter};
