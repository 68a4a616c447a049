//! The honest wallets. They run the real blocking code on a real folder, and report all that they are told.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use tamandua_client::light::{LightClient, Options, Trust};
use tamandua_client::protocol::Transport;
use tamandua_client::{Client, ClientError, Connection, Payment, RowStatus, TxStatus, Wallet, WalletError};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Amount, Height, Transaction};
use tempfile::TempDir;

use crate::cast::{self, CROWD, PROBE, SENDER, STAFF, TREASURER};
use crate::network::Link;
use crate::plan::{BLOCK_MS, Fault, Phase};
use crate::stage::Actor;

/// A client of every archive in some order, after the liar if there is one.
fn client(actor: &Actor, trust: Trust) -> Client {
    let mut world = actor.world();
    let (chain, mut nodes) = (world.genesis.chain().clone(), world.archives());
    world.dice.shuffle(&mut nodes);
    let liar = world.has(Fault::LyingArchive).then_some((nodes[0], true));
    drop(world);
    let links = liar.into_iter().chain(nodes.into_iter().map(|node| (node, false)));
    let link = |(node, is_liar)| Arc::new(Link { actor: actor.clone(), node, is_liar }) as Arc<dyn Transport>;
    Client::new(
        chain,
        LightClient::new(trust, Options::default()),
        links.map(link).collect(),
        Arc::new(actor.clone()),
    )
}

/// A connected wallet's folder, in memory where that can be had, since a wallet syncs every write.
fn folder(actor: &Actor) -> Result<TempDir> {
    let dir = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir())?;
    let genesis = &actor.world().genesis;
    Connection::new(genesis.chain().clone(), Vec::new()).save(dir.path(), &Trust::of_genesis(genesis))?;
    Ok(dir)
}

/// One life of the wallet in `dir`, which may end in a crash. It may find no archive, but no archive can make it
/// distrust the chain, or blame one that is honest.
fn session(actor: &Actor, dir: &Path, work: impl FnOnce(&mut Wallet) -> Result<()>) -> Result<()> {
    let life = actor.until_crash(|mortal| {
        let salts = actor.clone();
        let wallet = Wallet::with_client(dir, client(mortal, Connection::load(dir)?.1))?;
        let mut wallet = wallet.with_salts(move || salts.world().dice.salt());
        let result = work(&mut wallet);
        for complaint in wallet.client().liars() {
            ensure!(complaint.name == Link::LIAR, "an honest archive was dropped: {complaint}");
            actor.world().note("liar: dropped", complaint);
        }
        result
    });
    let Some(Err(error)) = life else { return Ok(()) };
    let of_client = match error.downcast_ref() {
        Some(WalletError::Client(error)) => Some(error),
        _ => error.downcast_ref::<ClientError>(),
    };
    if !of_client.is_some_and(|error| error.is_of_archives() || matches!(error, ClientError::Standstill(_))) {
        return Err(error);
    }
    actor.world().note("wallet: got no answer", error.to_string().replace('\n', ""));
    actor.wait(BLOCK_MS / 2);
    Ok(())
}

fn report(actor: &Actor, transaction: &Transaction, status: &TxStatus) -> Result<()> {
    let mut world = actor.world();
    world.note(&format!("wallet: told {}", status.name()), transaction.id());
    world.oracle.check_status(transaction, status)
}

/// Runs one batch until every row is paid, however often it is interrupted.
pub(crate) fn treasurer(actor: &Actor) -> Result<()> {
    let delay_ms = actor.world().dice.within(BLOCK_MS..=4 * BLOCK_MS);
    actor.wait(delay_ms);
    let payment =
        |who| Payment { to: cast::address(who), amount: Amount(who as u64), reference: String::new() };
    let (dir, mut is_paid) = (folder(actor)?, false);
    while !is_paid {
        session(actor, dir.path(), |wallet| {
            let mut batch = wallet.batch(None, cast::address(TREASURER), STAFF.map(payment).collect())?;
            let result = wallet.run_batch(&mut batch, cast::key(TREASURER), || ());
            batch.rows().try_for_each(|(_, row)| check_row(actor, row))?;
            is_paid = batch.rows().all(|(_, row)| matches!(row, RowStatus::Committed { .. }));
            Ok(result?)
        })?;
    }
    actor.world().note("wallet: paid its batch", "");
    Ok(())
}

