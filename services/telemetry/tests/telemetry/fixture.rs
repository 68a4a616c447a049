//! A chain, an issuer and two collectors, each with a home of its own, and the tenant `app`.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use tamandua_archive::Embedded;
use tamandua_client::modules::telemetry::Profile;
use tamandua_client::{Client, Clock, SystemClock, TxStatus};
use tamandua_client_core::modules::telemetry::wire::{
    self, ClientId, Fetch, Hex, Issued, RosterChange, Upload,
};
use tamandua_client_core::modules::telemetry::{Gateway, Order, Token};
use tamandua_fetch::{Http, HttpError};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::{
    Action, Counts, Epoch, Field, FieldType, Settings, Site, Tally, epoch_key,
};
use tamandua_ledger::{Address, Amount, ChainParams, Item};
use tamandua_primitives::{Hash, SigningKey};
use tamandua_replica::engine::Block;
use tamandua_telemetry::{Config, Folder, Reports, Role, Service, Setup, Stored, collector, issuer};
use tempfile::TempDir;

pub(crate) use tamandua_testing::wait_for;

pub(crate) const OWNER: u8 = 1;
pub(crate) const CLIENT: u8 = 9;
/// Each service's home is named after the number of its key.
pub(crate) const ISSUER: u8 = 2;
pub(crate) const COLLECTORS: [u8; 2] = [3, 4];
pub(crate) const QUOTA: u32 = 12;
pub(crate) const REUSE: u32 = 3;

pub(crate) fn key(number: u8) -> SigningKey {
    SigningKey::from_seed(&[number; 32])
}

pub(crate) fn address(number: u8) -> Address {
    Address(key(number).public_key())
}

pub(crate) fn app() -> Label {
    "app".parse().unwrap()
}

/// Bytes that no earlier call gave.
pub(crate) fn fresh<const N: usize>() -> [u8; N] {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    Hash::of("test", &CALLS.fetch_add(1, Ordering::Relaxed)).0[..N].try_into().unwrap()
}

pub(crate) fn http(url: &str) -> Http {
    Http::new(url, None, tamandua_testing::DEADLINE).unwrap()
}

/// The answer, or the refusal's code.
pub(crate) fn post(
    http: &Http,
    name: &Label,
    resource: &str,
    body: &impl Serialize,
) -> Result<Value, String> {
    match http.post(
        &wire::path(name, resource),
        "application/json",
        &serde_json::to_vec(body).unwrap(),
        1 << 20,
    ) {
        Ok(answer) => Ok(serde_json::from_slice(&answer).unwrap()),
        Err(HttpError::Refused { code, .. }) => Err(code),
        Err(_) => Err("no answer".into()),
    }
}

pub(crate) fn refused<T>(code: &str) -> Result<T, String> {
    Err(code.into())
}

pub(crate) fn upload(token: &Token, report: Value) -> Upload {
    token.upload(&app(), fresh(), None, report.to_string())
}

/// The batches of counts in a block.
pub(crate) fn counts_in(block: &Block) -> Vec<Counts> {
    let items: Vec<_> = block.items.iter().map(|item| Item::decode(item).unwrap().0).collect();
    let actions =
        items.iter().flat_map(Item::transactions).flat_map(|transaction| &transaction.body().actions);
    let counts = actions.filter_map(|action| match action {
        tamandua_ledger::Action::Telemetry(Action::Count(_, counts)) => Some(counts.clone()),
        _ => None,
    });
    counts.collect()
}

pub(crate) struct Network {
    pub(crate) issuer: Option<Service>,
    pub(crate) collectors: [Option<Service>; 2],
    /// Those that have something in them.
    pub(crate) blocks: Arc<Mutex<Vec<Block>>>,
    pub(crate) chain: Embedded,
    reader: Mutex<Client>,
    pub(crate) dir: TempDir,
}

impl Network {
    pub(crate) fn new() -> Self {
        Self::watched(|_| ())
    }

