//! Four validators with 100 ms of delay and 50 Mbit/s each, under blocks that are full to their last megabyte.

mod wire;

use std::time::{Duration, Instant};
use std::{num::NonZeroU32, thread};

use anyhow::{Result, ensure};
use tamandua_cometbft::rpc::{Broadcast, Rpc};
use tamandua_dictionary::Value;
use tamandua_ledger::limits::MAX_BLOCK_BYTES;
use tamandua_ledger::modules::kv::{self, Condition, Name};
use tamandua_testnet::Options;

use crate::cluster::{Cluster, NodeFile, RECOVERY};
use crate::siege::forge::{Forge, address, encode};
use crate::traffic::ACCOUNTS;
use crate::wait::{self, Running, say};
use crate::{Args, audit};

const VALIDATORS: usize = 4;
const FIRST_ROUND_PERCENT: u64 = 90;
const FULL_BYTES: usize = MAX_BLOCK_BYTES - (1 << 20);
/// Of a kilobyte each.
const ASSERTIONS: usize = 450;
const FULL_PAUSE: Duration = Duration::from_millis(250);

fn configure(file: &mut NodeFile) {
    file.node.rpc_mb_per_second = NonZeroU32::new(64).expect("it is not zero");
    file.node.link_mbit = NonZeroU32::new(wire::MBIT);
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let mut options = Options::default();
    (options.validators, options.archives, options.accounts) = (Some(VALIDATORS), Some(1), Some(ACCOUNTS));
    let mut cluster = Cluster::new(args, "links", &options, configure)?;
    wire::lay(cluster.nodes.len())?;
    cluster.launch()?;

    let (running, rpc) = (Running::default(), cluster.nodes[0].rpc.clone());
    let mut senders = Vec::new();
    for (payer, node) in (0..).zip(&cluster.nodes[..VALIDATORS]) {
        let (mut forge, rpc) = (Forge::new(&cluster)?, node.rpc.clone());
        senders.push(running.repeat(move || offer(&mut forge, payer, &rpc)));
    }
    let bytes = |height| rpc.items(height).map(|items| items.iter().map(Vec::len).sum::<usize>());
    wait::until("a full block", RECOVERY, || Ok(bytes(cluster.watch.height(0))? >= FULL_BYTES))?;

    let (first, start, mut rounds, mut full) = (cluster.watch.height(0) + 1, Instant::now(), Vec::new(), 0);
    for height in first..first + args.link_blocks {
        wait::until("the next block", RECOVERY, || {
            cluster.check().map(|()| cluster.watch.height(0) >= height)
        })?;
        rounds.push(rpc.light_block(Some(height))?.signed_header().commit.round.value());
        full += u64::from(bytes(height)? >= FULL_BYTES);
    }
    let (blocks, at_once) = (args.link_blocks, rounds.iter().filter(|&&round| round == 0).count() as u64);
    say(format!(
        "{blocks} blocks in {} s, {full} of them full, and {at_once} from the first round",
        start.elapsed().as_secs()
    ));
    drop(running);
    senders.into_iter().try_for_each(|sender| sender.finish("the senders to end", RECOVERY))?;
    ensure!(100 * full >= FIRST_ROUND_PERCENT * blocks, "the blocks were not kept full");
    ensure!(100 * at_once >= FIRST_ROUND_PERCENT * blocks, "they took these rounds: {rounds:?}");
    cluster.wait_until_in_step()?;
    audit::check_app_hashes(&mut cluster)
}

/// Offers a transaction that is long and writes nothing, so that a block's bytes run out before anything else.
fn offer(forge: &mut Forge, payer: u64, rpc: &Rpc) -> Result<()> {
    let assertion =
        kv::Action::Assert(address(payer), Name::new(b"long")?, Condition::Equals(Value::new(&[1; 1000])?));
    forge.look()?;
    let transaction = forge.sign(payer, vec![assertion.into(); ASSERTIONS])?;
    let witness = forge.witness(&transaction)?;
    if rpc.broadcast(&encode(vec![transaction], &witness))? != Broadcast::Accepted {
        thread::sleep(FULL_PAUSE);
    }
    Ok(())
}