fn check_row(actor: &Actor, row: &RowStatus) -> Result<()> {
    let landed =
        row.id().and_then(|id| actor.world().oracle.executed.get(&id).map(|executed| executed.height));
    match row {
        RowStatus::Committed { id, height, .. } => {
            ensure!(landed == Some(*height), "row {id} was acknowledged falsely")
        }
        RowStatus::Expired { id } => ensure!(landed.is_none(), "row {id} landed, but was reported expired"),
        RowStatus::Failed { id, code, .. } => bail!("row {id} was made to fail with {code}"),
        RowStatus::Unsent | RowStatus::Pending(_) => {}
    }
    Ok(())
}

/// Sends the workloads' transactions one by one while the storm lasts. Between them it reads a balance, or asks
/// again about an old one. After a crash it takes up the transaction that it had saved.
pub(crate) fn sender(actor: &Actor) -> Result<()> {
    actor.wait(BLOCK_MS + BLOCK_MS / 10);
    let (dir, mut open, mut settled) = (folder(actor)?, None, Vec::new());
    while open.is_some() || actor.world().phase() == Phase::Storm {
        session(actor, dir.path(), |wallet| {
            if open.is_none() {
                look_back(actor, wallet, &settled)?;
                open = Some(sign(actor, wallet)?);
            }
            let Some(transaction) = &open else { return Ok(()) };
            let status = wallet.deliver(transaction)?;
            ensure!(status != TxStatus::Pending, "a delivery ended with no outcome");
            report(actor, transaction, &status)?;
            settled.extend(open.take());
            Ok(())
        })?;
    }
    Ok(())
}

fn sign(actor: &Actor, wallet: &mut Wallet) -> Result<Transaction> {
    let head = wallet.head()?;
    let world = &mut *actor.world();
    let (actions, salt) = (world.oracle.actions(&mut world.dice, SENDER), world.dice.salt());
    let body = wallet.client().body(&head, cast::address(SENDER), actions, salt);
    let transaction = body.sign(world.genesis.chain(), cast::key(SENDER))?;
    wallet.record(&transaction)?;
    Ok(transaction)
}

fn look_back(actor: &Actor, wallet: &mut Wallet, settled: &[Transaction]) -> Result<()> {
    let Some(old) = settled.first() else { return Ok(()) };
    let head = wallet.head()?;
    let Some(status) = wallet.status(&head, old.id())? else { bail!("the wallet lost a saved transaction") };
    report(actor, old, &status)?;

    let mut world = actor.world();
    let key = bank::account_key(&cast::address(CROWD.start + world.dice.place(CROWD.len())));
    let (height, reads) = (Height(world.dice.within(0..=head.height().0)), world.dice.chance(40));
    drop(world);
    if reads {
        let value = match height.0 % 2 {
            0 => wallet.client().get(&head, height, &key)?,
            _ => wallet.client().value(&head, height, &key)?.value,
        };
        let mut world = actor.world();
        world.note("wallet: read a balance", height);
        ensure!(value == world.oracle.value(height, &key)?, "a wallet believed a false balance");
    }
    Ok(())
}

/// Makes one payment, which must be committed. It may have to be signed a second time: what the last phase left
/// in the mempools can spoil its bundle, and a short τ has no room for another. That is all gone once it expires.
pub(crate) fn probe(actor: &Actor) -> Result<()> {
    let trust = Trust::of_genesis(&actor.world().genesis);
    let mut client = client(actor, trust);
    let mut status = pay(actor, &mut client)?;
    if status == TxStatus::Expired {
        actor.world().note("wallet: signed a demanded payment again", "");
        status = pay(actor, &mut client)?;
    }
    ensure!(status.name() == "committed", "an honest payment made no progress: it is {}", status.name());
    Ok(())
}

/// A payment that a vote has priced out does not count as an attempt.
fn pay(actor: &Actor, client: &mut Client) -> Result<TxStatus> {
    let (head, salt) = (client.head()?, actor.world().dice.salt());
    let body = client.body(&head, cast::address(PROBE), vec![cast::transfer(SENDER, 1)], salt);
    let (transactions, mut status) = ([body.sign(client.chain(), cast::key(PROBE))?], TxStatus::Pending);
    client.deliver(&transactions, |_, settled| status = settled)?;
    report(actor, &transactions[0], &status)?;
    if status == TxStatus::Expired && actor.world().oracle.price().0 > head.summary().fee_price.0 {
        actor.world().note("wallet: signed again at a higher price", "");
        return pay(actor, client);
    }
    Ok(status)
}
