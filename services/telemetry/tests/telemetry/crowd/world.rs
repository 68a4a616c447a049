//! A world for many real reporters: one clock, files in memory, a real chain, and a tenant that notes all it sees.
//!
//! The issuer and the collector are stand-ins with the real cryptography, since here they are the adversary. The chain's
//! own time stands still beside this clock, so epochs turn only for a client that cannot read the chain.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{rc::Rc, time::Duration};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha20Rng;
use tamandua_client::light::{LightClient, Options};
use tamandua_client::protocol::{Remote, Transport};
use tamandua_client::{Clock, SystemClock};
use tamandua_client_core::modules::telemetry::wire::{Fetch, Hex, Issued, Upload};
use tamandua_client_core::{ArchiveLink, Client, Files, Host, NoValidator, Post, Services};
use tamandua_credentials::Element;
use tamandua_credentials::attribute::{MasterSecret, Scheme};
use tamandua_error::{FileError, HttpError};
use tamandua_ledger::modules::telemetry::attribute;
use tamandua_oblivious::Gateway;

use crate::fixture::*;

pub(super) const RELAY: &str = "https://relay.example";
pub(super) const GATEWAY_SEED: [u8; 32] = [5; 32];

/// What the archives, the issuer and the collector saw, each in order of time. An address is its client's number.
#[derive(Default)]
pub(super) struct Pooled {
    pub(super) reads: Vec<Call>,
    pub(super) fetches: Vec<Call>,
    pub(super) uploads: Vec<(Call, Upload)>,
}

#[derive(Clone, Copy)]
pub(super) struct Call {
    pub(super) time_ms: u64,
    /// A relay hides it.
    pub(super) address: Option<usize>,
    pub(super) bytes: usize,
    pub(super) epoch: u32,
}

pub(super) struct World {
    pub(super) now_ms: Cell<u64>,
    pub(super) acting: Cell<usize>,
    pub(super) has_archives: Cell<bool>,
    pub(super) pooled: RefCell<Pooled>,
    files: RefCell<BTreeMap<PathBuf, Vec<u8>>>,
    rng: RefCell<ChaCha20Rng>,
    master: MasterSecret,
    gateway: Gateway,
    archive: Remote,
}

/// A light client checks headers against the real time, so its host has that.
#[derive(Clone)]
pub(super) struct Simulated {
    world: Rc<World>,
    has_real_time: bool,
}

impl World {
    pub(super) fn new(network: &Network) -> (Rc<Self>, Simulated, Client<Simulated>) {
        let ((connection, trust), secret) =
            (network.chain.connection(), network.secret(&app(), "master.key"));
        let seed = hex::decode(secret.trim().rsplit(':').next().unwrap()).unwrap().try_into().unwrap();
        let world = Rc::new(Self {
            now_ms: 0.into(),
            acting: 0.into(),
            has_archives: true.into(),
            pooled: RefCell::default(),
            files: RefCell::default(),
            rng: ChaCha20Rng::seed_from_u64(0).into(),
            master: MasterSecret::from_seed(Scheme::plain(32).unwrap(), &seed),
            gateway: Gateway::from_seed(&GATEWAY_SEED),
            archive: Remote::new(connection.archives[0].clone()),
        });
        let [host, real] =
            [false, true].map(|has_real_time| Simulated { world: world.clone(), has_real_time });
        let options = Options::for_chain(connection.chain.params.block_time(), connection.trusting_period);
        let client =
            Client::new(real, connection.chain, LightClient::new(trust, options), vec![host.clone()]);
        (world, host, client)
    }

    fn call(&self, bytes: usize, epoch: u32) -> Call {
        Call { time_ms: self.now_ms.get(), address: Some(self.acting.get()), bytes, epoch }
    }

    fn issue(&self, body: &[u8]) -> Vec<u8> {
        let Fetch { epoch, blinded, .. } = serde_json::from_slice(body).unwrap();
        self.pooled.borrow_mut().fetches.push(self.call(body.len(), epoch));
        let (secret, key_proof) = self.master.derive_with_proof(&attribute(epoch)).unwrap();
        let blinded = Vec::from_iter(blinded.iter().map(|bytes| Element::from_bytes(&bytes.0).unwrap()));
        let (evaluated, proof) = secret.evaluate_blinded(&blinded, &mut *self.rng.borrow_mut()).unwrap();
        let evaluated = evaluated.iter().map(|element| Hex(*element.as_bytes())).collect();
        let issued =
            Issued { evaluated, proof: Hex(proof.0), key: Hex(*secret.public().as_bytes()), key_proof };
        serde_json::to_vec(&issued).unwrap()
    }

    fn collect(&self, body: &[u8], is_relayed: bool) -> Vec<u8> {
        let upload: Upload = serde_json::from_slice(body).unwrap();
        let mut call = self.call(body.len(), upload.token.epoch);
        call.address.take_if(|_| is_relayed);
        self.pooled.borrow_mut().uploads.push((call, upload));
        br#"{"accepted": true}"#.into()
    }
}

impl Services for Simulated {
    async fn post_each(&self, post: &Post<'_>, bodies: &[Vec<u8>]) -> Vec<Result<Vec<u8>, HttpError>> {
        let answer = |body: &Vec<u8>| match post.path.rsplit('/').next() {
            _ if post.url.starts_with(RELAY) => {
                let (request, reply) = self.world.gateway.open(body).unwrap();
                reply
                    .seal(200, &self.world.collect(request.post_to("/v1/tenants/app/reports").unwrap(), true))
            }
            Some("tokens") => self.world.issue(body),
            _ => self.world.collect(body, false),
        };
        bodies.iter().map(answer).map(Ok).collect()
    }
}

impl ArchiveLink for Simulated {
    fn name(&self) -> String {
        "the archive".into()
    }

    async fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        self.world.has_archives.get().then_some(()).ok_or("it is down")?;
        self.world.pooled.borrow_mut().reads.push(self.world.call(request.len(), 0));
        self.world.archive.call(request)
    }
}

impl Host for Simulated {
    type Archive = Self;
    type Validator = NoValidator;

    fn now_ms(&self) -> u64 {
        if self.has_real_time { SystemClock.now_ms() } else { self.world.now_ms.get() }
    }

    async fn sleep(&self, _: Duration) {}

    fn fill_random(&self, bytes: &mut [u8]) -> io::Result<()> {
        self.world.rng.borrow_mut().fill_bytes(bytes);
        Ok(())
    }
}

impl Files for Simulated {
    type Lock = ();

    async fn exists(&self, path: &Path) -> bool {
        self.world.files.borrow().contains_key(path)
    }

    async fn read(&self, path: &Path, _: usize) -> Result<Vec<u8>, FileError> {
        let found = self.world.files.borrow().get(path).cloned();
        found.ok_or_else(|| FileError::new("read", path, ErrorKind::NotFound.into()))
    }

    async fn read_text(&self, path: &Path, limit: usize) -> Result<String, FileError> {
        Ok(String::from_utf8(self.read(path, limit).await?).unwrap())
    }

    async fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
        self.world.files.borrow_mut().insert(path.into(), bytes.into());
        Ok(())
    }

    async fn write_secret(&self, path: &Path, bytes: &[u8]) -> Result<(), FileError> {
        self.write(path, bytes).await
    }

    async fn sync_folder(&self, _: &Path) -> Result<(), FileError> {
        Ok(())
    }

    async fn lock(&self, _: &Path) -> Result<(), FileError> {
        Ok(())
    }

    async fn try_lock(&self, _: &Path) -> Result<Option<()>, FileError> {
        Ok(Some(()))
    }
}
