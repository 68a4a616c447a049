//! Opens and replays what the first release stored. `README.md` describes it.

mod chain;
mod files;
mod frozen;
#[allow(dead_code, reason = "no testnet of CometBFT nodes runs here")]
#[path = "../cli/harness.rs"]
mod harness;
mod make;
mod migration;
mod newer;
mod resumed;
