//! A whole chain in this process: an archive that orders its own blocks, and signs them as the one validator.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, atomic::Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tamandua_client::{Client, Clock, Connection, SystemClock};
use tamandua_ledger::{
    Address, Amount, ChainParams, FeePrice, Genesis, GenesisError, GenesisSpec, Rules, Validator,
};
use tamandua_node::Monitor;
use tamandua_primitives::SigningKey;
use tamandua_protocol::light::Trust;
use tamandua_replica::engine::{Block, Sequencer};
use tamandua_store::MemoryStore;

use crate::pace::Pace;
use crate::{Archive, ArchiveError, Options, Service};

const CACHE_BYTES: usize = 64 << 20;

/// Makes blocks and serves wallets over libp2p until it is dropped. It is for development and tests: nothing
/// checks its one validator.
///
/// ```
/// use std::time::Duration;
/// use tamandua_archive::Embedded;
/// use tamandua_ledger::{Address, Amount, ChainParams};
/// use tamandua_primitives::SigningKey;
///
/// let alice = Address(SigningKey::from_seed(&[1; 32]).public_key());
/// let params = ChainParams::new(16, 120, 15, Duration::from_millis(100))?;
/// let chain = Embedded::in_memory(params, vec![(alice, Amount::TAM)], |_| ())?;
/// let mut client = chain.client();
/// let head = client.head()?;
/// assert_eq!(client.balance(&head, head.height(), &alice)?.value, Some(Amount::TAM));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Embedded {
    archive: Arc<Archive>,
    service: Service,
    trust: Trust,
    blocks: Option<JoinHandle<()>>,
    pub(crate) monitor: Option<Monitor>,
}

impl Embedded {
    /// The key of the one validator. It is no secret.
    pub fn validator_key() -> SigningKey {
        SigningKey::from_seed(&[0; 32])
    }

    /// A new chain that is kept in memory, on a free loopback port. `on_block` sees each block once it is committed.
    pub fn in_memory(
        params: ChainParams,
        mut accounts: Vec<(Address, Amount)>,
        on_block: impl FnMut(Block) + Send + 'static,
    ) -> Result<Self, ArchiveError> {
        let key = Self::validator_key();
        let validator =
            Validator { consensus_key: key.public_key(), voter: Address(key.public_key()), power: 1 };
        let rules = Rules::new(vec![validator], FeePrice::default()).map_err(GenesisError::from)?;
        accounts.sort();
        let spec = GenesisSpec { chain_id: "embedded".into(), time_ms: SystemClock.now_ms(), params, rules };
        let genesis = Genesis::new(spec, accounts.iter().copied())?;
        let accounts = || Ok(accounts.into_iter().map(Ok));
        let archive =
            Archive::open(Arc::new(MemoryStore::new()), &genesis, Options::in_memory(CACHE_BYTES), accounts)?;
        Self::start(archive, &genesis, (Ipv4Addr::LOCALHOST, 0).into(), &key, on_block)
    }

    /// Goes on with the chain in `archive`.
    pub(crate) fn start(
        archive: Archive,
        genesis: &Genesis,
        listen: SocketAddr,
        identity: &SigningKey,
        mut on_block: impl FnMut(Block) + Send + 'static,
    ) -> Result<Self, ArchiveError> {
        let (replica, chain) = (archive.replica().clone(), genesis.chain());
        let power = replica.rules()?.powers().iter().map(|(_, power)| power).sum();
        let validators = vec![(Self::validator_key(), power)];
        let engine =
            Arc::new(Sequencer::new(&chain.id, genesis.summary().time_ms, validators, [replica.clone()])?);
        // So that there is a header to serve from the first moment.
        on_block(engine.produce_block(SystemClock.now_ms())?);
        let (archive, block_time) = (Arc::new(archive), chain.params.block_time());
        let service = Service::start(archive.clone(), engine.clone(), listen, identity)?;
        let served = archive.clone();
        let produce = move || {
            let (began, mut pace, mut took) =
                (Instant::now(), Pace::new(SystemClock.now_ms()), Duration::ZERO);
            while replica.halt().wait_timeout(block_time.saturating_sub(took)).is_none() {
                let (start, requests) = (Instant::now(), served.requests.load(Ordering::Relaxed));
                match pace
                    .next_ms(start - began, SystemClock.now_ms(), requests)
                    .map(|ms| engine.produce_block(ms))
                {
                    Some(Ok(block)) => on_block(block),
                    Some(Err(error)) => replica.halt().raise(error.to_string()),
                    None => {}
                }
                took = start.elapsed();
            }
        };
        let blocks = thread::Builder::new().name("sequencer".into()).spawn(produce);
        let blocks = Some(blocks.map_err(|error| ArchiveError::Server(error.to_string()))?);
        Ok(Self { archive, service, trust: Trust::of_genesis(genesis), blocks, monitor: None })
    }

    /// As [`Service::serve_http`].
    pub fn serve_http(
        &mut self,
        config: &tamandua_http::Config,
        home: &Path,
    ) -> Result<String, ArchiveError> {
        self.service.serve_http(config, home)
    }

    /// Its archive.
    pub fn archive(&self) -> &Archive {
        &self.archive
    }

    /// What a wallet saves in order to use it.
    pub fn connection(&self) -> (Connection, Trust) {
        let chain = self.archive.replica().chain().clone();
        (Connection::new(chain, vec![self.service.address().clone()]), self.trust.clone())
    }

    /// A new client of it.
    pub fn client(&self) -> Client {
        let (connection, trust) = self.connection();
        connection.client(trust)
    }
}

impl Drop for Embedded {
    fn drop(&mut self) {
        self.archive.replica().halt().raise("the chain is stopping".into());
        self.blocks.take().map(JoinHandle::join);
    }
}
