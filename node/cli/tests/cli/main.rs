//! The binary, end to end, with real CometBFT.

mod crashes;
mod harness;
mod joining;
mod offline;
mod payments;
