//! Batches, statements and offline files.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tamandua_client::{Draft, Payment, Wallet, WalletError};
use tamandua_ledger::*;
use tamandua_protocol::{Admission, Refusal, Request, Response};
use tamandua_store::MemoryStore;

use crate::network::*;
use crate::wallets::*;

/// A payment of `1000 + n` to each of the new accounts `100 + n`.
fn payments(count: u8) -> Vec<Payment> {
    let payment =
        |n| Payment { to: address(100 + n), amount: Amount(1000 + u64::from(n)), reference: String::new() };
    (0..count).map(payment).collect()
}

fn run(wallet: &mut Wallet, id: &str, rows: Vec<Payment>) -> Result<Vec<&'static str>, WalletError> {
    let mut batch = wallet.batch(Some(id), address(1), rows)?;
    wallet.run_batch(&mut batch, &key(1), || ())?;
    Ok(batch.rows().map(|(_, status)| status.name()).collect())
}

fn assert_paid(network: &Arc<Network>, count: u8, times: u64) {
    for n in 0..count {
        assert_eq!(network.balance(100 + n), Some(times * (1000 + u64::from(n))), "row {n}");
    }
}

#[test]
fn batch_that_dies_at_any_request_pays_each_row_once() {
    let mut deaths = 0;
    for seed in 0..8 {
        let (network, dir) = (Network::new(), tempfile::tempdir().unwrap());
        for life in 0.. {
            // The archive drops half of what it accepts, and the wallet dies once it has answered some request.
            let (calls, fatal) =
                (AtomicU64::new(0), if life < 4 { pick((seed, life, 0), 14) } else { u64::MAX });
            let archive = network.archive_that("flaky", move |network, request| {
                let call = calls.fetch_add(1, Ordering::Relaxed);
                let reply = match request {
                    Request::Submit { transactions } if life < 4 => {
                        let kept = transactions.iter().skip(pick((seed, life, 1), 2) as usize).step_by(2);
                        network.ask(Request::Submit { transactions: kept.cloned().collect() }).unwrap();
                        Ok(Response::Submitted(vec![Admission::Accepted; transactions.len()]))
                    }
                    other => network.ask(other),
                };
                if call == fatal { resume_unwind(Box::new(())) } else { reply }
            });
            let mut wallet = wallet_on(dir.path(), network.client_of(vec![archive]));
            match catch_unwind(AssertUnwindSafe(|| run(&mut wallet, "may", payments(10)).unwrap())) {
                Ok(statuses) if statuses == ["committed"; 10] => break,
                _ => deaths += 1,
            }
            assert!(life < 4);
            network.pass_blocks([0, 2, TAU + 2][pick((seed, life, 2), 3) as usize]);
        }
        network.pass_blocks(TAU);
        assert_paid(&network, 10, 1);
    }
    assert!(deaths > 16, "{deaths}");
}

#[test]
fn row_is_not_signed_again_on_an_unproved_expiry() {
    let (network, dir) = (Network::new(), tempfile::tempdir().unwrap());
    let hiding = network.archive_that("hiding", |network, request| match request {
        Request::Receipts { .. } => Ok(Response::Receipts(Vec::new())),
        Request::Fate { .. } => Err(Refusal::NotFound),
        other => network.ask(other),
    });
    for _ in 0..2 {
        let mut wallet = wallet_on(dir.path(), network.client_of(vec![hiding.clone()]));
        assert!(run(&mut wallet, "may", payments(3)).is_err());
        assert!(wallet.batch(Some("may"), address(1), payments(3)).unwrap().is_under_way());
    }
    assert_eq!(
        run(&mut wallet_on(dir.path(), network.client()), "may", payments(3)).unwrap(),
        ["committed"; 3]
    );
    assert_paid(&network, 3, 1);
}

