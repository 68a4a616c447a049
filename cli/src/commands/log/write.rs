//! The commands that change a log.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde_json::json;
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::log::{self, Action, Appended, Device, Step};
use tamandua_ledger::{Address, Protocol, Receipt};
use tamandua_os::files;

use super::with_log;
use crate::commands::send::{Details, Sender};
use crate::context::Context;
use crate::failure::{Failure, Result, ensure};
use crate::output;

/// A transaction's worth of leaves, as hex in UTF-16.
const MAX_TEXT_BYTES: usize = 4 * tamandua_ledger::limits::MAX_TRANSACTION_BYTES;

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
#[command(group(clap::ArgGroup::new("leaves").args(["leaf", "file", "lines"]).required(true)))]
pub(crate) struct Append {
    /// The log
    name: Label,
    /// A leaf, of up to 65,535 bytes
    #[arg(long, value_name = "TEXT", num_args = 1.., allow_negative_numbers = true)]
    leaf: Vec<String>,
    /// A file that is one leaf, byte for byte; - is stdin
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "hex")]
    file: Vec<PathBuf>,
    /// A text file with a leaf on each line that is not blank; - is stdin
    #[arg(long, value_name = "FILE")]
    lines: Option<PathBuf>,
    /// Read each leaf or line as hex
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
        let hash = before.hash();
        let writers = writers(
            before.writers.into_iter().filter(|writer| !removed.contains(writer)).chain(added).collect(),
        )?;
        let details = (
            json!({ "owner": owner, "writers": writers }),
            format!("The owner is {owner}. Writers: {}.", writers.len()),
        );
        let amend = Step::Amend { before: hash, owner, writers: writers.clone() };
        let mut actions = vec![Action { log: self.name.clone(), step: amend }.into()];
        if protocol(context)?.has_actions(&actions).is_err() {
            output::note(
                "warning: under protocol 1 this undoes any other change that lands first; check with `log checkpoint`",
            );
            actions = vec![Action { log: self.name, step: Step::Permit { owner, writers } }.into()];
        }
        self.sender.send(context, actions, |_| details)
    }
}

impl Append {
    fn leaves(&self) -> Result<Vec<Vec<u8>>> {
        ensure!(
            !self.leaf.iter().any(|leaf| leaf == "-"),
            Failure::usage(
                "--leaf - would publish a dash. For stdin give --file - or --lines -, and for a dash --hex --leaf 2d"
            )
        );
        ensure!(
            self.file.iter().filter(|file| *file == Path::new("-")).count() < 2,
            Failure::usage("stdin can be read only once")
        );
        let bytes = |place: &str, leaf: &str| if self.hex { from_hex(place, leaf) } else { Ok(leaf.into()) };
        let text =
            self.lines.as_deref().map(|path| files::read_text(or_stdin(path), MAX_TEXT_BYTES)).transpose()?;
        let lines = text.iter().flat_map(|text| text.lines().flat_map(|line| line.split('\r'))).zip(1..);
        let lines = lines.filter(|(line, _)| !line.trim().is_empty());
        (self.leaf.iter().map(|leaf| bytes("--leaf", leaf)))
            .chain(lines.map(|(line, number)| bytes(&format!("line {number}"), line)))
            .chain(self.file.iter().map(|path| read_leaf(path)))
            .collect()
    }

    pub(super) fn run(self, context: &Context) -> Result<()> {
        let leaves = self.leaves()?;
        ensure!(!leaves.is_empty(), Failure::usage("--lines has no line with anything on it"));
        check_limit("leaves", leaves.len(), log::MAX_LEAVES)?;
        let longest = leaves.iter().map(Vec::len).max().unwrap_or(0);
        if longest > log::MAX_ENTRY_BYTES {
            check_limit("bytes in a leaf", longest, protocol(context)?.leaf_bytes)?;
            output::note("warning: a log with a leaf of 65,536 bytes can never be published as C2SP's tiles");
        }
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

fn or_stdin(path: &Path) -> &Path {
    if path == Path::new("-") { Path::new("/dev/stdin") } else { path }
}

/// A whole file as a leaf.
pub(super) fn read_leaf(path: &Path) -> Result<Vec<u8>> {
    match files::read_limited(or_stdin(path), log::MAX_LEAF_BYTES) {
        Err(error) if error.kind() == ErrorKind::FileTooLarge => {
            Err(Failure::advised(&error, "For a larger file, log its hash: `sha256sum FILE > FILE.sha256`."))
        }
        Ok(leaf) if leaf.is_empty() => Err(Failure::usage(format!("{} is empty", or_stdin(path).display()))),
        leaf => Ok(leaf?),
    }
}

fn protocol(context: &Context) -> Result<&'static Protocol> {
    Ok(Protocol::of(context.wallet()?.head()?.summary().version))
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
