//! An archive at work: its server, and the thread that bundles.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use libp2p::Multiaddr;
use libp2p::identity::Keypair;
use tamandua_primitives::{Hash, SigningKey};
use tamandua_replica::engine::Engine;

use crate::api::Api;
use crate::readers::Readers;
use crate::server::{self, Server};
use crate::{Archive, ArchiveError};

/// Each bundle has a fixed cost for its prover and for every validator, so under load transactions are left to
/// gather for this part of a block time. One that comes alone does not wait.
const BUNDLES_PER_BLOCK: u32 = 4;
/// Where blocks are short or the host is busy, they gather for this many times as long as the last proving took.
const REST_PER_WORK: u32 = 3;
const MAX_GATHERING: Duration = Duration::from_secs(1);
const STOP_POLL: Duration = Duration::from_millis(100);

/// Serves wallets and bundles for them until it is dropped.
pub struct Service {
    server: Server,
    api: Api,
    http: Option<tamandua_http::Server>,
    stop: Arc<AtomicBool>,
    bundler: Option<thread::JoinHandle<()>>,
}

pub(crate) fn keypair(identity: &SigningKey) -> Keypair {
    let mut seed = identity.seed().expect("an archive's identity is made from a seed");
    Keypair::ed25519_from_bytes(&mut seed[..]).expect("a seed has 32 bytes")
}

impl Service {
    /// Starts listening on `listen`, under `identity`.
    pub fn start(
        archive: Arc<Archive>,
        engine: Arc<dyn Engine>,
        listen: SocketAddr,
        identity: &SigningKey,
    ) -> Result<Self, ArchiveError> {
        // A key of its own, so that nothing that libp2p signs is a seal.
        archive
            .replica
            .seal_with(SigningKey::from_seed(&Hash::of("tamandua/archive/seal", &*identity.scalar()).0));
        // Threads of their own, so that no block and no bundle waits behind a queue of proofs.
        let provers = rayon::ThreadPoolBuilder::new().num_threads(server::workers()).build();
        let provers = Arc::new(provers.map_err(|error| ArchiveError::Server(error.to_string()))?);
        let api = Api { archive: archive.clone(), engine: engine.clone(), provers: provers.clone() };
        let answer = {
            let readers =
                Readers::start(archive.clone()).map_err(|error| ArchiveError::Server(error.to_string()))?;
            let engine = engine.clone();
            move |request: &[u8]| provers.install(|| readers.answer(&*engine, request))
        };
        let server = Server::start(listen, keypair(identity), Arc::new(answer))?;
        let stop = Arc::new(AtomicBool::new(false));
        let bundle = {
            let stop = stop.clone();
            move || bundle_until(&archive, &*engine, &stop)
        };
        let bundler = thread::Builder::new().name("bundler".into()).spawn(bundle);
        Ok(Self {
            server,
            api,
            http: None,
            stop,
            bundler: Some(bundler.map_err(|error| ArchiveError::Server(error.to_string()))?),
        })
    }

    /// Serves the HTTP API and the pages too, and gives their URL. The paths in `config` are relative to `home`.
    pub fn serve_http(
        &mut self,
        config: &tamandua_http::Config,
        home: &Path,
    ) -> Result<String, ArchiveError> {
        Ok(self.http.insert(self.api.clone().serve(self.server.door(), config, home)?).url())
    }

    /// Where it listens, with its peer id.
    pub fn address(&self) -> &Multiaddr {
        self.server.address()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        self.bundler.take().map(thread::JoinHandle::join);
    }
}

fn bundle_until(archive: &Archive, engine: &dyn Engine, stop: &AtomicBool) {
    let gathering = archive.replica.chain().params.block_time() / BUNDLES_PER_BLOCK;
    while !stop.load(Ordering::Relaxed) {
        let waited = archive.shared.news.wait_while_for(
            &mut archive.shared.pool.lock(),
            |pool| !pool.has_news(),
            STOP_POLL,
        );
        if waited.timed_out() {
            continue;
        }
        let start = Instant::now();
        match archive.bundle(engine) {
            Ok(true) => thread::sleep(gathering.max(start.elapsed() * REST_PER_WORK).min(MAX_GATHERING)),
            Ok(false) => {}
            Err(error) => tracing::error!("cannot bundle: {error}"),
        }
    }
}