    /// `on_block` runs between a block and the next, so it can hold the chain.
    pub(crate) fn watched(mut on_block: impl FnMut(&Block) + Send + 'static) -> Self {
        let params = ChainParams::new(16, 600, 15, Duration::from_millis(100)).unwrap();
        let accounts =
            (OWNER..=COLLECTORS[1]).map(|number| (address(number), Amount(100 * Amount::TAM.0))).collect();
        let blocks = Arc::<Mutex<Vec<Block>>>::default();
        let seen = blocks.clone();
        let chain = Embedded::in_memory(params, accounts, move |block| {
            on_block(&block);
            seen.lock().extend(Some(block).filter(|block| !block.items.is_empty()));
        });
        let (chain, dir) = (chain.unwrap(), tempfile::tempdir().unwrap());
        let (connection, trust) = chain.connection();
        connection.save(&dir.path().join("wallet"), &trust).unwrap();
        let mut network = Self {
            issuer: None,
            collectors: [None, None],
            blocks,
            reader: chain.client().into(),
            chain,
            dir,
        };
        network.issuer = Some(issuer::start(network.setup(ISSUER)).unwrap());
        network.collectors = COLLECTORS.map(|number| Some(collector::start(network.setup(number)).unwrap()));
        network.create(&app());
        network
    }

    pub(crate) fn folder(&self, number: u8) -> Folder {
        Folder::new(&self.dir.path().join(number.to_string()), &self.chain.connection().0.chain)
    }

    pub(crate) fn store(&self, number: u8) -> PathBuf {
        self.folder(number).store_path(if number == ISSUER { Role::Issuer } else { Role::Collector }, None)
    }

    /// For a free port, behind a proxy on this host.
    pub(crate) fn setup(&self, number: u8) -> Setup {
        let mut config = Config::new("unused", SocketAddr::from((Ipv4Addr::LOCALHOST, 0)));
        config.http.trusted_proxies = vec!["127.0.0.1/32".parse().unwrap()];
        Setup {
            folder: self.folder(number),
            config,
            wallet: self.dir.path().join("wallet"),
            key: key(number),
        }
    }

