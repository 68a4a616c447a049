//! The `demo` tenant. Alice owns it, and the test keys are enrolled.
//!
//! The first validator's account pays its fees, so that the test keys' balances change only when they are used.

use std::{error::Error, net::SocketAddr, num::NonZeroU32};

use tamandua_client::Wallet;
use tamandua_client::modules::telemetry::{Profile, TelemetryError};
use tamandua_client_core::modules::telemetry::{Gateway, wire::ClientId};
use tamandua_ledger::Address;
use tamandua_ledger::modules::telemetry::{Action, Field, FieldType, Settings, Site};
use tamandua_ledger::modules::{Label, kv};
use tamandua_telemetry::{Config, Folder, Role, issuer, relay};

use super::{Service, send};
use crate::{TEST_KEYS, Testnet, keep_key, test_key};

pub(super) const SERVICES: &[Service] = &[
    Service { name: "issuer", command: &["telemetry", "issuer"] },
    Service { name: "collector", command: &["telemetry", "collector"] },
    Service { name: "relay", command: &["telemetry", "relay"] },
];

/// The wallet's name for the key that pays.
const PAYER: &str = "telemetry-fees";
/// Every client of a testnet is on one host.
const REQUESTS_PER_SECOND: NonZeroU32 = NonZeroU32::new(100_000).unwrap();

pub(super) fn prepare(testnet: &Testnet, addresses: &[SocketAddr]) -> Result<(), Box<dyn Error>> {
    let (dir, folder) = (Wallet::dir(&testnet.home), Folder::new(&testnet.home, testnet.chain()));
    let (name, payer, owner): (Label, _, _) =
        ("demo".parse()?, test_key("validator0"), test_key(TEST_KEYS[0]));
    keep_key(&dir, PAYER, &payer)?;
    let issuers = configure(&folder, Role::Issuer, addresses[0])?;
    configure(&folder, Role::Collector, addresses[1])?;
    configure_relay(&folder, addresses[2], addresses[1])?;
    let clients = TEST_KEYS.map(|name| ClientId::Key(Address(test_key(name).public_key())));
    issuer::enrol(&folder.store_path(Role::Issuer, Some(&issuers)), &name, &clients)?;

    let mut wallet = Wallet::open(&dir)?;
    let head = wallet.head()?;
    let [issuer, collector] = [0, 1].map(|place| Site {
        account: Address(payer.public_key()),
        url: format!("http://{}", addresses[place]),
    });
    let entry = kv::entry_key(&issuer.account, &Gateway::entry(&name));
    let published = Gateway::of(wallet.client().values(&head, &[entry])?);
    let mut actions: Vec<tamandua_ledger::Action> = Vec::new();
    match Profile::read(wallet.client(), &head, &name, None) {
        Ok(profile) => {
            // The ports may have moved.
            let mut settings = profile.settings.clone();
            (settings.issuers[0], settings.collectors[0]) = (issuer, collector);
            if settings != profile.settings {
                send(&mut wallet, &owner, [Action::Update(name.clone(), profile.tenant.version, settings)])?;
            }
        }
        Err(TelemetryError::NoSuchTenant(_)) => {
            let fields = [("app", FieldType::Text), ("event", FieldType::Text), ("ms", FieldType::Int)];
            let settings = Settings {
                owner: Address(owner.public_key()),
                quota: 1000,
                reuse: 3,
                epoch_seconds: 3600,
                pseudonym_epochs: 0,
                fields: fields.map(|(name, kind)| Field { name: name.into(), kind }).into(),
                issuers: vec![issuer],
                collectors: vec![collector],
            };
            actions.push(folder.found(&name, false, settings)?.into());
        }
        Err(error) => return Err(error.into()),
    }
    let gateway =
        Gateway { key: folder.gateway_key(&name)?, relays: vec![format!("http://{}", addresses[2])] };
    if published.as_ref() != Some(&gateway) {
        actions.extend(gateway.publish(&name).map(Into::into));
    }
    if actions.is_empty() { Ok(()) } else { send(&mut wallet, &payer, actions) }
}

/// Sets a service's address, and keeps whatever else was changed in its file.
fn configure(folder: &Folder, role: Role, listen: SocketAddr) -> Result<Config, Box<dyn Error>> {
    let (path, mut config) = (folder.config_path(role), Config::new(PAYER, listen));
    config.requests_per_second = REQUESTS_PER_SECOND;
    if path.exists() {
        config = Config::read(&path)?;
        config.http.listen = listen;
    }
    config.write(&path)?;
    Ok(config)
}

fn configure_relay(folder: &Folder, listen: SocketAddr, collector: SocketAddr) -> Result<(), Box<dyn Error>> {
    let (path, mut config) = (folder.relay_path(), relay::Config::default());
    config.requests_per_second = REQUESTS_PER_SECOND;
    if path.exists() {
        config = relay::Config::read(&path)?;
    }
    (config.http.listen, config.collectors) = (listen, vec![format!("http://{collector}")]);
    Ok(config.write(&path)?)
}
