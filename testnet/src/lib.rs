//! A whole network on this computer: its layout on disk, the supervisor of its processes, and load for it.
//!
//! ```text
//! HOME/testnet/testnet.json      what it was made with; written last, so it marks a finished testnet
//!              genesis.json, accounts.bin
//!              supervisor.json   how to reach the supervisor while it runs
//!              validator0/ …     each node's home, with its node.log
//!              issuer.log …      each service's log
//! HOME/wallet/                   connected to it, with the test keys
//! ```
//!
//! This crate is internal to the `tamandua` binary: its items may change in any release.

mod accounts;
mod add;
mod control;
mod create;
mod error;
mod keys;
pub mod load;
mod options;
mod ports;
mod services;
mod status;
mod supervisor;
mod topology;
mod upgrade;
mod wait;

pub use self::add::Added;
pub use self::error::TestnetError;
use self::keys::{TEST_KEYS, keep_key};
pub use self::keys::{account_key, test_key};
pub use self::options::Options;
pub use self::status::{NodeStatus, ServiceStatus, Status};
pub use self::supervisor::Supervisor;
pub use self::topology::{Role, Testnet};

fn random_u64() -> u64 {
    getrandom::u64().expect("the system has randomness")
}