    /// Creates a tenant, and enrols the client.
    pub(crate) fn create(&self, name: &Label) {
        let field = |name: &str, kind| Field { name: name.into(), kind };
        let settings = Settings {
            owner: address(OWNER),
            quota: QUOTA,
            reuse: REUSE,
            epoch_seconds: 3600,
            pseudonym_epochs: 0,
            fields: vec![field("event", FieldType::Text), field("ms", FieldType::Int)],
            issuers: vec![Site { account: address(ISSUER), url: self.issuer_url() }],
            collectors: (0..2)
                .map(|n| Site { account: address(COLLECTORS[n]), url: self.collector_url(n) })
                .collect(),
        };
        let action = self.folder(ISSUER).found(name, false, settings).unwrap();
        for folder in COLLECTORS.map(|number| self.folder(number).secrets_path(name)) {
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("collector.token"), self.secret(name, "collector.token")).unwrap();
        }
        self.send(action);
        self.wait_until_read();
        self.change_roster(name, OWNER, (SystemClock.now_ms(), true), ClientId::Key(address(CLIENT)))
            .unwrap();
    }

    pub(crate) fn secret(&self, name: &Label, file: &str) -> String {
        fs::read_to_string(self.folder(ISSUER).secrets_path(name).join(file)).unwrap()
    }

    pub(crate) fn issuer_url(&self) -> String {
        self.issuer.as_ref().unwrap().url()
    }

    pub(crate) fn collector_url(&self, place: usize) -> String {
        self.collectors[place].as_ref().unwrap().url()
    }

    /// Publishes the gateway of `app`, with the collectors' own key unless another is given.
    pub(crate) fn list_relays(&self, relays: &[&str], key: Option<[u8; 32]>) {
        let key = key.unwrap_or_else(|| self.folder(ISSUER).gateway_key(&app()).unwrap());
        self.send(
            Gateway { key, relays: relays.iter().map(|&url| url.into()).collect() }.publish(&app()).unwrap(),
        );
    }

    pub(crate) fn send(&self, action: impl Into<tamandua_ledger::Action>) {
        let mut client = self.reader.lock();
        let head = client.head().unwrap();
        let body = client.body(&head, address(OWNER), vec![action.into()], fresh());
        let (transaction, mut status) = (body.sign(client.chain(), &key(OWNER)).unwrap(), TxStatus::Pending);
        client.deliver(&[transaction], |_, settled| status = settled).unwrap();
        assert_eq!(status.name(), "committed", "{status:?}");
    }

    /// Changes the settings of `app`, and waits until each service that runs has read them.
    pub(crate) fn update(&self, change: impl FnOnce(&mut Settings)) {
        let mut profile = self.profile(&app());
        change(&mut profile.settings);
        self.send(Action::Update(app(), profile.tenant.version, profile.settings));
        self.wait_until_read();
    }

    pub(crate) fn wait_until_read(&self) {
        let height = self.reader.lock().head().unwrap().height().0 as f64;
        let services = self.collectors.iter().chain([&self.issuer]).flatten();
        for url in services.map(Service::url).filter(|url| url.starts_with("http:")) {
            wait_for("a service to read the chain", || (metric(&url, "height")? >= height).then_some(()));
        }
    }

    /// Shortens the epochs until the first has expired.
    pub(crate) fn expire(&self) {
        self.update(|settings| settings.epoch_seconds = 1);
        wait_for("the epoch to expire", || self.profile(&app()).has_expired(1).then_some(()));
        self.wait_until_read();
    }

    pub(crate) fn profile(&self, name: &Label) -> Profile {
        let mut client = self.reader.lock();
        let head = client.head().unwrap();
        Profile::read(&mut client, &head, name, None).unwrap()
    }

    /// The record of the first epoch of `app`.
    pub(crate) fn epoch(&self) -> Option<Epoch> {
        let mut client = self.reader.lock();
        let head = client.head().unwrap();
        client.record(&head, &epoch_key(&app(), 1)).unwrap()
    }

    /// How many counts have been in blocks, whatever their verdicts.
    pub(crate) fn paid_for(&self, tally: Tally) -> usize {
        self.blocks
            .lock()
            .iter()
            .flat_map(counts_in)
            .filter(|counts| counts.tally == tally)
            .map(|counts| counts.counts.len())
            .sum()
    }

    pub(crate) fn dictionary_size(&self) -> u64 {
        self.reader.lock().head().unwrap().summary().dictionary.size
    }

    pub(crate) fn change_roster(
        &self,
        name: &Label,
        signer: u8,
        (time_ms, enrolled): (u64, bool),
        client: ClientId,
    ) -> Result<Value, String> {
        let change = RosterChange { time_ms, enrolled, clients: vec![client], signature: Hex([0; 64]) };
        let signature = Hex(key(signer).sign(&change.digest(self.profile(name).chain, name).0).0);
        post(&http(&self.issuer_url()), name, "roster", &RosterChange { signature, ..change })
    }

    pub(crate) fn signed(&self, name: &Label, client: u8, fetch: Fetch) -> Fetch {
        let signature = Hex(key(client).sign(&fetch.digest(self.profile(name).chain, name).0).0);
        Fetch { client: Some(ClientId::Key(address(client))), signature: Some(signature), ..fetch }
    }

    pub(crate) fn ask(&self, name: &Label, fetch: &Fetch) -> Result<Issued, String> {
        post(&http(&self.issuer_url()), name, "tokens", fetch)
            .map(|answer| serde_json::from_value(answer).unwrap())
    }

    pub(crate) fn fetch(&self, name: &Label, client: u8, count: usize) -> Result<Vec<Token>, String> {
        let order = Order::new(1, count, fresh());
        let issued = self.ask(name, &self.signed(name, client, order.request(name)))?;
        Ok(order.finalize(name, &self.profile(name).master_key, None, &issued).unwrap())
    }

    pub(crate) fn tokens(&self, count: usize) -> Vec<Token> {
        self.fetch(&app(), CLIENT, count).unwrap()
    }

    pub(crate) fn submit(&self, collector: usize, upload: &Upload) -> Result<(), String> {
        post(&http(&self.collector_url(collector)), &app(), "reports", upload).map(drop)
    }

    /// What one collector has for `app`, by the fields of `profile`.
    pub(crate) fn stored_as_of(&self, collector: usize, profile: &Profile) -> Vec<Stored> {
        let (reports, mut stored) = (Reports::open(&self.store(COLLECTORS[collector])).unwrap(), Vec::new());
        let keep = |report| {
            stored.push(report);
            Ok::<_, tamandua_telemetry::Error>(())
        };
        reports.for_each(profile, keep).unwrap();
        stored
    }

    /// The `ms` of every report at either collector, in order.
    pub(crate) fn stored_ms(&self) -> Vec<i64> {
        let profile = self.profile(&app());
        let stored = (0..2).flat_map(|collector| self.stored_as_of(collector, &profile));
        let mut values: Vec<_> = stored.map(|report| report.fields["ms"].as_i64().unwrap()).collect();
        values.sort_unstable();
        values
    }
}

/// The value of the metric whose line starts so, after the common prefix.
pub(crate) fn metric(url: &str, start: &str) -> Option<f64> {
    let text = String::from_utf8(http(url).get("/metrics", 1 << 20).unwrap()).unwrap();
    let line = text.lines().find(|line| line.starts_with(&format!("tamandua_telemetry_{start}")))?;
    line.rsplit(' ').next()?.parse().ok()
}
