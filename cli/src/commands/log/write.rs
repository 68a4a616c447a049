//! The commands that change a log.

use serde_json::json;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::log::{self, Action, Appended, Device, Step};
use tamandua_ledger::{Address, Receipt};

use super::with_log;
use crate::commands::send::{Details, Sender};
use crate::context::Context;
use crate::failure::{Failure, Result, ensure};

#[derive(clap::Args)]
pub(crate) struct Create {
    /// Its name on chain
    name: Label,
    /// Others who may append
    #[arg(long, value_name = "WHO", num_args = 1..)]
    writer: Vec<String>,
    #[command(flatten)]
    sender: Sender,
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("change").args(["add", "remove", "owner"]).required(true).multiple(true)))]
pub(crate) struct Permit {
    /// The log
    name: Label,
    /// New writers
    #[arg(long, value_name = "WHO", num_args = 1..)]
    add: Vec<String>,
    /// Writers who may append no longer
    #[arg(long, value_name = "WHO", num_args = 1..)]
    remove: Vec<String>,
    /// The new owner. The old one keeps no right
    #[arg(long, value_name = "WHO")]
    owner: Option<String>,
    #[command(flatten)]
    sender: Sender,
}

#[derive(clap::Args)]
pub(crate) struct Append {
    /// The log
    name: Label,
    /// A leaf, of up to 65,536 bytes
    #[arg(long, value_name = "TEXT", num_args = 1.., required = true, allow_negative_numbers = true)]
    leaf: Vec<String>,
    /// Read each leaf as hex
    #[arg(long)]
    hex: bool,
    #[command(flatten)]
    sender: Sender,
}

#[derive(clap::Args)]
pub(crate) struct Bind {
    /// The log
    name: Label,
    /// A username
    user: String,
    /// The names of the user's devices
    #[arg(long, value_name = "D", num_args = 1.., required = true)]
    device: Vec<String>,
    /// Their public key. Other devices may have it already
    #[arg(long, value_name = "HEX")]
    key: String,
    #[command(flatten)]
    sender: Sender,
}

#[derive(clap::Args)]
pub(crate) struct Rotate {
    /// The log
    name: Label,
    /// The present key, which can never be bound again
    #[arg(long, value_name = "HEX")]
    key: String,
    /// The new one
    #[arg(long, value_name = "HEX")]
    to: String,
    #[command(flatten)]
    sender: Sender,
}

impl Create {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let step = Step::Create { writers: writers(addresses(context, &self.writer)?)? };
        let sentence = format!("Created the log `{}`.", self.name);
        self.sender
            .send(context, vec![Action { log: self.name, step }.into()], |_| (json!({ "size": 0 }), sentence))
    }
}

impl Permit {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (added, removed) = (addresses(context, &self.add)?, addresses(context, &self.remove)?);
        let before = with_log(context, &self.name, |log, _| Ok(log.settings()?))?;
        if let Some(stranger) = removed.iter().find(|address| !before.writers.contains(address)) {
            return Err(Failure::usage(format!("{stranger} is not a writer of this log")));
        }
        let owner = self.owner.map_or(Ok(before.owner), |owner| context.who(&owner))?;
        let writers = writers(
            before.writers.into_iter().filter(|writer| !removed.contains(writer)).chain(added).collect(),
        )?;
        let details = (
            json!({ "owner": owner, "writers": writers }),
            format!("The owner is {owner}. Writers: {}.", writers.len()),
        );
        self.sender.send(
            context,
            vec![Action { log: self.name, step: Step::Permit { owner, writers } }.into()],
            |_| details,
        )
    }
}

impl Append {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let bytes = |leaf: String| if self.hex { from_hex("--leaf", &leaf) } else { Ok(leaf.into_bytes()) };
        let leaves = self.leaf.into_iter().map(bytes).collect::<Result<Vec<_>>>()?;
        check_limit("leaves", leaves.len(), log::MAX_LEAVES)?;
        leaves.iter().try_for_each(|leaf| check_limit("bytes in a leaf", leaf.len(), log::MAX_LEAF_BYTES))?;
        self.sender.send(
            context,
            vec![Action { log: self.name, step: Step::Append { leaves } }.into()],
            appended,
        )
    }
}

impl Bind {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        check_limit("devices", self.device.len(), log::MAX_DEVICES)?;
        let devices = self.device.iter().map(|name| Device::new(&self.user, name).map_err(Failure::usage));
        let (devices, key) = (devices.collect::<Result<_, _>>()?, key("--key", &self.key)?);
        let action = with_log(context, &self.name, |log, _| Ok(log.bind(&key, devices)?))?;
        self.sender.send(context, vec![action.into()], appended)
    }
}

impl Rotate {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (old, new) = (key("--key", &self.key)?, key("--to", &self.to)?);
        let action = with_log(context, &self.name, |log, _| Ok(log.rotate(&old, &new)?))?;
        self.sender.send(context, vec![action.into()], appended)
    }
}

fn addresses(context: &Context, names: &[String]) -> Result<Vec<Address>> {
    names.iter().map(|who| context.who(who)).collect()
}

fn writers(mut addresses: Vec<Address>) -> Result<Vec<Address>> {
    addresses.sort();
    addresses.dedup();
    check_limit("writers", addresses.len(), log::MAX_WRITERS).map(|()| addresses)
}

fn check_limit(what: &str, count: usize, limit: usize) -> Result<()> {
    ensure!(count <= limit, Failure::usage(format!("{count} {what} are over the limit of {limit}")));
    Ok(())
}

fn from_hex(flag: &str, text: &str) -> Result<Vec<u8>> {
    hex::decode(text.trim()).map_err(|error| Failure::usage(format!("{flag} is not hex: {error}")))
}

fn key(flag: &str, text: &str) -> Result<Vec<u8>> {
    let key = from_hex(flag, text)?;
    ensure!(!key.is_empty(), Failure::usage(format!("{flag} is empty")));
    check_limit("bytes in a key", key.len(), log::MAX_KEY_BYTES).map(|()| key)
}

fn appended(receipt: &Receipt) -> Details {
    let Some(Appended { first_index, size, .. }) = Appended::of(receipt, 0) else {
        return (json!({}), String::new());
    };
    let last = size.saturating_sub(1);
    let leaves =
        if last == first_index { format!("leaf {last}") } else { format!("leaves {first_index} to {last}") };
    (json!({ "size": size, "first_index": first_index }), format!("Appended {leaves}."))
}
