//! The binary, end to end, with real CometBFT.

mod crashes;
mod harness;
mod offline;
mod payments;
mod treasury;
