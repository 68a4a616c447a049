//! Waiting for a testnet to do well.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use tamandua_client::{Clock, Connection, SystemClock};
use tamandua_os::progress;

use crate::control::Command;
use crate::topology::Node;
use crate::{Role, Testnet, TestnetError};

const POLL: Duration = Duration::from_millis(50);
const SCALAR_BYTES: u64 = 32;
/// A start may take this long, and as much again for each million accounts that archives load.
const START_TIMEOUT: Duration = Duration::from_secs(180);

impl Testnet {
    /// Waits until every node is up, a wallet has verified a new block through each archive, and the chain is at its
    /// protocol version.
    pub fn wait_until_ready(&self, stop: &AtomicBool) -> Result<(), TestnetError> {
        let started_ms = SystemClock.now_ms();
        self.manifest.nodes.iter().try_for_each(|node| self.wait_for_node(&node.name, stop))?;
        let connection = self.connection()?;
        for archive in &connection.archives {
            let mut alone = Connection::new(self.chain().clone(), vec![archive.clone()]);
            alone.trusting_period = connection.trusting_period;
            let mut client = alone.client(self.manifest.trust.clone());
            self.wait("the first block", stop, || {
                self.manifest.nodes.iter().try_for_each(|node| self.pid_of(&node.name).map(drop))?;
                Ok(client.head().is_ok_and(|head| head.header().time_ms() >= started_ms))
            })?;
        }
        self.reach_protocol(stop)?;
        // Validators may have run ahead, and a wallet takes the highest header that it finds.
        let mut archives = self.manifest.nodes.iter().filter(|node| node.role == Role::Archive);
        archives.try_for_each(|node| self.wait_until_caught_up(node, stop))
    }

    /// Waits until a service, or a node and its CometBFT, answer.
    pub fn wait_for_node(&self, name: &str, stop: &AtomicBool) -> Result<(), TestnetError> {
        if let Some(&address) = self.manifest.services.get(name) {
            return self.wait_for_service(name, address, stop);
        }
        let node = self.node(name)?;
        let (task, total) = (format!("{name} is loading the accounts"), self.manifest.accounts);
        self.wait(name, stop, || {
            if let loaded @ 1.. = self.scalar_bytes(node) / SCALAR_BYTES {
                progress::report(&task, loaded.min(total), total);
            }
            let (_, http) = (self.pid_of(name)?, self.config_of(node)?.node.http);
            Ok(tamandua_node::Status::fetch(http).is_ok_and(|own| own.peers.is_some()))
        })
    }

    /// Waits until a node commits blocks as they are made.
    pub(crate) fn wait_until_caught_up(&self, node: &Node, stop: &AtomicBool) -> Result<(), TestnetError> {
        let (started_ms, http) = (SystemClock.now_ms(), self.config_of(node)?.node.http);
        let lag_ms = 1000 + 3 * self.chain().params.block_time().as_millis() as u64;
        // The first recent height may be a snapshot's, behind which an archive has no buckets yet.
        let mut first = None;
        self.wait(&format!("{} to catch up", node.name), stop, || {
            self.pid_of(&node.name)?;
            let recent = tamandua_node::Status::fetch(http)
                .ok()
                .filter(|own| own.healthy && own.block_time_ms >= started_ms);
            Ok(recent.is_some_and(|own| {
                own.height > *first.get_or_insert(own.height) && own.block_age_ms < lag_ms
            }))
        })
    }

    /// The process of a node that ought to be running.
    pub(crate) fn pid_of(&self, name: &str) -> Result<u32, TestnetError> {
        if let Some(&pid) = self.command(Command::List)?.1.get(name) {
            return Ok(pid);
        }
        let (log, tail) = (self.log_path(name)?, self.log_tail(name, 8)?.0.join("\n"));
        Err(TestnetError::NodeEnded { name: name.to_owned(), log, tail })
    }

    pub(crate) fn wait(
        &self,
        what: &str,
        stop: &AtomicBool,
        mut is_done: impl FnMut() -> Result<bool, TestnetError>,
    ) -> Result<(), TestnetError> {
        let millions = (self.manifest.accounts / 1_000_000) as u32;
        let deadline = Instant::now() + START_TIMEOUT * (1 + millions) + self.chain().params.block_time() * 3;
        while !stop.load(Ordering::Relaxed) {
            if is_done()? {
                return Ok(());
            }
            if Instant::now() > deadline {
                return Err(TestnetError::Timeout(what.to_owned()));
            }
            thread::sleep(POLL);
        }
        Err(TestnetError::Interrupted)
    }
}
