//! The ledger, driven with bytes as a consensus engine would.

mod assets;
mod carriers;
mod directory;
mod escrow;
mod execution;
mod fixture;
mod log;
mod proofs;
mod protocol2;
mod refusals;
mod state;
mod telemetry;
mod text;
mod vectors;
mod votes;
