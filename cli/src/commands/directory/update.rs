//! The commands that change accounts, through the operator's API.

use std::path::PathBuf;

use serde_json::json;
use tamandua_client::modules::directory::{Device, DeviceKey, MAX_UPDATES, Update, UpdateResult, Username};
use tamandua_os::progress;

use super::delivery::Delivery;
use super::target::{by_device, device_and_key};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::{confirm::confirm, directory_keys};
use crate::output;

/// Below a service's limit for a body.
const MAX_REQUEST_BYTES: usize = 1_000_000;
const MAX_SHOWN_REFUSALS: usize = 20;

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
        confirm(&format!(
            "Neither the account of `{}` nor its names can ever be used again. Close it?",
            self.user
        ))?;
        let sentence = format!("Closed the account of `{}`.", self.user);
        self.delivery.send(context, Update::Decommission { username: self.user }, sentence)
    }
}

#[derive(clap::Args)]
pub(crate) struct Import {
    #[command(flatten)]
    delivery: Delivery,
    /// A CSV file with the columns username, device and key. Importing it again changes nothing more
    file: PathBuf,
}

impl Import {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (rows, mut session) = (directory_keys::read(&self.file)?, self.delivery.connect(context)?);
        let users: Vec<_> = rows.chunk_by(|a, b| a.0 == b.0).collect();
        let (mut done, mut epoch, mut refusals) = (0, 0, Vec::new());
        while done < users.len() {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            for user in users[done..].iter().take(MAX_UPDATES) {
                let devices = user.iter().map(|(_, device, key)| (device.clone(), key.clone())).collect();
                let update = Update::Set { username: user[0].0.clone(), devices };
                bytes += serde_json::to_vec(&update).map_err(Failure::failed)?.len() + 1;
                if bytes > MAX_REQUEST_BYTES {
                    break;
                }
                batch.push(update);
            }
            for (user, result) in users[done..].iter().zip(session.send(&batch)?) {
                match result {
                    UpdateResult::Epoch(own) => epoch = epoch.max(own),
                    UpdateResult::Error { code, message } => refusals.push((&user[0].0, code, message)),
                }
            }
            done += batch.len();
            progress::report("importing users", done as u64, users.len() as u64);
        }

        let taken = users.len() - refusals.len();
        if refusals.is_empty() {
            let sentence = format!("Imported the file; users: {taken}, keys: {}.", rows.len());
            return session.finish(context, epoch, json!({ "users": taken, "keys": rows.len() }), &sentence);
        }
        let shown = refusals
            .iter()
            .take(MAX_SHOWN_REFUSALS)
            .map(|(user, _, why)| output::one_line(&format!("  {user}: {why}")));
        let message = format!(
            "the operator took {taken} users and refused {}:\n{}",
            refusals.len(),
            shown.collect::<Vec<_>>().join("\n")
        );
        let refused: Vec<_> =
            refusals.iter().map(|(user, code, _)| json!({ "username": user, "reason": code })).collect();
        Err(Failure::new(Exit::Refused, "refused", message)
            .with_fields(json!({ "users": taken, "epoch": epoch, "refused": refused })))
    }
}
