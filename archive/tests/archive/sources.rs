//! Archives that lag, fork, trickle or answer in part.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tamandua_client::protocol::Transport;
use tamandua_client::{ClientError, TxStatus, Wallet, WalletError};
use tamandua_ledger::*;
use tamandua_protocol::{Admission, Refusal, Request, Response};

use crate::network::*;
use crate::wallets::*;

#[test]
fn lagging_first_archive_gives_way_to_a_higher_head() {
    let world = World::new();
    let (network, old) = (&world.network, world.network.ask(Request::Head));
    let lagging = network.archive_that("lagging", move |network, request| match request {
        Request::Head => old.clone(),
        other => network.ask(other),
    });
    network.pass_blocks(TAU);
    let with_validator = network.client_of(vec![lagging.clone()]).with_validators(vec![world.clone()]);
    for mut client in [network.client_of(vec![lagging, network.honest()]), with_validator] {
        assert_eq!(client.head().unwrap().height(), network.height().minus(1));
    }
}

#[test]
fn dead_second_source_is_not_asked_at_every_poll() {
    let (network, calls) = (Network::new(), Arc::new(AtomicU64::new(0)));
    let counted = calls.clone();
    let dead = network.archive_that("dead", move |_, _| {
        counted.fetch_add(1, Ordering::Relaxed);
        Err(Refusal::Failed("down".into()))
    });
    let mut client = network.client_of(vec![network.honest(), dead]);
    for _ in 0..20 {
        client.head().unwrap();
        network.pass_blocks(1);
    }
    assert_eq!(calls.load(Ordering::Relaxed), 1);
}

#[test]
fn fork_stops_the_wallet_with_both_headers_saved() {
    for (ours, theirs) in [(3, 3), (3, 6), (6, 3)] {
        let (network, fork, dir) = (Network::new(), Network::new(), tempfile::tempdir().unwrap());
        fork.ask(Request::Submit { transactions: vec![fork.sign(1, transfer(2, 5))] }).unwrap();
        network.pass_blocks(ours);
        fork.pass_blocks(theirs);
        let forked = fork.archive_that("forked", Network::ask);
        let mut wallet = wallet_on(dir.path(), network.client_of(vec![network.honest(), forked]));
        let Err(WalletError::Conflict(path)) = wallet.head() else {
            panic!("no conflict at {ours}, {theirs}")
        };

        let saved = std::fs::read_to_string(&path).unwrap();
        for side in [&network, &fork] {
            let Ok(Response::Header(block)) = side.ask(Request::Header { height: 4 }) else { panic!() };
            assert!(saved.contains(&block.hash().to_string()));
        }
        assert!(matches!(Wallet::with_client(dir.path(), network.client()), Err(WalletError::Conflict(_))));
        std::fs::remove_file(path).unwrap();
        wallet_on(dir.path(), network.client()).head().unwrap();
    }
}

#[test]
fn fork_that_a_reader_sees_stops_every_user_of_the_folder() {
    let (network, fork, dir) = (Network::new(), Network::new(), tempfile::tempdir().unwrap());
    fork.ask(Request::Submit { transactions: vec![fork.sign(1, transfer(2, 5))] }).unwrap();
    network.pass_blocks(3);
    fork.pass_blocks(3);
    let archives = vec![network.honest(), fork.archive_that("forked", Network::ask)];
    let mut unaware = wallet_on(dir.path(), network.client());
    let mut reader = wallet_on(dir.path(), network.client_of(archives));

    assert!(matches!(reader.client().head(), Err(ClientError::Trust(_))));
    assert!(matches!(unaware.client().head(), Err(ClientError::Stopped(path)) if path.exists()));
    assert!(matches!(unaware.head(), Err(WalletError::Conflict(_))));
}

#[test]
fn fork_that_is_ahead_cannot_hide_behind_the_true_chains_headers() {
    let (network, fork) = (Network::new(), Network::new());
    fork.ask(Request::Submit { transactions: vec![fork.sign(1, transfer(2, 5))] }).unwrap();
    network.pass_blocks(3);
    fork.pass_blocks(6);
    let honest = network.clone();
    let forked = fork.archive_that("forked", move |fork, request| match request {
        Request::Header { .. } => honest.ask(request),
        other => fork.ask(other),
    });
    let error = network.client_of(vec![forked, network.honest()]).head().unwrap_err();
    assert!(matches!(error, ClientError::Trust(_)) && error.to_string().contains("forked"), "{error}");
}

