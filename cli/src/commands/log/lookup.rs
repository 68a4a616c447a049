//! `log lookup`.

use serde_json::{Value, json};
use tamandua_client::modules::log::Version;
use tamandua_ledger::modules::Label;

use super::with_log;
use crate::context::Context;
use crate::failure::Result;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Lookup {
    /// The log
    name: Label,
    /// A username
    user: String,
    /// Only this device
    #[arg(long, value_name = "D")]
    device: Option<String>,
    /// The most earlier keys to show for each device
    #[arg(long, value_name = "N", default_value_t = 100)]
    history: usize,
}

impl Lookup {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        with_log(context, &self.name, |log, height| {
            let mut seats = log.seats(&self.user)?;
            seats.retain(|seat| self.device.as_ref().is_none_or(|name| name == seat.device.name()));
            let (tree, current) = log.current(&seats)?;
            let (mut devices, mut rows) =
                (Vec::new(), vec![["device", "version", "leaf", "key"].map(String::from)]);
            for (seat, version) in seats.iter().zip(&current) {
                let earlier = log.history(tree, seat, version, self.history)?;
                let mut device = fields(version);
                (device["device"], device["history"]) =
                    (json!(seat.device.name()), earlier.iter().map(fields).collect());
                devices.push(device);
                rows.push(row(seat.device.name(), version));
                rows.extend(earlier.iter().map(|version| row("  before", version)));
            }
            let text = if seats.is_empty() { "There is no such device.".into() } else { output::table(rows) };
            let fields = json!({
                "found": !seats.is_empty(), "devices": devices, "size": tree.size, "root": tree.root, "height": height.0,
            });
            context.print(&fields, || format!("{text}\n(proved at height {height})"))
        })
    }
}

fn fields(version: &Version) -> Value {
    json!({
        "version": version.number, "key": hex::encode(&version.binding.key), "index": version.index,
        "leaf": hex::encode(&version.proof.leaf), "path": version.proof.path,
    })
}

fn row(device: &str, version: &Version) -> [String; 4] {
    [device.into(), version.number.to_string(), version.index.to_string(), hex::encode(&version.binding.key)]
}
