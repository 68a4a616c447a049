//! `tamandua doctor`: whether this computer can run the node in the home. It changes nothing.

use std::path::{Path, PathBuf};
use std::{env, ffi::OsStr, time::Duration};

use rustix::process::{Resource, getrlimit};
use serde::Serialize;
use serde_json::json;
use tamandua_arithmetic::{Backend, Choice};
use tamandua_client::{Clock, SystemClock};
use tamandua_cometbft::rpc::Rpc;
use tamandua_ledger::{Genesis, Ledger, PROTOCOL_VERSION};
use tamandua_node::{Home, Status, read_genesis};

use super::node::{NodeFile, lag, signing, trouble};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::input::card;
use crate::output;

const GIB: u64 = 1 << 30;
const MIN_OPEN_FILES: u64 = 8192;
const RPC_TIMEOUT: Duration = Duration::from_secs(3);
/// A block's time comes from the validators' clocks, and is always a little in the past.
const MAX_CLOCK_LAG_MS: u64 = 2000;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Ok,
    Warning,
    Failed,
}

type Finding = (Verdict, String);

pub(crate) fn run(context: &Context) -> Result<()> {
    let home = Home::new(&context.home);
    let file = home.config().exists().then(|| NodeFile::read(&home)).transpose()?;
    let setting = file.as_ref().and_then(|file| Some(home.path().join(file.node.cometbft.as_ref()?)));
    let mut checks =
        vec![("tools", tools(setting.as_deref())), ("disk", disk(home.path())), ("files", open_files())];
    match &file {
        Some(file) => checks.extend(node_checks(&home, file)),
        None => checks
            .push(("node", (Verdict::Ok, "this home has none, so only the computer was checked".into()))),
    }

    checks.push(("arithmetic", arithmetic()));

    let entry = |(name, (verdict, detail)): &(&str, Finding)| json!({ "name": name, "status": verdict, "detail": detail });
    let fields = json!({ "checks": checks.iter().map(entry).collect::<Vec<_>>() });
    let text = output::table(checks.iter().map(|(name, (verdict, detail))| {
        [(*name).into(), json!(verdict).as_str().unwrap_or_default().into(), detail.clone()]
    }));
    let failed: Vec<_> =
        checks.iter().filter(|(_, found)| found.0 == Verdict::Failed).map(|check| check.0).collect();
    if failed.is_empty() {
        return context.print(&fields, || text);
    }
    let message = format!("these checks failed: {}", failed.join(", "));
    Err(Failure::new(Exit::Refused, "unhealthy", message).with_fields(fields).with_text(text))
}

fn node_checks(home: &Home, file: &NodeFile) -> Vec<(&'static str, Finding)> {
    let (running, genesis) = (Status::fetch(file.node.http).ok(), checked_genesis(home, file));
    let found = match &genesis {
        Ok(genesis) => (Verdict::Ok, format!("{}, with hash {}", genesis.chain().id, genesis.chain().hash)),
        Err(error) => (Verdict::Failed, error.to_string()),
    };
    let mut checks = vec![
        ("genesis", found),
        ("settings", settings(file, genesis.as_ref().ok())),
        ("ports", ports(file, running.is_some())),
        ("clock", clock(running.as_ref(), genesis.as_ref().ok())),
        ("retention", retention(file, genesis.as_ref().ok())),
    ];
    checks.extend(tamandua_cometbft::damaged_address_book(&home.cometbft()).map(|book| {
        (
            "peers",
            (Verdict::Warning, format!("{} cannot be read; the next start makes it anew", book.display())),
        )
    }));
    checks.extend(running.as_ref().map(|status| ("node", health(status))));
    checks.extend(file.archive.is_none().then(|| ("signing", signs(home, file, running.as_ref()))));
    checks.extend(running.as_ref().map(|status| ("protocol", protocol(status))));
    checks
}

