//! The commands that verify an account: `lookup`, `history` and `monitor`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tamandua_client::Wallet;
use tamandua_client::modules::directory::{
    Account, Date, Device, DeviceKey, Directory, Event, EventKind, Expected, FRESH_BLOCKS, Finding,
    KeyVersion, Status, Username,
};

use super::target::{Target, by_device, device_and_key, open};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::credentials::read_token;
use crate::output;

#[derive(clap::Args)]
struct Subject {
    #[command(flatten)]
    target: Target,
    /// A username
    user: Username,
    /// Take an answer only until its epoch has been superseded for this many blocks
    #[arg(long, value_name = "BLOCKS", default_value_t = FRESH_BLOCKS)]
    fresh_for: u64,
}

impl Subject {
    fn open(&self, context: &Context) -> Result<(Wallet, Directory)> {
        let (wallet, directory) = open(context, &self.target.name)?;
        let mut service = self.target.service(&directory)?;
        if let Some(path) = &self.target.token_file {
            service = service.with_token(&read_token(path)?)?;
        }
        Ok((wallet, directory.through(service).fresh_for(self.fresh_for)))
    }

    /// An account's JSON, and its text with `body` for an open one.
    fn describe(&self, directory: &Directory, account: &Account, body: &str) -> (Value, String) {
        let (user, height) = (&self.user, directory.head().height());
        let fields = json!({
            "username": user,
            "found": account.status != Status::Unregistered,
            "decommissioned": matches!(account.status, Status::Decommissioned(_)),
            "devices": account.devices.iter().map(|(device, key)| key_fields(device, key)).collect::<Vec<_>>(),
            "epoch": account.epoch, "period": account.period, "height": height.0,
            "changed_hands": account.changed_hands, "new_holder": account.is_new_holder,
        });
        if account.is_new_holder {
            output::note(&format!(
                "warning: `{user}` has changed hands since you last looked, and may be another person's"
            ));
        }
        let changed = account
            .changed_hands
            .map(|epoch| format!("The name changed hands in epoch {epoch}."))
            .unwrap_or_default();
        let standing = match account.status {
            Status::Unregistered if account.changed_hands.is_some() => {
                format!("`{user}` was released, and is nobody's")
            }
            Status::Unregistered => format!("`{user}` has never been registered"),
            Status::Decommissioned(epoch) => format!("`{user}` was decommissioned in epoch {epoch}"),
            Status::Open if body.is_empty() => format!("`{user}` has no such device"),
            Status::Open => String::new(),
        };
        let proved = format!("(proved in epoch {}, at height {height})", account.epoch);
        (
            fields,
            [body, &standing, &changed, &proved]
                .iter()
                .filter(|part| !part.is_empty())
                .copied()
                .collect::<Vec<_>>()
                .join("\n"),
        )
    }
}

fn key_fields(device: &Device, key: &KeyVersion) -> Value {
    json!({ "device": device, "key": key.key, "version": key.version, "epoch": key.epoch })
}

fn kind_name(event: &Event) -> &'static str {
    match (event.kind, &event.key) {
        (EventKind::Miscarried, _) => "miscarried",
        (EventKind::Keyless, _) => "keyless",
        (EventKind::Carried, _) => "carried",
        (_, Some(_)) => "set",
        (_, None) => "removed",
    }
}

fn event_fields(event: &Event) -> Value {
    let (key, version) = event.key.as_ref().map(|key| (&key.key, key.version)).unzip();
    json!({
        "device": event.device, "key": key, "version": version,
        "epoch": event.epoch, "period": event.period, "change": kind_name(event),
    })
}

/// `fields`, which are of `epoch`, with its date.
fn dated(mut fields: Value, epoch: u64, dates: &BTreeMap<u64, Date>) -> Value {
    let (height, time) = dates.get(&epoch).map(|date| (date.height.0, output::time(date.time_ms))).unzip();
    (fields["height"], fields["time"]) = (json!(height), json!(time));
    fields
}

fn event_table(events: &[Event], dates: &BTreeMap<u64, Date>) -> String {
    output::table(events.iter().map(|event| {
        let key = event.key.as_ref().map(|key| key.key.to_string()).unwrap_or_default();
        [
            dates.get(&event.epoch).map(|date| output::time(date.time_ms)).unwrap_or_default(),
            format!("period {}", event.period),
            format!("epoch {}", event.epoch),
            kind_name(event).into(),
            event.device.to_string(),
            key,
        ]
    }))
}