#[test]
fn archive_that_claims_a_short_history_does_not_cut_a_statement_short() {
    let network = Network::new();
    network.land(1, transfer(2, 5));
    let short = network.archive_that("short", |network, request| match request {
        Request::Earliest => Ok(Response::Earliest(network.height())),
        other => network.ask(other),
    });
    let mut client = network.client_of(vec![short, network.honest()]);
    let head = client.head().unwrap();
    let statement = client.statement(&head, &address(2), 0).unwrap();
    assert_eq!((statement.entries.len(), statement.is_cut_short), (1, false));
}

#[test]
fn archive_that_lands_one_payment_a_block_cannot_starve_the_rest() {
    let network = Network::new();
    let payments: Vec<_> = (0..40).map(|n| network.sign(1, transfer(100 + n, 5))).collect();
    let held = payments.clone();
    let trickling = network.archive_that("trickling", move |network, request| match request {
        Request::Submit { transactions } => {
            Ok(Response::Submitted(vec![Admission::Accepted; transactions.len()]))
        }
        other => {
            network
                .ask(Request::Submit { transactions: vec![held[network.height().0 as usize].clone()] })
                .unwrap();
            network.ask(other)
        }
    });
    let statuses = deliver(&mut network.client_of(vec![trickling, network.honest()]), &payments);
    assert_eq!(statuses.iter().map(TxStatus::name).collect::<Vec<_>>(), ["committed"; 40]);
}

#[test]
fn repeated_id_gets_one_receipt_and_blames_nobody() {
    let network = Network::new();
    let (landed, mut client) = (network.land(1, transfer(2, 5)), network.client());
    let head = client.head().unwrap();
    assert_eq!(client.receipts(&head, &[landed.receipt.id; 2]), Ok(vec![landed]));
}

struct Newer;

impl Transport for Newer {
    fn name(&self) -> String {
        "newer".into()
    }

    fn call(&self, _: &[u8]) -> Result<Vec<u8>, String> {
        Ok(vec![0, 200])
    }
}

#[test]
fn reply_that_does_not_decode_is_no_lie() {
    let mut client = Network::new().client_of(vec![Arc::new(Newer)]);
    assert!(matches!(client.head(), Err(ClientError::Refused(_))) && client.liars().is_empty());
}

#[test]
fn receipts_from_many_blocks_come_in_parts_and_are_all_found() {
    let (network, mut ids) = (Network::new(), Vec::new());
    for _ in 0..140 {
        let transaction = network.sign(1, transfer(2, 5));
        ids.push(transaction.id());
        network.ask(Request::Submit { transactions: vec![transaction] }).unwrap();
        network.pass_blocks(1);
    }
    network.pass_blocks(1);
    let mut client = network.client();
    let head = client.head().unwrap();
    let reply = network.ask(Request::Receipts { head: head.height(), ids: ids.clone() });
    assert!(matches!(reply, Ok(Response::Receipts(blocks)) if (1..140).contains(&blocks.len())));
    assert_eq!(client.receipts(&head, &ids).unwrap().len(), 140);
}

#[test]
fn absence_from_part_of_a_range_is_not_an_expiry() {
    let network = Network::new();
    let (late, unsent) = (network.sign(1, transfer(2, 5)), network.sign(1, transfer(2, 6)));
    network.pass_blocks(TAU - 2);
    deliver(&mut network.client(), std::slice::from_ref(&late));
    network.pass_blocks(3);
    // It proves absence from one block at a time, for as long as it truthfully can.
    let landed = (late.id(), late.body().last.minus(1));
    let sparing = network.archive_that("sparing", move |network, request| match request {
        Request::Fate { head, id, first, .. } => {
            let id = if id == landed.0 && first < landed.1 { TxId(Default::default()) } else { id };
            network.ask(Request::Fate { head, id, first, last: first })
        }
        other => network.ask(other),
    });
    let mut client = network.client_of(vec![sparing]);
    let head = client.head().unwrap();
    let statuses = [&late, &unsent].map(|transaction| client.status(&head, transaction).unwrap().name());
    assert_eq!(statuses, ["committed", "expired"]);
}
