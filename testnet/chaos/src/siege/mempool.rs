//! Floods of items, straight into mempools.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{thread, time::Duration};

use anyhow::Result;
use tamandua_cometbft::rpc::{Broadcast, Rpc};
use tamandua_ledger::limits::MAX_ACTIONS;
use tamandua_ledger::modules::validators::{Action::Vote, Proposal};
use tamandua_ledger::modules::{bank, kv};
use tamandua_ledger::{Action, Amount, Validator};

use super::Gun;
use super::forge::{Forge, address, encode};
use super::peer::Peer;
use crate::Args;
use crate::cluster::Cluster;

const CONNECTIONS: u64 = 16;
const MOST_IN_BUNDLE: u64 = 8192;
/// Where a bundle's first salt starts.
const SALT: usize = 6 + 1 + 32 + 24;
/// A full mempool stays so until the next block, and asking it without rest would only measure its RPC.
const FULL_PAUSE: Duration = Duration::from_millis(50);

/// Offers `item` to `nodes` over many connections, never with the same bytes twice.
fn varied(item: &[u8], nodes: &[Rpc], connections: u64) -> Vec<Gun> {
    let count = Arc::<AtomicU64>::default();
    let gun = |rpc: &Rpc| {
        let (mut item, rpc, count) = (item.to_vec(), rpc.clone(), count.clone());
        Box::new(move || {
            item[SALT..SALT + 8].copy_from_slice(&count.fetch_add(1, Ordering::Relaxed).to_le_bytes());
            Ok(rpc.broadcast(&item).map(drop)?)
        }) as Gun
    };
    nodes.iter().cycle().take(connections as usize).map(gun).collect()
}

fn every_node(cluster: &Cluster) -> Vec<Rpc> {
    cluster.nodes.iter().map(|node| node.rpc.clone()).collect()
}

pub(super) fn long_unfunded(cluster: &Cluster, _: &Args) -> Result<Vec<Gun>> {
    Ok(varied(&Forge::new(cluster)?.unfunded(MOST_IN_BUNDLE)?, &every_node(cluster), CONNECTIONS))
}

/// They are the size of the honest wallet's bundles.
pub(super) fn short_unfunded(cluster: &Cluster, _: &Args) -> Result<Vec<Gun>> {
    Ok(varied(&Forge::new(cluster)?.unfunded(1)?, &every_node(cluster), CONNECTIONS))
}

/// A peer does not wait for answers, so its items queue up in front of each commit.
pub(super) fn from_a_peer(cluster: &Cluster, args: &Args) -> Result<Vec<Gun>> {
    let (peer, forge) = (Arc::new(Peer::start(cluster, args)?), Forge::new(cluster)?);
    let mut guns = Vec::new();
    for count in [1, 100, MOST_IN_BUNDLE] {
        let (mut gun, peer) =
            (varied(&forge.unfunded(count)?, std::slice::from_ref(&peer.rpc), 1).remove(0), peer.clone());
        guns.push(Box::new(move || peer.check().and_then(|()| gun())) as Gun);
    }
    Ok(guns)
}

/// True bundles of one transaction each, from a payer for each connection.
fn paid(cluster: &Cluster, actions: impl Fn(u64) -> Vec<Action>) -> Result<Vec<Gun>> {
    let gun = |(rpc, who): (Rpc, u64)| {
        let (forge, actions) = (Forge::new(cluster)?, actions(who));
        let witness = forge.witness(&forge.sign(who, actions.clone())?)?;
        Ok(Box::new(move || {
            if rpc.broadcast(&encode(vec![forge.sign(who, actions.clone())?], &witness))?
                != Broadcast::Accepted
            {
                thread::sleep(FULL_PAUSE);
            }
            Ok(())
        }) as Gun)
    };
    every_node(cluster).into_iter().cycle().zip(1..=CONNECTIONS).map(gun).collect()
}

pub(super) fn votes(cluster: &Cluster, _: &Args) -> Result<Vec<Gun>> {
    paid(cluster, |who| {
        let proposal =
            Proposal::Add(Validator { consensus_key: address(who).0, voter: address(who), power: 1 });
        vec![Vote { set_version: 0, proposal }.into(); MAX_ACTIONS]
    })
}

pub(super) fn gets(cluster: &Cluster, _: &Args) -> Result<Vec<Gun>> {
    let name = kv::Name::new(b"a")?;
    paid(cluster, |_| vec![kv::Action::Get(name.clone()).into(); MAX_ACTIONS])
}

pub(super) fn lone_transfers(cluster: &Cluster, _: &Args) -> Result<Vec<Gun>> {
    paid(cluster, |who| vec![bank::Action::Transfer { to: address(who), amount: Amount(1) }.into()])
}
