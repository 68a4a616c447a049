//! The services that a telemetry tenant runs, and what it does with its reports.
//!
//! An [`issuer`] knows who a client is and never sees a report. A [`collector`] sees reports and never learns
//! whose they are. Both count on chain, so any number of each enforce one quota and one limit on reuse. A
//! [`relay`], which someone else runs, keeps clients' addresses from them. A
//! [`Folder`] holds their settings, secrets and stores; [`Reports`] reads what was collected, and [`audit`]
//! measures whether it could identify anyone.
//!
//! This crate is internal to the `tamandua` binary: its items may change in any release.

pub mod audit;
mod backup;
pub mod collector;
mod config;
mod counting;
mod error;
mod folder;
pub mod issuer;
mod metrics;
mod refusal;
pub mod relay;
mod reports;
mod secrets;
mod service;
mod tenants;

pub use self::backup::Backup;
pub use self::config::{Config, Role};
pub use self::error::Error;
pub use self::folder::Folder;
pub use self::reports::{Reports, Stored};
pub use self::service::{Service, Setup};

/// The services' HTTP interface, in OpenAPI 3.1. Each serves it at `/openapi.yaml`.
const OPENAPI: &str = include_str!("../openapi.yaml");
