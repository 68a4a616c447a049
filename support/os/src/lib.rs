//! The operating system, as Tamandua uses it. Nothing here knows of a ledger.

pub mod files;
pub mod lock;
pub mod process;
pub mod progress;
pub mod sort;
