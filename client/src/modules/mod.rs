//! Each module's side of a wallet: its verified reads, and what it keeps.

pub mod directory;
pub mod escrow;
pub mod log;
pub mod telemetry;