#[derive(clap::Args)]
pub(crate) struct Lookup {
    #[command(flatten)]
    subject: Subject,
    /// Only this device
    #[arg(long)]
    device: Option<Device>,
}

impl Lookup {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (mut wallet, mut directory) = self.subject.open(context)?;
        let account = directory.lookup(wallet.client(), &self.subject.user, self.device.as_ref())?;
        let rows = account.devices.iter().map(|(device, key)| {
            [device.to_string(), key.key.to_string(), format!("version {}", key.version)]
        });
        let (fields, text) = self.subject.describe(&directory, &account, &output::table(rows));
        context.print(&fields, || text)
    }
}

#[derive(clap::Args)]
pub(crate) struct History {
    #[command(flatten)]
    subject: Subject,
}

impl History {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (mut wallet, mut directory) = self.subject.open(context)?;
        let history = directory.history(wallet.client(), &self.subject.user)?;
        let epochs = history
            .events
            .iter()
            .map(|event| event.epoch)
            .chain(history.handovers.iter().map(|(epoch, _)| *epoch));
        let dates = directory.dates(wallet.client(), &epochs.collect())?;
        let (mut fields, text) =
            self.subject.describe(&directory, &history.account, &event_table(&history.events, &dates));
        fields["current"] = fields["devices"].take();
        for (name, has_key) in [("devices", true), ("removals", false)] {
            let events = history.events.iter().filter(|event| event.key.is_some() == has_key);
            fields[name] = events.map(|event| dated(event_fields(event), event.epoch, &dates)).collect();
        }
        let handover = |&(epoch, is_held): &(u64, bool)| {
            dated(
                json!({ "epoch": epoch, "change": if is_held { "taken" } else { "released" } }),
                epoch,
                &dates,
            )
        };
        fields["handovers"] = history.handovers.iter().map(handover).collect();
        match history
            .events
            .into_iter()
            .find(|event| matches!(event.kind, EventKind::Miscarried | EventKind::Keyless))
        {
            Some(event) => {
                let message = format!("the operator is dishonest: {}\n{text}", Finding::Unexpected(event));
                Err(Failure::new(Exit::Unproven, "dishonest", message).with_fields(fields))
            }
            None => context.print(&fields, || text),
        }
    }
}

#[derive(clap::Args)]
#[command(
    after_help = "Run it at least once a period. It checks all that has happened since the last check that passed."
)]
pub(crate) struct Monitor {
    #[command(flatten)]
    subject: Subject,
    /// Each device that the account should have now, with its key
    #[arg(long, value_name = "DEVICE=KEYHEX", required = true, num_args = 1.., value_parser = device_and_key)]
    expect: Vec<(Device, DeviceKey)>,
    /// A key of your own that came and went since the last check
    #[arg(long, value_name = "DEVICE=KEYHEX", num_args = 1.., value_parser = device_and_key)]
    allow: Vec<(Device, DeviceKey)>,
    /// Report what is wrong this once, and start the next check from here
    #[arg(long)]
    accept: bool,
}

impl Monitor {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (mut expected, user) = (Expected::new(by_device(self.expect)?), &self.subject.user);
        (expected.allowed, expected.accept) = (self.allow, self.accept);
        let (mut wallet, mut directory) = self.subject.open(context)?;
        let report = directory.monitor(wallet.client(), user, &expected)?;
        let mut body = format!("The account of `{user}` is as expected.");
        if !report.earlier.is_empty() {
            body += &format!(
                " This is the first check, so see that these earlier keys were yours:\n{}",
                event_table(&report.earlier, &BTreeMap::new())
            );
        }
        let (mut fields, text) = self.subject.describe(&directory, &report.history.account, &body);
        let findings: Vec<_> = report.findings.iter().map(Finding::to_string).collect();
        (fields["findings"], fields["earlier"]) =
            (json!(findings), report.earlier.iter().map(event_fields).collect());
        fields["changes"] = report.history.events.iter().map(event_fields).collect();
        if findings.is_empty() {
            return context.print(&fields, || text);
        }
        let next = match self.accept {
            true => "The next check starts from here.",
            false => {
                "If a key was your own, give it with --expect or --allow. If not, the operator or a thief put it there."
            }
        };
        let message =
            format!("the account of `{user}` is not as expected:\n  {}\n{next}", findings.join("\n  "));
        Err(Failure::new(Exit::Refused, "changed", message).with_fields(fields))
    }
}
