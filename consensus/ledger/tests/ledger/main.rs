//! The ledger, driven with bytes as a consensus engine would.

mod execution;
mod fixture;
mod proofs;
mod refusals;
mod state;
mod text;
mod votes;
