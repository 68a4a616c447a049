//! A testnet's status, for people.

use indicatif::DecimalBytes;
use tamandua_ledger::PROTOCOL_VERSION;
use tamandua_testnet::{NodeStatus, Status, Testnet};

use crate::context::Context;
use crate::failure::Result;
use crate::output;

pub(super) fn print(context: &Context, testnet: &Testnet) -> Result<()> {
    let status = testnet.status()?;
    context.print(&status, || text(&status))
}

pub(super) fn text(status: &Status) -> String {
    let state = match (status.supervisor_pid, status.height) {
        (None, _) => "is stopped".into(),
        (_, None) => "has no verified block yet".into(),
        (_, Some(height)) => format!("is at height {height} (verified)"),
    };
    let header = ["node", "pid", "height", "app hash", "peers", "store", "rpc"].map(String::from);
    let nodes = output::table([header].into_iter().chain(status.nodes.iter().map(row)));
    let site = status.nodes.iter().filter(|node| node.running).find_map(|node| node.http.as_ref());
    let explorer = site.map(|url| ["explorer".into(), url.clone()]);
    let wallet =
        site.filter(|_| tamandua_web::verifies()).map(|url| ["wallet".into(), format!("{url}/wallet.html")]);
    let services = status.services.iter().map(|service| [service.name.clone(), service.url.clone()]);
    let links = output::table(explorer.into_iter().chain(wallet).chain(services));
    let behind = status
        .nodes
        .iter()
        .filter_map(|node| node.protocol_version)
        .max()
        .filter(|&own| own < PROTOCOL_VERSION);
    let lag = behind.map_or(String::new(), |version| {
        format!(
            "\nIt is at protocol version {version}; a start with `--protocol {PROTOCOL_VERSION}` moves it on."
        )
    });
    format!("{} {state}{lag}\n{nodes}\n\n{links}", status.chain_id).trim_end().into()
}

fn row(node: &NodeStatus) -> [String; 7] {
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
    [
        node.name.clone(),
        node.pid.map_or("stopped".into(), |pid| pid.to_string()),
        or_dash(node.height.map(|height| height.to_string())),
        or_dash(node.app_hash.map(|hash| format!("{:.12}", hash.to_string()))),
        or_dash(node.peers.map(|peers| peers.to_string())),
        DecimalBytes(node.state_bytes).to_string(),
        or_dash(node.rpc.clone()),
    ]
}