#[test]
fn batch_id_stands_for_one_file_and_one_process() {
    let (network, dir) = (Network::new(), tempfile::tempdir().unwrap());
    let mut wallet = wallet_on(dir.path(), network.client());
    for id in ["may", "may", "june"] {
        run(&mut wallet, id, payments(3)).unwrap();
    }
    assert_paid(&network, 3, 2);
    assert!(matches!(run(&mut wallet, "may", payments(4)), Err(WalletError::BatchChanged(_))));
    assert!(matches!(run(&mut wallet, "../may", payments(3)), Err(WalletError::BadBatchId)));
    let _open = wallet.batch(Some("july"), address(1), payments(3)).unwrap();
    assert!(matches!(run(&mut wallet, "july", payments(3)), Err(WalletError::BatchInUse(_))));

    let mut rows = payments(3);
    rows[2].amount = START;
    assert!(matches!(run(&mut wallet, "august", rows), Err(WalletError::InsufficientFunds { .. })));
    assert_paid(&network, 3, 2);
}

#[test]
fn statement_adds_up_unless_every_archive_hides_an_entry() {
    let network = Network::new();
    let first = network.land(2, transfer(1, 500));
    let second = network.land(1, [transfer(3, 70), transfer(1, 9)].concat());
    let failed = network.land(1, transfer(3, u64::MAX));
    let statement = |archives, since_ms| {
        let mut client = network.client_of(archives);
        client.head().and_then(|head| client.statement(&head, &address(1), since_ms)).unwrap()
    };
    let whole = statement(vec![network.honest()], 0);
    let entries: Vec<_> =
        whole.entries.iter().map(|e| (e.counterparty, e.change, e.fee, e.is_failed)).collect();
    let expected = [
        (Some(address(2)), 500, Amount::ZERO, false),
        (Some(address(3)), -70, second.receipt.fee, false),
        (Some(address(1)), 0, Amount::ZERO, false),
        (None, 0, failed.receipt.fee, true),
    ];
    assert_eq!((&entries[..], whole.opening, whole.unexplained()), (&expected[..], (Height(0), START), 0));

    let later = statement(vec![network.honest()], first.time_ms + 1);
    assert_eq!(
        (later.opening, &later.entries[..]),
        ((first.height, Amount(START.0 + 500)), &whole.entries[1..])
    );

    let hiding = network.archive_that("hiding", |network, request| match network.ask(request) {
        Ok(Response::Activity(page)) => Ok(Response::Activity(page[1..].to_vec())),
        other => other,
    });
    assert_eq!(statement(vec![hiding.clone()], 0).unexplained(), 500);
    assert_eq!(statement(vec![hiding, network.honest()], 0), whole);
}

#[test]
fn draft_is_signed_elsewhere_and_lands_in_its_future_range() {
    let (network, dir) = (Network::new(), tempfile::tempdir().unwrap());
    let (mut wallet, file) = (wallet_on(dir.path(), network.client()), dir.path().join("draft.json"));
    let (head, first) = (wallet.head().unwrap(), Height(3 * TAU));
    wallet.prepare(&head, address(1), transfer(200, 5), first).unwrap().save(&file).unwrap();

    let mut draft = Draft::load(&file).unwrap();
    assert!(matches!(wallet.signed(&draft), Err(WalletError::Unsigned)) && draft.sign(&key(2)).is_err());
    draft.sign(&key(1)).unwrap();
    draft.save(&file).unwrap();

    let draft = Draft::load(&file).unwrap();
    let foreign = wallet_on(
        dir.path(),
        Network::on(genesis("other"), [MemoryStore::new(), MemoryStore::new()]).client(),
    );
    assert!(matches!(foreign.signed(&draft), Err(WalletError::WrongChain { .. })));
    let transaction = wallet.signed(&draft).unwrap();
    wallet.wait_for(first, |_| ()).unwrap();
    assert_eq!((wallet.deliver(&transaction).unwrap().name(), network.balance(200)), ("committed", Some(5)));
}