fn signs(home: &Home, file: &NodeFile, running: Option<&Status>) -> Finding {
    match (
        file.node.validator_keys(home),
        running.and_then(|status| Some((status.signing?, status.total_power))),
    ) {
        (Err(error), _) => (Verdict::Failed, error.to_string()),
        (_, Some((own, total))) => {
            (if own.in_set { Verdict::Ok } else { Verdict::Warning }, signing(&own, total))
        }
        (Ok(keys), None) => (Verdict::Ok, format!("its key is {}", keys.consensus_key)),
    }
}

fn protocol(status: &Status) -> Finding {
    lag(status).map_or_else(
        || (Verdict::Ok, format!("version {}", status.protocol_version)),
        |lag| (Verdict::Warning, lag),
    )
}

fn checked_genesis(home: &Home, file: &NodeFile) -> Result<Genesis> {
    let genesis = read_genesis(&home.path().join(&file.node.genesis))?;
    Ledger::genesis(&genesis).map_err(Failure::usage)?;
    Ok(genesis)
}

/// What TOML lets through and CometBFT would refuse.
fn settings(file: &NodeFile, genesis: Option<&Genesis>) -> Finding {
    let node = &file.node;
    let peers = [&node.peers[..], &node.sentries, &node.seeds, genesis.map_or(&[], Genesis::peers)].concat();
    let refusals = [
        ("name", card::name(&file.node.name).err()),
        (
            "external_address",
            file.node.external_address.as_deref().and_then(|text| card::host_and_port(text).err()),
        ),
        ("peers", peers.iter().find_map(|peer| card::peer(peer).err())),
    ];
    let refusal = refusals.into_iter().find_map(|(key, refusal)| Some(format!("`{key}`: {}", refusal?)));
    match (refusal, peers.iter().find(|peer| tamandua_node::resolve(peer).is_empty())) {
        (Some(text), _) => (Verdict::Failed, text),
        (_, Some(peer)) => (Verdict::Warning, format!("the name in {peer} has no address")),
        _ => (Verdict::Ok, "the name and the addresses are usable".into()),
    }
}

/// Looks where a node would, but with no `PATH` to find Go in, so that nothing is built.
fn tools(setting: Option<&Path>) -> Finding {
    let on_path = |name: &str| -> Vec<PathBuf> {
        let folders = tamandua_cometbft::search_path();
        env::split_paths(&folders).map(|folder| folder.join(name)).filter(|path| path.is_file()).collect()
    };
    let locate = |setting: Option<&Path>| {
        tamandua_cometbft::locate_in(setting, OsStr::new(""), &tamandua_cometbft::default_cache_dir())
    };
    let installed = || on_path("cometbft").iter().find_map(|path| locate(Some(path)).ok());
    match setting.is_none().then(installed).flatten().map_or_else(|| locate(setting), Ok) {
        Ok(path) => (Verdict::Ok, format!("CometBFT 0.38 is {}", path.display())),
        Err(_) if setting.is_none() && !on_path("go").is_empty() => {
            (Verdict::Warning, "CometBFT 0.38 is not installed; the first start builds it with Go".into())
        }
        Err(error) => (Verdict::Failed, error.to_string()),
    }
}

fn disk(home: &Path) -> Finding {
    let Some(disk) = home.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok()) else {
        return (Verdict::Warning, "its free space cannot be read".into());
    };
    let free = disk.f_bavail.saturating_mul(disk.f_frsize);
    let verdict = match free / GIB {
        0 => Verdict::Failed,
        1..10 => Verdict::Warning,
        _ => Verdict::Ok,
    };
    (verdict, format!("{:.1} GiB free; keep at least 10", free as f64 / GIB as f64))
}

fn open_files() -> Finding {
    // A node raises its own limit, as far as the hard one.
    match getrlimit(Resource::Nofile).maximum {
        Some(limit) if limit < MIN_OPEN_FILES => (
            Verdict::Warning,
            format!("only {limit} may be open: raise the hard limit to {MIN_OPEN_FILES} or more"),
        ),
        Some(limit) => (Verdict::Ok, format!("{limit} may be open")),
        None => (Verdict::Ok, "any number may be open".into()),
    }
}

