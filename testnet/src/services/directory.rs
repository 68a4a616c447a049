//! The `demo` directory: an operator and one replica.

use std::{error::Error, net::SocketAddr};

use tamandua_client::Wallet;
use tamandua_directory::{Config, Folder, ServiceError, Source, TokenKind};
use tamandua_ledger::modules::bank;
use tamandua_ledger::modules::directory::{Action, Record, Url, record_key};
use tamandua_ledger::{Address, Amount};
use tamandua_os::files;

use super::{Service, send};
use crate::{Testnet, keep_key, test_key};

const NAME: &str = "demo";
/// The operator has a key of its own, so that fees for epochs come out of no test key's balance.
const KEY: &str = "directory";
/// The first validator's voting key pays for it.
const SPONSOR: &str = "validator0";
const ALLOWANCE: Amount = Amount(100_000 * Amount::TAM.0);
const PERIOD_MS: u64 = 30 * 24 * 3600 * 1000;

pub(super) const SERVICES: &[Service] = &[
    Service { name: "directory", command: &["directory", "serve", NAME] },
    Service { name: "directory-replica", command: &["directory", "replica", NAME] },
];

pub(super) fn prepare(testnet: &Testnet, addresses: &[SocketAddr]) -> Result<(), Box<dyn Error>> {
    let (name, chain, key, dir) =
        (NAME.parse()?, testnet.chain().hash, test_key(KEY), Wallet::dir(&testnet.home));
    let [operator, replica] =
        [Folder::of_operator, Folder::of_replica].map(|of| of(&testnet.home, chain, &name));
    let (url, address): (Url, _) = (format!("http://{}", addresses[0]).parse()?, Address(key.public_key()));
    keep_key(&dir, KEY, &key)?;

    let mut wallet = Wallet::open(&dir)?;
    let head = wallet.head()?;
    match wallet.client().record::<Record>(&head, &record_key(&name))? {
        None => {
            let anchors = tamandua_directory::create(&operator, chain, &name, std::iter::empty())?.into();
            send(
                &mut wallet,
                &test_key(SPONSOR),
                [bank::Action::Transfer { to: address, amount: ALLOWANCE }],
            )?;
            send(
                &mut wallet,
                &key,
                [Action::Create { name, url: url.clone(), period_ms: PERIOD_MS, anchors }],
            )?;
        }
        Some(record) if record.operator != address => {
            return Err(format!("{} has taken its name", record.operator).into());
        }
        Some(record) if record.url != url => send(&mut wallet, &key, [Action::Move(name, url.clone())])?,
        Some(_) => {}
    }

    configure(&operator, addresses[0], |config| config.key = Some(KEY.into()))?;
    files::write_secret(
        replica.token_path(TokenKind::Replica),
        operator.token(TokenKind::Replica)?.as_bytes(),
    )?;
    Ok(configure(&replica, addresses[1], |config| {
        config.operator = Some(Source { url: url.to_string(), ca: None })
    })?)
}

/// Keeps whatever else has been set by hand.
fn configure(folder: &Folder, listen: SocketAddr, set: impl FnOnce(&mut Config)) -> Result<(), ServiceError> {
    let saved = folder.config_path().exists().then(|| folder.config()).transpose()?;
    let mut config = saved.clone().unwrap_or_else(|| Config::new(listen));
    (config.http.listen, config.allow_one_disk) = (listen, Some(true));
    set(&mut config);
    if saved.as_ref() == Some(&config) { Ok(()) } else { folder.set_config(&config) }
}
