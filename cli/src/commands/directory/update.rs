//! The commands that change one account, through the operator's API.

use tamandua_client::modules::directory::{Device, DeviceKey, Update, Username};

use super::delivery::Delivery;
use super::target::{by_device, device_and_key};
use crate::context::Context;
use crate::failure::Result;
use crate::input::confirm::confirm;

#[derive(clap::Args)]
pub(crate) struct Set {
    #[command(flatten)]
    delivery: Delivery,
    /// A username. A new one gets a new account
    user: Username,
    /// A device and its key. The user's other devices stay
    #[arg(long = "device", value_name = "DEVICE=KEYHEX", required = true, num_args = 1.., value_parser = device_and_key)]
    devices: Vec<(Device, DeviceKey)>,
}

impl Set {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let sentence = format!("Set the keys of `{}`.", self.user);
        self.delivery.send(
            context,
            Update::Set { username: self.user, devices: by_device(self.devices)? },
            sentence,
        )
    }
}

#[derive(clap::Args)]
pub(crate) struct RemoveDevice {
    #[command(flatten)]
    delivery: Delivery,
    /// A username
    user: Username,
    /// A device of that user
    #[arg(long = "device", value_name = "DEVICE", required = true, num_args = 1..)]
    devices: Vec<Device>,
}

impl RemoveDevice {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let sentence = format!("Shortened the list of devices of `{}`.", self.user);
        self.delivery.send(
            context,
            Update::RemoveDevices { username: self.user, devices: self.devices.into_iter().collect() },
            sentence,
        )
    }
}

#[derive(clap::Args)]
pub(crate) struct Alias {
    #[command(flatten)]
    delivery: Delivery,
    /// A name that the account has
    user: Username,
    /// Its new name
    alias: Username,
}

impl Alias {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let sentence = format!("`{}` is now a name of `{}`.", self.alias, self.user);
        self.delivery.send(context, Update::Alias { username: self.user, alias: self.alias }, sentence)
    }
}

#[derive(clap::Args)]
pub(crate) struct Decommission {
    #[command(flatten)]
    delivery: Delivery,
    /// Any name of the account
    user: Username,
}

impl Decommission {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        confirm(&format!("The account of `{}` can never be used again. Close it?", self.user))?;
        let sentence = format!("Closed the account of `{}`.", self.user);
        self.delivery.send(context, Update::Decommission { username: self.user }, sentence)
    }
}

#[derive(clap::Args)]
pub(crate) struct Release {
    #[command(flatten)]
    delivery: Delivery,
    /// The name. If it is its account's last, decommission the account first
    user: Username,
}

impl Release {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        confirm(&format!(
            "Whoever is given `{}` next will get its contacts' messages. Release it?",
            self.user
        ))?;
        let sentence = format!("Released the name `{}`.", self.user);
        self.delivery.send(context, Update::Release { username: self.user }, sentence)
    }
}
