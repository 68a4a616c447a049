//! Asks CometBFT how it is doing, and decides when it must stop or start again.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{io, thread};

use tamandua_cometbft::rpc::{Peer, Rpc, Status};
use tamandua_ledger::Chain;
use tamandua_os::files;
use tamandua_primitives::PublicKey;

use crate::catch_up::CatchUp;
use crate::observed::{End, Shared};
use crate::peers::Named;
use crate::{Home, Join, NodeError, evidence, status};

const REFRESH: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_millis(100);
/// Between two looks at names or at the trusted header. Each may take as long again.
const LOOKUP_PAUSE: Duration = Duration::from_secs(15);
/// Between two restarts for a name, so that whoever owns one cannot keep a node down. A node that has blocks coming
/// waits as long before the first.
const REDIAL_PAUSE: Duration = Duration::from_secs(600);

/// It holds nothing of the store, which must be closed before the process ends.
pub(crate) struct Watcher {
    pub(crate) home: Home,
    pub(crate) chain: Chain,
    pub(crate) rpc: Rpc,
    pub(crate) dialled: Vec<String>,
    pub(crate) catch_up: CatchUp,
    /// The key that a remote signer has yet to show.
    pub(crate) unseen_key: Option<PublicKey>,
    pub(crate) join: Option<Join>,
    pub(crate) stands_in: bool,
}

impl Watcher {
    /// The thread ends with the last reader of `observed`. It is never joined, since CometBFT may hang.
    pub(crate) fn start(mut self, observed: &Shared) -> io::Result<()> {
        let observed = Arc::downgrade(observed);
        let watch = move || {
            let (named, started, mut looked) =
                (Named::resolve(&self.dialled), Instant::now(), Instant::now());
            loop {
                let answers = self.rpc.peers().ok().zip(self.rpc.status().ok());
                let end = answers.as_ref().and_then(|(peers, status)| {
                    let is_due = looked.elapsed() >= LOOKUP_PAUSE;
                    let end = self
                        .check(status)
                        .or_else(|| is_due.then(|| self.look_up(&named, started, peers, status))?);
                    looked = if is_due { Instant::now() } else { looked };
                    end
                });
                let accused = evidence::accused(&self.home);
                let Some(shared) = observed.upgrade() else { return };
                let mut now = shared.lock();
                (now.peers, now.accused) = (answers.as_ref().map(|(peers, _)| peers.len()), accused);
                now.earliest = answers.as_ref().map_or(now.earliest, |(_, status)| status.earliest_height);
                let is_catching_up = answers.as_ref().is_none_or(|(_, status)| status.catching_up);
                (now.is_catching_up, now.end) = (is_catching_up, now.end.take().or(end));
                drop(now);
                drop(shared);
                thread::sleep(if is_catching_up { RETRY } else { REFRESH });
            }
        };
        thread::Builder::new().name("watcher".into()).spawn(watch).map(drop)
    }

    fn check(&mut self, status: &Status) -> Option<End> {
        if let Some(expected) = self.unseen_key {
            let found = self.rpc.consensus_key().ok()?;
            if found != expected {
                return Some(End::Failure(NodeError::WrongSigner { expected, found }));
            }
            self.unseen_key = None;
        }
        if self.stands_in && status.latest_height > 0 {
            return Some(match files::write_atomic(self.home.joined(), "") {
                Ok(()) => End::Restart("to sign with its own key".into()),
                Err(error) => End::Failure(error.into()),
            });
        }
        self.catch_up.check(&self.home, &self.rpc, status).map(End::Restart)
    }

    /// The checks that ask other hosts.
    fn look_up(&self, named: &Named, started: Instant, peers: &[Peer], status: &Status) -> Option<End> {
        let join = self.join.as_ref().filter(|_| status.latest_height == 0);
        if let Some(Err(error @ NodeError::TrustExpired { .. })) = join.map(|join| join.check(&self.chain)) {
            return Some(End::Failure(error));
        }
        let is_fetching = status.catching_up && !peers.is_empty();
        let is_content =
            status::is_recent(&self.chain, status.block_time_ms) && started.elapsed() < REDIAL_PAUSE;
        let last = self.home.cometbft().join("redialled");
        let since_last =
            last.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        if is_fetching || is_content || since_last.is_some_and(|since| since < REDIAL_PAUSE) {
            return None;
        }
        let name = named.moved(peers)?;
        files::write_atomic(last, name).ok()?;
        Some(End::Restart(format!("to dial {name} at its new address")))
    }
}
