//! A telemetry client's tokens and queue, and the messages that it shares with issuers and collectors.

mod error;
mod fetch;
mod gateway;
mod policy;
mod profile;
mod report;
mod reporter;
mod state;
mod timing;
mod token;
mod upload;
pub mod wire;

pub use self::error::TelemetryError;
pub use self::fetch::{Backend, Credential};
pub use self::gateway::Gateway;
pub use self::policy::{Policy, Route};
pub use self::profile::Profile;
pub use self::report::{InvalidReport, MAX_REPORT_BYTES, Report};
pub use self::reporter::{Reporter, Stock};
pub use self::token::{Order, Token};
pub use self::upload::Flushed;
