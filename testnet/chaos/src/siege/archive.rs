//! Floods of requests to an archive.

use std::ops::Range;
use std::{thread, time::Duration};

use anyhow::{Result, ensure};
use tamandua_client::TxStatus;
use tamandua_dictionary::{Key, Value};
use tamandua_ledger::limits::{MAX_ACTIONS, MAX_TRANSACTION_KEYS};
use tamandua_ledger::modules::{bank, kv};
use tamandua_ledger::{Action, Height, Transaction};
use tamandua_protocol::{MAX_BATCH, Request};
use tamandua_testnet::account_key;

use super::Gun;
use super::forge::{Forge, address, encode};
use crate::Args;
use crate::cluster::Cluster;

const CONNECTIONS: usize = 16;
/// Each is used once, and emptied.
const HOLDERS: Range<u64> = 1000..10_000;
const HOLDERS_AT_ONCE: usize = 8;
const WRITERS: Range<u64> = 100..500;

/// Sends what `request` makes, over many connections.
fn repeating(
    cluster: &Cluster,
    request: impl Fn(&Forge) -> Request + Clone + Send + 'static,
) -> Result<Vec<Gun>> {
    let gun = |_| {
        let (forge, request) = (Forge::new(cluster)?, request.clone());
        Ok(Box::new(move || forge.ask(request(&forge)).map(drop)) as Gun)
    };
    (0..CONNECTIONS).map(gun).collect()
}

/// Full requests, of which only the last signature is false.
pub(super) fn forgeries(cluster: &Cluster, _: &Args) -> Result<Vec<Gun>> {
    let forge = Forge::new(cluster)?;
    let mut transactions =
        (1..MAX_BATCH as u64).map(|who| forge.transfer(who)).collect::<Result<Vec<_>>>()?;
    transactions
        .push(Transaction::new(forge.transfer(1)?.body().clone(), account_key(1).sign(b"something else"))?);
    repeating(cluster, move |_| Request::Submit { transactions: transactions.clone() })
}

/// Heavy transactions, early ones and others, whose payers are emptied through the validators before they can land.
pub(super) fn holding(cluster: &Cluster, _: &Args) -> Result<Vec<Gun>> {
    let (mut forge, mut holders) = (Forge::new(cluster)?, HOLDERS);
    let (gets, validator) = (
        vec![Action::from(kv::Action::Get(kv::Name::new(b"a")?)); MAX_ACTIONS],
        cluster.nodes[0].rpc.clone(),
    );
    Ok(vec![Box::new(move || {
        forge.look()?;
        for who in holders.by_ref().take(HOLDERS_AT_ONCE) {
            let sweep =
                forge.sign(who, vec![bank::Action::TransferAll { to: address(HOLDERS.end) }.into()])?;
            validator.broadcast(&encode(vec![sweep.clone()], &forge.witness(&sweep)?))?;
            let heavy = |_| {
                let mut body = forge.body(who, gets.clone());
                body.first = body.first.plus(4 * (who % 2));
                body.sign(forge.client.chain(), &account_key(who))
            };
            forge.ask(Request::Submit { transactions: (0..6).map(heavy).collect::<Result<_, _>>()? })?.ok();
        }
        thread::sleep(Duration::from_millis(500));
        Ok(())
    })])
}

/// After 160,000 new keys, asks what came last before them.
pub(super) fn searches(cluster: &Cluster, _: &Args) -> Result<Vec<Gun>> {
    let mut forge = Forge::new(cluster)?;
    let put =
        |number: usize| Ok(kv::Action::Put(kv::Name::new(&number.to_be_bytes())?, Value::default()).into());
    let puts = (1..MAX_TRANSACTION_KEYS).map(put).collect::<Result<Vec<Action>>>()?;
    let transactions = WRITERS.map(|who| forge.sign(who, puts.clone())).collect::<Result<Vec<_>>>()?;
    let mut have_landed = true;
    forge.client.deliver(&transactions, |_, status| have_landed &= matches!(status, TxStatus::Landed(_)))?;
    ensure!(have_landed, "the new keys were not all put");

    let key = Key::new(&[0xff])?;
    let request = move |forge: &Forge| Request::Value {
        head: forge.head.height(),
        height: Height(1),
        key: key.clone(),
    };
    forge.ask(request(&forge))??;
    repeating(cluster, request)
}
