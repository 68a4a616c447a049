//! One module for each target.

pub mod actions;
pub mod api;
pub mod arithmetic;
pub mod directory;
pub mod escrow;
pub mod files;
pub mod genesis;
pub mod header;
pub mod item;
pub mod key_file;
pub mod log;
pub mod reply;
pub mod request;
pub mod rpc;
pub mod snapshot;
pub mod spreadsheet;
pub mod store;
pub mod telemetry;
pub mod text;
pub mod watch;
pub mod witness;
