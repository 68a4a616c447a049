//! A replica as a running node: its home, its CometBFT child and its status server.

mod catch_up;
mod config;
mod error;
mod evidence;
mod home;
mod image;
mod join;
mod joined;
mod listener;
mod monitor;
mod observed;
mod peers;
mod prepared;
mod pruning;
mod running;
mod signer;
mod status;
mod watcher;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, UNIX_EPOCH};

pub use self::config::{Config, ConfigFile};
pub use self::error::NodeError;
pub use self::home::{Home, HomeLock, read_genesis};
pub use self::image::{Image, link_tree};
pub use self::join::{Join, Pin};
pub use self::monitor::Monitor;
pub use self::peers::resolve;
pub use self::prepared::Prepared;
pub use self::running::{Ended, Node};
pub use self::signer::RemoteSigner;
pub use self::status::{PendingUpgrade, Signing, Status};
use tamandua_replica::{Replica, Role};

const RPC_TIMEOUT: Duration = Duration::from_secs(10);

/// Listens on `address`, or says which setting to change.
pub fn listen(setting: &'static str, address: SocketAddr) -> Result<TcpListener, NodeError> {
    TcpListener::bind(address).map_err(|cause| NodeError::Listen { setting, address, cause })
}

/// Runs the validator in `home` until `stop` is set or it cannot go on. `launcher` is as in [`Prepared::start`].
pub fn run_validator(
    home: &Home,
    config: Config,
    launcher: &Path,
    stop: &AtomicBool,
) -> Result<Ended, NodeError> {
    let prepared = Prepared::new(home, config, Role::Validator, &[])?;
    let replica = Replica::open(prepared.store.clone(), &prepared.genesis, None)?;
    prepared.start(replica, launcher)?.run(stop)
}

/// Where this host reaches one of its own listeners.
pub fn reachable(address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() { (Ipv4Addr::LOCALHOST, address.port()).into() } else { address }
}

fn now_ms() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}
