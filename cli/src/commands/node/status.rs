//! `validator status` and `archive status`.

use std::thread;
use std::time::{Duration, Instant};

use serde_json::json;
use tamandua_ledger::PROTOCOL_VERSION;
use tamandua_node::Signing;

use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::output;

const POLL: Duration = Duration::from_millis(100);
/// A validator whose latest block is older is behind, which is reason enough for its silence.
const RECENT_MS: u64 = 10_000;

#[derive(clap::Args)]
pub(crate) struct Status {
    /// Wait up to this long for the node to be healthy
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    wait: Option<Duration>,
}

impl Status {
    pub(crate) fn run(&self, context: &Context) -> Result<()> {
        let (address, start) = (super::open(context)?.1.node.http, Instant::now());
        let answer = loop {
            let answer = tamandua_node::Status::fetch(address);
            if answer.as_ref().is_ok_and(|status| status.healthy)
                || start.elapsed() >= self.wait.unwrap_or_default()
            {
                break answer;
            }
            thread::sleep(POLL);
        };
        let status = answer.map_err(|error| {
            let message = format!("the node is not running: nothing answers at {address} ({error})");
            Failure::new(Exit::Unreachable, "not_running", message)
                .with_fields(json!({ "running": false, "healthy": false }))
        })?;
        let mut fields = serde_json::to_value(&status).map_err(Failure::failed)?;
        (fields["running"], fields["protocol_behind"]) = (json!(true), json!(status.is_behind()));
        match trouble(&status) {
            None => context.print(&fields, || text(&status)),
            Some(trouble) => Err(Failure::new(Exit::Refused, "stuck", trouble)
                .with_fields(fields)
                .with_text(text(&status))),
        }
    }
}

fn age(status: &tamandua_node::Status) -> String {
    let step = if status.block_age_ms < 10_000 { 100 } else { 1000 };
    humantime::format_duration(Duration::from_millis(status.block_age_ms / step * step)).to_string()
}

/// Why a node is not healthy, and where to look.
pub(crate) fn trouble(status: &tamandua_node::Status) -> Option<String> {
    let state = match status.height {
        0 => "the node has no block yet".into(),
        _ => format!("the node is stuck or catching up: its latest block is {} old", age(status)),
    };
    let silent = status.signing.filter(Signing::is_silent).filter(|_| status.block_age_ms < RECENT_MS);
    (!status.healthy).then(|| match status.peers {
        _ if status.joining.is_some() => {
            format!("the node is joining: {}", status.joining.as_deref().unwrap_or_default())
        }
        _ if silent.is_some() => format!(
            "the validator has signed none of the last {} blocks. Check its signer, its clock and its log",
            silent.map_or(0, |signing| signing.missed_in_a_row)
        ),
        _ if status.lacks_state && status.height > 0 => {
            "the archive is still fetching its state from its `sources`; its log says how far it is".into()
        }
        None => format!(
            "{state}, and its CometBFT does not answer. It may be waiting for the genesis time; see its log"
        ),
        Some(0) => format!("{state}, and it has no peers. Check `peers` in node.toml, and the firewall"),
        Some(_) => format!("{state}. Blocks need validators with over two thirds of the power to be up"),
    })
}

/// What to do about a chain that is behind this build, if it is.
pub(crate) fn lag(status: &tamandua_node::Status) -> Option<String> {
    status.is_behind().then(|| {
        format!(
            "version {}, which is behind this build. Once every node has it, validators run \
             `tamandua validator vote upgrade {PROTOCOL_VERSION} --height HEIGHT`",
            status.protocol_version
        )
    })
}

pub(crate) fn signing(signing: &Signing, total_power: u64) -> String {
    let Signing { consensus_key, power, missed_blocks, .. } = signing;
    match signing.in_set {
        true => format!(
            "with {power} of the {total_power} of power; it missed {missed_blocks} of the last 100 blocks"
        ),
        false => format!("nothing: its key {consensus_key} is not in the set"),
    }
}

fn text(status: &tamandua_node::Status) -> String {
    let mut rows = vec![
        ("chain", status.chain_id.clone()),
        ("height", status.height.to_string()),
        ("block age", age(status)),
        ("peers", status.peers.map_or("unknown".into(), |peers| peers.to_string())),
        ("protocol", lag(status).unwrap_or_else(|| format!("version {}", status.protocol_version))),
    ];
    rows.extend(status.signing.map(|signing| ("signing", self::signing(&signing, status.total_power))));
    rows.extend((status.silent_power > 0).then(|| {
        ("silent", format!("validators with {} of the {} of power", status.silent_power, status.total_power))
    }));
    rows.extend(status.double_signers.iter().map(|key| ("signed twice", format!("{key}: vote it out"))));
    let health = match (status.healthy, status.signing) {
        (true, Some(Signing { in_set: false, .. })) => "only as a follower",
        (true, _) => "yes",
        (false, _) => "no",
    };
    rows.push(("healthy", health.into()));
    rows.extend(status.upgrade.map(|upgrade| {
        let (version, height) = (upgrade.version, upgrade.height);
        (
            "upgrade",
            format!("to protocol version {version} at height {height}; this build has {PROTOCOL_VERSION}"),
        )
    }));
    output::facts(rows)
}
