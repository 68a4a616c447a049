//! A chain with a directory on it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tamandua_archive::Embedded;
use tamandua_client::Wallet;
use tamandua_client::modules::directory::*;
use tamandua_directory::{Config, Folder, Running, ServiceError, Source, TokenKind, create};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::directory::{Action, Sets};
use tamandua_ledger::{Address, Amount, ChainParams};
use tamandua_os::files::write_secret;
use tamandua_ozks::Anchor;
use tamandua_primitives::{Hash, SigningKey};
use tempfile::TempDir;

pub(crate) use tamandua_testing::wait_for;

pub(crate) const FOR_EVER_MS: u64 = u64::MAX;

pub(crate) fn name() -> Label {
    "demo".parse().unwrap()
}

pub(crate) fn signer() -> SigningKey {
    SigningKey::from_seed(&[1; 32])
}

pub(crate) fn user(text: &str) -> Username {
    text.parse().unwrap()
}

pub(crate) fn device(text: &str) -> Device {
    text.parse().unwrap()
}

pub(crate) fn key(number: u8) -> DeviceKey {
    DeviceKey::new(Hash::of("key", &number).0.to_vec()).unwrap()
}

pub(crate) fn keys(devices: &[(&str, u8)]) -> BTreeMap<Device, DeviceKey> {
    devices.iter().map(|&(name, number)| (device(name), key(number))).collect()
}

pub(crate) fn keys_of(account: Account) -> BTreeMap<Device, DeviceKey> {
    account.devices.into_iter().map(|(device, version)| (device, version.key)).collect()
}

pub(crate) fn set(username: &str, devices: &[(&str, u8)]) -> Update {
    Update::Set { username: user(username), devices: keys(devices) }
}

pub(crate) fn remove(username: &str, name: &str) -> Update {
    Update::RemoveDevices { username: user(username), devices: [device(name)].into() }
}

pub(crate) fn alias(username: &str, alias: &str) -> Update {
    Update::Alias { username: user(username), alias: user(alias) }
}

pub(crate) fn config() -> Config {
    let mut config = Config::new(([127, 0, 0, 1], 0).into());
    config.allow_one_disk = Some(true);
    config
}

pub(crate) fn service(running: &Running) -> Service {
    Service::new(&running.url(), None).unwrap()
}

/// Waits until `service` answers from `epoch` or a later one.
pub(crate) fn reach(service: &Service, epoch: u64) {
    wait_for("the epoch", || (service.progress().unwrap().epoch >= epoch).then_some(()));
}

pub(crate) fn reach_period(service: &Service, period: u64) {
    wait_for("the period", || (service.progress().unwrap().period >= period).then_some(()));
}

/// Sends updates, and gives for each the code of its refusal or "taken".
pub(crate) fn codes(service: &Service, updates: &[Update]) -> Vec<String> {
    let code = |result| if let UpdateResult::Error { code, .. } = result { code } else { "taken".into() };
    service.update(updates).unwrap().into_iter().map(code).collect()
}

/// Sends updates that must be taken, and waits until they are served. Gives their last epoch.
pub(crate) fn apply(service: &Service, updates: &[Update]) -> u64 {
    let epoch_of =
        |result| if let UpdateResult::Epoch(epoch) = result { epoch } else { panic!("{result:?}") };
    let epoch = service.update(updates).unwrap().into_iter().map(epoch_of).max().unwrap();
    reach(service, epoch);
    epoch
}

pub(crate) struct World {
    pub(crate) chain: Embedded,
    pub(crate) home: TempDir,
    pub(crate) folder: Folder,
    /// Every block's items. While it is locked, the chain stands still.
    pub(crate) items: Arc<Mutex<Vec<Vec<u8>>>>,
}

impl World {
    pub(crate) fn new() -> Self {
        let (items, home) = (Arc::<Mutex<Vec<_>>>::default(), tempfile::tempdir().unwrap());
        let (params, seen) =
            (ChainParams::new(4, 120, 15, Duration::from_millis(100)).unwrap(), items.clone());
        let accounts = vec![(Address(signer().public_key()), Amount(1000 * Amount::TAM.0))];
        let chain =
            Embedded::in_memory(params, accounts, move |block| seen.lock().extend(block.items)).unwrap();
        Self { chain, folder: Folder::new(home.path().join("operator")), home, items }
    }

