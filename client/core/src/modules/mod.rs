//! Each module's checks, and its verified reads.

mod asset;
pub mod directory;
pub mod escrow;
pub mod log;
pub mod telemetry;
