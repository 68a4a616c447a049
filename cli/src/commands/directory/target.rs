//! Which directory a command is about, and how its service is reached.

use std::collections::BTreeMap;
use std::path::PathBuf;

use tamandua_client::modules::directory::{Device, DeviceKey, Directory, Service};
use tamandua_client::{Connection, Wallet};
use tamandua_ledger::modules::Label;
use tamandua_primitives::Hash;

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::input::credentials::Authorities;

#[derive(clap::Args)]
pub(super) struct Target {
    /// The directory
    pub(super) name: Label,
    /// Ask this service, instead of the one that the chain names
    #[arg(long)]
    url: Option<String>,
    #[command(flatten)]
    authorities: Authorities,
    /// The token for the service [default for updates: the operator's own, if it is in --home]
    #[arg(long, value_name = "FILE")]
    pub(super) token_file: Option<PathBuf>,
}

impl Target {
    /// The service, with no token.
    pub(super) fn service(&self, directory: &Directory) -> Result<Service> {
        let ca = self.authorities.read()?;
        Ok(Service::new(self.url.as_deref().unwrap_or(directory.record().url.as_str()), ca.as_deref())?)
    }
}

/// The wallet, and the directory as of its newest verified height.
pub(super) fn open(context: &Context, name: &Label) -> Result<(Wallet, Directory)> {
    let mut wallet = context.wallet()?;
    wallet.head()?;
    let directory = Directory::open(wallet.client(), name.clone())?;
    Ok((wallet, directory.remembering(&Wallet::dir(&context.home))))
}

/// The genesis hash of the wallet's chain. It needs no network.
pub(super) fn chain(context: &Context) -> Result<Hash> {
    Ok(Connection::load(&Wallet::dir(&context.home))?.0.chain.hash)
}

/// Parses `DEVICE=KEYHEX`.
pub(super) fn device_and_key(text: &str) -> anyhow::Result<(Device, DeviceKey)> {
    let (device, key) = text.rsplit_once('=').ok_or_else(|| anyhow::anyhow!("write it as DEVICE=KEYHEX"))?;
    Ok((device.parse()?, key.parse()?))
}

/// The keys of some `DEVICE=KEYHEX` flags. A device with two is refused.
pub(super) fn by_device(pairs: Vec<(Device, DeviceKey)>) -> Result<BTreeMap<Device, DeviceKey>> {
    let mut devices = BTreeMap::new();
    for (device, key) in pairs {
        if *devices.entry(device.clone()).or_insert_with(|| key.clone()) != key {
            return Err(Failure::usage(format!("`{device}` is given two keys")));
        }
    }
    Ok(devices)
}