    /// Creates the directory in `self.folder`, with one `phone` for each of `users`.
    pub(crate) fn created(self, period_ms: u64, users: &[(&str, u8)]) -> Self {
        let users =
            BTreeMap::from_iter(users.iter().map(|&(name, number)| (user(name), keys(&[("phone", number)]))));
        self.register(
            period_ms,
            create(&self.folder, self.hash(), &name(), users.into_iter().map(Ok)).unwrap(),
        );
        self
    }

    pub(crate) fn register(&self, period_ms: u64, anchors: Sets<Anchor>) {
        let url = "http://directory.invalid".parse().unwrap();
        self.send(Action::Create { name: name(), url, period_ms, anchors: anchors.into() });
    }

    pub(crate) fn send(&self, action: Action) {
        let mut wallet = self.wallet();
        let transaction = wallet.sign(&signer(), vec![action.into()]).unwrap();
        let status = wallet.deliver(&transaction).unwrap();
        assert_eq!(status.name(), "committed", "{status:?}");
    }

    pub(crate) fn hash(&self) -> Hash {
        self.chain.connection().0.chain.hash
    }

    pub(crate) fn wallet(&self) -> Wallet {
        Wallet::with_client(&self.home.path().join("wallet"), self.chain.client()).unwrap()
    }

    /// Starts the operator in `folder`, and gives its service with the token for updates.
    pub(crate) fn operator_in(&self, folder: &Folder, config: &Config) -> (Running, Service) {
        let running = Running::operator(folder, config, self.wallet(), signer()).unwrap();
        let service = service(&running).with_token(&folder.token(TokenKind::Update).unwrap()).unwrap();
        (running, service)
    }

    pub(crate) fn operator(&self) -> (Running, Service) {
        self.operator_in(&self.folder, &config())
    }

    pub(crate) fn replica_folder(&self) -> Folder {
        Folder::new(self.home.path().join("replica"))
    }

    pub(crate) fn replica(&self, operator: &Running) -> Running {
        wait_for("the replica's copy", || {
            self.try_replica(operator).inspect_err(|error| eprintln!("{error}")).ok()
        })
    }

    /// A copy fails if the operator deletes a period under it.
    fn try_replica(&self, operator: &Running) -> Result<Running, ServiceError> {
        let (folder, mut config) = (self.replica_folder(), config());
        config.operator = Some(Source { url: operator.url(), ca: None });
        write_secret(
            folder.token_path(TokenKind::Replica),
            self.folder.token(TokenKind::Replica).unwrap().as_str(),
        )
        .unwrap();
        Running::replica(&folder, &config, self.wallet(), &name())
    }

    /// A client that has seen nothing yet.
    pub(crate) fn reader(&self, operator: impl Operator + 'static) -> Reader {
        let mut client = self.chain.client();
        Reader { directory: Directory::open(&mut client, name()).unwrap().through(operator), client }
    }
}

pub(crate) struct Reader {
    pub(crate) directory: Directory,
    pub(crate) client: tamandua_client::Client,
}

impl Reader {
    pub(crate) fn map(self, change: impl FnOnce(Directory) -> Directory) -> Self {
        Self { directory: change(self.directory), ..self }
    }

    pub(crate) fn try_lookup(&mut self, username: &str) -> Result<Account, DirectoryError> {
        self.directory.lookup(&mut self.client, &user(username), None)
    }

    #[track_caller]
    pub(crate) fn lookup(&mut self, username: &str) -> Account {
        self.try_lookup(username).unwrap()
    }

    #[track_caller]
    pub(crate) fn history(&mut self, username: &str) -> History {
        self.directory.history(&mut self.client, &user(username)).unwrap()
    }

    /// What is wrong with the account, in words.
    #[track_caller]
    pub(crate) fn check(&mut self, username: &str, expected: &Expected) -> Vec<String> {
        let report = self.directory.monitor(&mut self.client, &user(username), expected).unwrap();
        report.findings.iter().map(Finding::to_string).collect()
    }

    #[track_caller]
    pub(crate) fn monitor(&mut self, username: &str, devices: &[(&str, u8)]) -> Vec<String> {
        self.check(username, &Expected::new(keys(devices)))
    }
}
