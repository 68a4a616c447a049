//! What must hold once the faults are over.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use tamandua_client::{Client, Landed, TxStatus};
use tamandua_ledger::{Height, Transaction, TxId};

use crate::cluster::{Cluster, RECOVERY};
use crate::flood::Flooded;
use crate::traffic::Book;
use crate::wait::{self, say};
use crate::workloads;

pub(crate) fn run(cluster: &mut Cluster, book: Book, flooded: &Flooded) -> Result<()> {
    // After that, no transaction that was ever signed can land.
    let sent = book.settled.iter().map(|(transaction, _)| transaction).chain(&flooded.sent);
    let end = sent.map(|transaction| transaction.body().last).max().unwrap_or(Height(0));
    wait::until("every range to end", RECOVERY, || {
        cluster.check().map(|()| cluster.watch.highest() > end.0)
    })?;
    cluster.wait_until_in_step()?;

    let mut counts = BTreeMap::<_, u64>::new();
    book.settled.iter().for_each(|(_, status)| *counts.entry(status.name()).or_default() += 1);
    say(format!("honest transactions: {counts:?}"));
    let Flooded { deletions, bundles, refused_bundles, .. } = flooded;
    say(format!(
        "floods: {deletions} deletions, and {bundles} bundles of which {refused_bundles} were refused"
    ));
    ensure!(counts.contains_key("expired"), "no transaction expired, so no report of that was tested");

    for node in &cluster.nodes {
        let Some(address) = node.p2p.clone() else { continue };
        let checked = check_archive(&mut cluster.client(vec![address]), &book, &flooded.sent);
        let landed = checked.with_context(|| format!("in the audit of {}", node.name))?;
        say(format!(
            "{}: {landed} receipts, the supply and every entry are as the wallets were told",
            node.name
        ));
    }
    check_app_hashes(cluster)
}

fn check_archive(client: &mut Client, book: &Book, hostile: &[Transaction]) -> Result<usize> {
    let sent = || book.settled.iter().map(|(transaction, _)| transaction).chain(hostile);
    let head = client.head()?;
    let found = client.receipts(&head, &Vec::from_iter(sent().map(Transaction::id)))?;
    let found: BTreeMap<TxId, Landed> = found.into_iter().map(|landed| (landed.receipt.id, landed)).collect();
    for (transaction, status) in &book.settled {
        let id = transaction.id();
        match (status, found.get(&id)) {
            (TxStatus::Landed(told), Some(landed)) if told == landed => {}
            (TxStatus::Expired, None) => {}
            (_, landed) => {
                bail!("transaction {id} was reported {}, but its receipt is {landed:?}", status.name())
            }
        }
    }
    let with_receipt =
        |transaction: &Transaction| Some((transaction.clone(), found.get(&transaction.id())?.clone()));
    let mut landed: Vec<_> = sent().filter_map(with_receipt).collect();
    landed.sort_by_key(|(_, landed)| landed.height);
    workloads::all().iter().try_for_each(|workload| workload.audit(client, &head, &landed))?;
    Ok(landed.len())
}

/// Every app hash that any node ever reported must be the one in the next header.
pub(crate) fn check_app_hashes(cluster: &mut Cluster) -> Result<()> {
    let seen = cluster.watch.seen();
    cluster.wait_until_in_step()?;
    let (rpc, mut compared) = (&cluster.nodes.last().context("there is no node")?.rpc, 0);
    for height in 0..cluster.watch.height(cluster.nodes.len() - 1) {
        let signed = rpc.light_block(Some(height + 1))?.app_hash();
        for (node, own) in seen.iter().filter_map(|node| Some((node, node.app_hashes.get(&height)?))) {
            ensure!(*own == signed, "{} had another app hash than the chain after block {height}", node.name);
            compared += 1;
        }
    }
    say(format!("{compared} app hashes that nodes reported are those of the headers"));
    Ok(())
}
