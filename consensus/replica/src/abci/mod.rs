//! ABCI, the protocol by which CometBFT drives the application.

mod application;
mod connection;
pub mod server;

pub(crate) use self::application::validator_update;
