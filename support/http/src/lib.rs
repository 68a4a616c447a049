//! The HTTP server of nodes and services. It bounds connections, bodies, time and queued work, speaks TLS, and
//! knows who is calling from behind a trusted proxy.
//!
//! ```
//! use axum::{Router, routing::get};
//! use tamandua_http::{Config, Limits, Server};
//!
//! let config = Config::new(([127, 0, 0, 1], 0).into());
//! let routes = Router::new().route("/", get(async || "hello"));
//! let server = Server::start(&config, ".".as_ref(), Limits::default(), routes)?;
//! assert!(server.url().starts_with("http://127.0.0.1:"));
//! # Ok::<(), tamandua_http::HttpError>(())
//! ```
//!
//! This crate is internal to the `tamandua` binary: its items may change in any release.

mod caller;
mod config;
mod error;
mod gate;
mod networks;
mod places;
mod rate;
mod request;
mod server;
mod tls;
mod token;
mod usage;

pub use ipnet::IpNet;

pub use self::caller::Caller;
pub use self::config::{Config, Limits, Tls};
pub use self::error::{ApiError, HttpError};
pub use self::gate::Gate;
pub use self::networks::{loopback, networks, some_networks};
pub use self::rate::RateLimit;
pub use self::request::{blocking, json};
pub use self::server::Server;
pub use self::token::Token;
pub use self::usage::Usage;