fn arithmetic() -> Finding {
    match (Choice::get().obstacle(), &Choice::get().fault) {
        (Some(obstacle), _) => (Verdict::Failed, obstacle.to_string()),
        (_, Some(fault)) => (Verdict::Warning, format!("{}, because {fault}", Backend::chosen().name())),
        _ => (Verdict::Ok, format!("{}, which passed its test of known answers", Backend::chosen().name())),
    }
}

fn ports(file: &NodeFile, is_running: bool) -> Finding {
    if is_running {
        return (Verdict::Ok, format!("a node is running, and answers at {}", file.node.http));
    }
    // Held together, so that two settings with one port are found out.
    let listeners =
        super::node::ports(file).into_iter().map(|port| tamandua_node::listen(port.setting, port.address));
    match listeners.collect::<Result<Vec<_>, _>>() {
        Ok(listeners) => (Verdict::Ok, format!("all {} are free", listeners.len())),
        Err(error) => (Verdict::Failed, error.to_string()),
    }
}

fn clock(running: Option<&Status>, genesis: Option<&Genesis>) -> Finding {
    let ahead_ms = |time_ms: u64| time_ms.saturating_sub(SystemClock.now_ms());
    let starts_in_ms = genesis.map_or(0, |genesis| ahead_ms(genesis.summary().time_ms));
    match running.filter(|status| status.height > 0) {
        Some(status) if ahead_ms(status.block_time_ms) > MAX_CLOCK_LAG_MS => {
            let lag_s = ahead_ms(status.block_time_ms) / 1000;
            (Verdict::Failed, format!("it is {lag_s}s behind the validators' clocks: run NTP"))
        }
        Some(status) if status.healthy => (Verdict::Ok, "it agrees with the latest block".into()),
        Some(_) => {
            (Verdict::Warning, "it is well past the latest block: it is fast, or the node is behind".into())
        }
        None if starts_in_ms > 0 => (
            Verdict::Warning,
            format!("by this clock the chain starts in {} minutes", starts_in_ms.div_ceil(60_000)),
        ),
        None => {
            (Verdict::Ok, "run this again beside the running node, to compare it with the validators'".into())
        }
    }
}

fn retention(file: &NodeFile, genesis: Option<&Genesis>) -> Finding {
    let (blocks, archives) = (file.node.retain_blocks, &file.node.archives);
    if let Some(archive) = &file.archive {
        return match (
            genesis.map(|genesis| archive.history.check(&genesis.chain().params)),
            archive.history.warning(),
        ) {
            (Some(Err(error)), _) => (Verdict::Failed, error.to_string()),
            (_, Some(warning)) => (Verdict::Warning, warning),
            _ => (Verdict::Ok, "it keeps every block".into()),
        };
    }
    if blocks == 0 {
        return (Verdict::Warning, "`retain_blocks` is 0, so the disk grows for ever".into());
    }
    if archives.is_empty() {
        return (Verdict::Warning, "`archives` is empty, so no block is ever pruned".into());
    }
    let earliest = |url: &String| Rpc::new(url, RPC_TIMEOUT)?.status().map(|status| status.earliest_height);
    match archives.iter().map(earliest).collect::<Result<Vec<_>, _>>() {
        Ok(earliest) if earliest.iter().all(|&height| height > 1) => (
            Verdict::Warning,
            "none of `archives` has the first block, and only what one holds is pruned".into(),
        ),
        Err(error) => {
            (Verdict::Warning, format!("pruning waits for an archive that does not answer: {error}"))
        }
        Ok(_) => (Verdict::Ok, format!("it keeps {blocks} blocks, and any that an archive has yet to store")),
    }
}

fn health(status: &Status) -> Finding {
    match (trouble(status), status.upgrade.filter(|upgrade| upgrade.version > PROTOCOL_VERSION)) {
        (Some(trouble), _) => (Verdict::Failed, trouble),
        (_, Some(upgrade)) => (
            Verdict::Warning,
            format!(
                "it stops before height {} unless it gets protocol version {}",
                upgrade.height, upgrade.version
            ),
        ),
        _ => (Verdict::Ok, format!("healthy at height {}", status.height)),
    }
}
