//! The commands that need only the chain: `audit` and `status`.

use serde_json::json;
use tamandua_ledger::Address;
use tamandua_ledger::modules::{Label, directory::recovery_key};
use tamandua_os::progress;

use super::target::open;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Audit {
    /// The directory
    name: Label,
    /// Start from the roots of this epoch
    #[arg(long, value_name = "EPOCH", default_value_t = 0)]
    since: u64,
}

impl Audit {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (mut wallet, directory) = open(context, &self.name)?;
        let (last, height) = (directory.record().state.epoch, directory.head().height());
        if self.since > last {
            return Err(Failure::usage(format!("--since is past the last epoch, which is {last}")));
        }
        let report = |epoch| progress::report("replaying epochs", last - epoch + 1, last - self.since);
        let audit = directory.audit(wallet.client(), self.since, report)?;
        let (since, leaves, periods) = (audit.since, audit.leaves, audit.periods);
        let fields = json!({ "since": since, "epoch": last, "epochs": last - since, "leaves": leaves, "periods": periods, "height": height.0 });
        if since > self.since {
            output::note(&format!(
                "The epochs up to {since} came with this chain's genesis: audit them on its predecessor."
            ));
        }
        context.print(&fields, || {
            format!("Epoch {last} follows from epoch {since} by the rules; leaves added: {leaves}, periods begun: {periods} (at height {height})")
        })
    }
}

#[derive(clap::Args)]
pub(crate) struct Show {
    /// The directory
    name: Label,
}

impl Show {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let (mut wallet, directory) = open(context, &self.name)?;
        let recovery = wallet.client().record::<Address>(directory.head(), &recovery_key(&self.name))?;
        let (record, height) = (directory.record(), directory.head().height());
        let (end, state) = (output::time(record.period_end_ms()), &record.state);
        let fields = json!({
            "name": self.name, "operator": record.operator, "url": record.url.as_str(), "epoch": state.epoch,
            "period": state.period, "period_ms": record.period_ms, "period_ends": end,
            "recovery": recovery, "height": height.0,
        });
        let rows = [
            ("operator", record.operator.to_string()),
            ("recovery key", recovery.map_or("none".into(), |address| address.to_string())),
            ("URL", record.url.to_string()),
            ("epoch", format!("{}, since height {}", state.epoch, record.height)),
            ("period", format!("{}, until {end}", state.period)),
        ];
        context.print(&fields, || format!("{}\n(proved at height {height})", output::facts(rows)))
    }
}
