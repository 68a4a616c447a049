//! `testnet load`.

use std::time::Duration;

use tamandua_testnet::Testnet;
use tamandua_testnet::load::{self, NodeCost, ReadReport, Report};

use crate::context::Context;
use crate::failure::Result;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Load {
    /// How long to go on for
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
    duration: Duration,

    /// Transfers a second [default: as many as are confirmed]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rate: Option<u32>,

    /// Prove balances, instead of sending transfers
    #[arg(long, conflicts_with = "rate")]
    reads: bool,

    /// How many wallets read at once. An archive lets one host have 32 requests waiting
    #[arg(long, value_name = "N", default_value_t = 24, requires = "reads", value_parser = clap::value_parser!(u16).range(1..=100))]
    readers: u16,
}

impl Load {
    pub(super) fn run(self, context: &Context, testnet: &Testnet) -> Result<()> {
        let what = if self.reads { "reading balances" } else { "sending transfers" };
        let spinner = output::spinner(format!("{what} for {}", humantime::format_duration(self.duration)));
        if self.reads {
            let report = load::read(testnet, self.duration, self.readers.into())?;
            drop(spinner);
            let ReadReport { done, failed, per_second, p50_ms, p99_ms, nodes, .. } = &report;
            return context.print(&report, || {
                format!(
                    "{done} proved, {failed} failed: {per_second} a second.\n\
                     From asking to the verified balance: median {p50_ms} ms, 99th percentile {p99_ms} ms.\n\n{}",
                    costs("a read", nodes)
                )
            });
        }
        let report = load::run(testnet, self.duration, self.rate)?;
        drop(spinner);
        let Report { sent, committed, lost, per_second, p50_ms, p99_ms, nodes, .. } = &report;
        context.print(&report, || {
            format!(
                "{sent} sent, {committed} committed, {lost} lost: {per_second} a second.\n\
                 From sending to the verified receipt: median {p50_ms} ms, 99th percentile {p99_ms} ms.\n\n{}",
                costs("a transfer", nodes)
            )
        })
    }
}

fn costs(operation: &str, nodes: &[NodeCost]) -> String {
    let time = |us: Option<f64>| us.map_or("-".into(), |us| format!("{us:.0} µs"));
    let header = [format!("processor time for {operation}"), "node".into(), "its CometBFT".into()];
    let rows = nodes.iter().map(|node| [node.name.clone(), time(node.cpu_us), time(node.cometbft_cpu_us)]);
    output::table([header].into_iter().chain(rows))
}
