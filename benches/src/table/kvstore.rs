//! CometBFT's built-in kvstore on four validators and a full node: what ordering alone costs on this machine.
//!
//! Its nodes get the same CometBFT settings as ours, and a mempool of 20,000.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tamandua_client::{Clock, SystemClock};
use tamandua_cometbft::{Keys, Settings};
use tamandua_os::process::Child;
use tamandua_primitives::Hash;

use crate::error::{Error, ensure, node};

const VALIDATORS: usize = 4;
const MEMPOOL: usize = 20_000;
const BATCH: usize = 250;
const PAUSE: Duration = Duration::from_millis(50);
const GIVE_UP: Duration = Duration::from_secs(60);

/// Committed transactions over the time from the first send to the last commit, as `testnet load` counts.
pub(super) fn per_second(launcher: &Path, duration: Duration) -> Result<f64, Error> {
    let folder = tempfile::tempdir()?;
    let (_nodes, address) = start(launcher, folder.path())?;
    let rpc = FullNode {
        agent: ureq::config::Config::builder().proxy(None).build().new_agent(),
        url: format!("http://{address}"),
    };
    let started = Instant::now();
    while !rpc.info().is_ok_and(|(height, _)| height >= 3) {
        ensure(started.elapsed() < GIVE_UP, "the kvstore network did not start")?;
        thread::sleep(PAUSE);
    }

    let (start, mut sent, mut committed, mut last_commit) = (Instant::now(), 0, 0, Duration::ZERO);
    while start.elapsed() < duration || committed < sent {
        if start.elapsed() < duration && sent + BATCH <= committed + MEMPOOL {
            rpc.send(sent..sent + BATCH)?;
            sent += BATCH;
        } else {
            thread::sleep(PAUSE);
        }
        let (_, count) = rpc.info()?;
        if count > committed {
            (committed, last_commit) = (count, start.elapsed());
        }
        ensure(start.elapsed() < last_commit + GIVE_UP, "the kvstore lost transactions")?;
    }
    Ok(committed as f64 / last_commit.as_secs_f64())
}

/// Gives the nodes, and the full node's RPC address.
fn start(launcher: &Path, folder: &Path) -> Result<(Vec<Child>, SocketAddr), Error> {
    let binary = tamandua_cometbft::locate(None, &tamandua_cometbft::default_cache_dir()).map_err(node)?;
    let homes: Vec<_> = (0..=VALIDATORS).map(|number| folder.join(number.to_string())).collect();
    let keys: Vec<_> = homes.iter().map(|home| Keys::ensure(home)).collect::<Result<_, _>>().map_err(node)?;
    let listeners: Vec<_> = (0..2 * homes.len())
        .map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))
        .collect::<Result<_, _>>()?;
    let addresses: Vec<_> =
        listeners.into_iter().map(|listener| listener.local_addr()).collect::<Result<_, _>>()?;
    let (p2p, rpc) = addresses.split_at(homes.len());
    let peers: Vec<_> =
        keys.iter().zip(p2p).map(|(keys, address)| format!("{}@{address}", keys.node_id)).collect();

    let (genesis_time_ms, mut nodes) = (SystemClock.now_ms(), Vec::new());
    for (number, home) in homes.iter().enumerate() {
        let settings = Settings {
            chain_id: "kvstore".into(),
            genesis_time_ms,
            validators: keys[..VALIDATORS].iter().map(|keys| (keys.consensus_key, 10)).collect(),
            app_hash: Hash::default(),
            block_time: Duration::from_secs(1),
            p2p_address: p2p[number],
            rpc_address: rpc[number],
            abci_address: rpc[number],
            external_address: None,
            persistent_peers: [&peers[..number], &peers[number + 1..]].concat(),
            moniker: number.to_string(),
            one_host: true,
            mempool_size: MEMPOOL,
            mempool_bytes: 32 << 20,
            state_sync: None,
            network: Default::default(),
            signer: Default::default(),
        };
        settings.write(home).map_err(node)?;
        // Batches of requests keep the sender from being what is measured, and the cache must span the mempool.
        let config = fs::read_to_string(home.join("config/config.toml"))?
            .replace("[rpc]", "[rpc]\nmax_request_batch_size = 0");
        fs::write(
            home.join("config/config.toml"),
            config.replace("[mempool]", "[mempool]\ncache_size = 200000"),
        )?;
        let mut launch = tamandua_cometbft::launch(launcher, &binary, home);
        launch.args.extend(["--proxy_app".into(), "kvstore".into()]);
        launch.log = Some(home.join("log"));
        nodes.push(Child::spawn(&launch).map_err(node)?);
    }
    Ok((nodes, rpc[VALIDATORS]))
}

struct FullNode {
    agent: ureq::Agent,
    url: String,
}

impl FullNode {
    fn call(&self, request: &Value) -> Result<Value, Error> {
        let mut response = self.agent.post(&self.url).send(request.to_string()).map_err(node)?;
        serde_json::from_slice(&response.body_mut().read_to_vec().map_err(node)?).map_err(node)
    }

    /// Keys of 32 bytes with values of 8.
    fn send(&self, numbers: std::ops::Range<usize>) -> Result<(), Error> {
        let request = |number: usize| {
            let tx = BASE64_STANDARD.encode(format!("{number:032}={:08}", number % 100_000_000));
            json!({ "jsonrpc": "2.0", "id": number, "method": "broadcast_tx_sync", "params": { "tx": tx } })
        };
        let (mut left, start) = (Vec::from_iter(numbers), Instant::now());
        loop {
            let replies = self.call(&left.iter().copied().map(request).collect())?;
            // A batch of one is answered with no list.
            let replies = replies.as_array().map_or(std::slice::from_ref(&replies), Vec::as_slice);
            let taken = replies.iter().filter(|reply| reply["result"]["code"] == 0);
            let taken = BTreeSet::from_iter(taken.filter_map(|reply| reply["id"].as_u64()));
            left.retain(|number| !taken.contains(&(*number as u64)));
            if left.is_empty() {
                return Ok(());
            }
            // A mempool counts a block's transactions until it is committed, and takes none while it checks the rest.
            ensure(start.elapsed() < GIVE_UP, "the kvstore keeps refusing a transaction")?;
            thread::sleep(PAUSE);
        }
    }

    /// The height, and the number of transactions that the application has executed.
    fn info(&self) -> Result<(u64, usize), Error> {
        let reply = self.call(&json!({ "jsonrpc": "2.0", "id": 0, "method": "abci_info" }))?;
        let field = |name: &str| reply["result"]["response"][name].as_str().unwrap_or_default();
        let size = serde_json::from_str::<Value>(field("data")).map_err(node)?["size"].as_u64();
        Ok((field("last_block_height").parse().unwrap_or(0), size.unwrap_or(0) as usize))
    }
}
