//! Each module's checks, and its verified reads.

pub mod directory;
pub mod escrow;
pub mod log;
pub mod telemetry;
