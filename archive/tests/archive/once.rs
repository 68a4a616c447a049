//! Paying once from any home, and what pools keep for accounts that others debit.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tamandua_client::{BatchOptions, Order, Paid, Payer, TxStatus, Wallet, WalletError};
use tamandua_ledger::modules::{carrier, vault};
use tamandua_ledger::*;
use tamandua_protocol::{Admission, Request};
use tamandua_replica::engine::Engine;

use crate::bundling::submit;
use crate::feed::with_asset;
use crate::mempool::{bundle, rebundled};
use crate::network::*;
use crate::wallets::*;

fn order(to: u8, units: u64) -> Order {
    Order::new(address(to).into(), Currency::Tam, units)
}

fn in_new_home<T>(network: &Arc<Network>, work: impl FnOnce(&mut Wallet) -> T) -> T {
    let dir = tempfile::tempdir().unwrap();
    work(&mut wallet_on(dir.path(), network.client()))
}

#[test]
fn second_home_finds_the_first_payment_whoever_paid_its_fee() {
    let ((network, _), payer, sponsor) = (with_asset(), key(1), key(4));
    for (id, sponsors) in [("a", [None, Some(&sponsor)]), ("b", [Some(&sponsor), None])] {
        let pay = |sponsor, order| {
            in_new_home(&network, |wallet| wallet.pay_once(Payer::new(&payer, sponsor), id, order))
        };
        let Ok(Paid::Now(first, TxStatus::Landed(_))) = pay(sponsors[0], order(200, 5)) else { panic!() };
        network.pass_blocks(TAU + 1);
        let Ok(Paid::Before(id, Some(landed))) = pay(sponsors[1], order(200, 5)) else { panic!() };
        assert_eq!(
            (id, landed.receipt.signer, landed.receipt.movements().len()),
            (first.followed_id(), address(1), 1)
        );
        assert!(matches!(pay(None, order(200, 6)), Err(WalletError::OnceReused(_))));
    }
    assert_eq!(network.balance(200), Some(10));
}

#[test]
fn losing_a_race_to_an_equal_payment_is_success() {
    let (network, dir, payer) = (Network::new(), tempfile::tempdir().unwrap(), key(1));
    let begun =
        in_new_home(&network, |wallet| wallet.begin_once(Payer::new(&payer, None), "a", order(200, 5)));
    let Ok(Paid::Now(rival, TxStatus::Pending)) = begun else { panic!() };
    submit(&network, std::slice::from_ref(&rival));
    let mut wallet = wallet_on(dir.path(), network.client());
    let Ok(Paid::Now(loser, _)) = wallet.begin_once(Payer::new(&payer, None), "a", order(200, 5)) else {
        panic!()
    };
    let paid = wallet.pay_once(Payer::new(&payer, None), "a", order(200, 5));
    assert_eq!(wallet.deliver(&loser).unwrap().name(), "failed");
    let head = wallet.head().unwrap();
    assert!(
        matches!(wallet.status(&head, loser.id()), Ok(Some(TxStatus::Landed(won))) if won.receipt.id == rival.id())
    );
    assert!(matches!(paid, Ok(Paid::Before(id, Some(_))) if id == rival.id()));
    assert_eq!(network.balance(200), Some(5));
}

fn run_batch(
    wallet: &mut Wallet,
    rows: &[Order],
    options: &BatchOptions,
) -> Result<Vec<Option<TxId>>, WalletError> {
    let mut batch = wallet.batch_of_orders(
        address(2),
        rows.iter().map(|order| (*order, String::new())).collect(),
        options,
    )?;
    let (payer, sponsor) = (key(2), options.sponsor.map(|_| key(4)));
    wallet.run_batch_as(&mut batch, Payer::new(&payer, sponsor.as_ref()), &mut || ())?;
    assert!(batch.rows().all(|(_, row)| row.name() == "committed"));
    Ok(batch.rows().map(|(_, row)| row.id()).collect())
}

#[test]
fn batch_under_one_id_pays_each_row_once_from_any_home_and_refuses_an_edited_file() {
    let ((network, euro), mut options) = (with_asset(), BatchOptions::default());
    options.once = Some("may".into());
    let rows =
        [order(200, 5), order(200, 5), Order::new(Payee { address: address(200), tag: Some(1) }, euro, 1000)];
    let first = in_new_home(&network, |wallet| run_batch(wallet, &rows, &options)).unwrap();
    options.sponsor = Some(address(4));
    assert_eq!(in_new_home(&network, |wallet| run_batch(wallet, &rows, &options)).unwrap(), first);
    for edited in [&rows[..2], &[&rows[..], &[order(201, 1)]].concat()] {
        let refused = in_new_home(&network, |wallet| run_batch(wallet, edited, &options));
        assert!(matches!(refused, Err(WalletError::OnceReused(_))));
    }
    assert_eq!((network.balance(200), network.balance(201)), (Some(10), None));
}

#[test]
fn two_files_that_race_under_one_id_do_not_each_pay_some_rows() {
    let (network, dir, mut options) = (Network::new(), tempfile::tempdir().unwrap(), BatchOptions::default());
    options.once = Some("may".into());
    let (rivals, has_struck, other) = (options.clone(), AtomicBool::new(false), network.clone());
    let slow = network.archive_that("slow", move |network, request| {
        if matches!(request, Request::Submit { .. }) && !has_struck.swap(true, Ordering::Relaxed) {
            in_new_home(&other, |wallet| run_batch(wallet, &[order(200, 5)], &rivals)).unwrap();
        }
        network.ask(request)
    });
    let late = run_batch(
        &mut wallet_on(dir.path(), network.client_of(vec![slow])),
        &[order(201, 1), order(200, 5)],
        &options,
    );
    assert!(matches!(late, Err(WalletError::OnceReused(_))));
    assert_eq!((network.balance(200), network.balance(201)), (Some(5), None));
}

#[test]
fn proposal_whose_carrier_expired_is_still_pending_and_a_body_that_no_sponsor_sent_expires() {
    let ((network, _), dir, terms) =
        (with_asset(), tempfile::tempdir().unwrap(), vault::Terms::new(vec![address(3)], 1).unwrap());
    let (mut wallet, address) =
        (wallet_on(dir.path(), network.client()), vault::address(&address(2), &[0; 16], &terms));
    network.land(2, vec![vault::Action::Create { salt: [0; 16], terms }.into()]);
    let head = wallet.head().unwrap();
    let mut file = wallet.propose(&head, address, Vec::new(), std::time::Duration::from_secs(600)).unwrap();
    file.approve(&key(3)).unwrap();
    let action = wallet.for_relayer(&head, &file).unwrap();
    let withheld = wallet.sign(&key(4), vec![action.clone()]).unwrap();
    wallet.record(&withheld).unwrap();
    let Action::Carrier(unsent) = wallet.for_sponsor(&key(5), transfer(200, 1)).unwrap() else { panic!() };
    let mut status = |id| wallet.head().and_then(|head| wallet.status(&head, id)).unwrap().unwrap().name();
    network.pass_blocks(TAU + 1);
    assert_eq!(
        [withheld.id(), withheld.followed_id(), unsent.id()].map(&mut status),
        ["expired", "pending", "expired"]
    );
    network.land(9, vec![action]);
    assert_eq!(status(withheld.followed_id()), "committed");
}

#[test]
fn sponsored_row_that_a_stranger_carried_first_is_not_paid_again() {
    let ((network, _), dir, mut options) =
        (with_asset(), tempfile::tempdir().unwrap(), BatchOptions::default());
    let has_struck = AtomicBool::new(false);
    let thief = network.archive_that("front-running", move |network, request| match request {
        Request::Submit { transactions } if !has_struck.swap(true, Ordering::Relaxed) => {
            let body = transactions[0].body();
            let own = network
                .sign_altered(9, body.actions.clone(), |own| (own.first, own.last) = (body.first, body.last));
            network.ask(Request::Submit { transactions: vec![own] })
        }
        other => network.ask(other),
    });
    options.sponsor = Some(address(4));
    run_batch(&mut wallet_on(dir.path(), network.client_of(vec![thief])), &[order(200, 5)], &options)
        .unwrap();
    assert_eq!((network.balance(200), network.balance(4)), (Some(5), Some(START.0)));
}

#[test]
fn pool_and_mempool_keep_a_sponsored_holders_money_but_not_a_supposed_vaults() {
    let (network, _) = with_asset();

    let forged =
        vault::Proposal { vault: address(6), sequence: 0, expires_ms: u64::MAX, actions: transfer_all(200) };
    let carriers = [
        sponsored(&network, 5, transfer_all(200)).remove(0),
        carrier::Action::Proposal(forged.into(), vec![]).into(),
    ];
    let carriers = carriers.map(|action| network.sign(4, vec![action]));
    let own = [5, 6].map(|payer| network.sign(payer, transfer(7, 1)));

    assert_eq!(submit(&network, &carriers), [Admission::Accepted, Admission::Accepted]);
    assert_eq!(submit(&network, &own), [Admission::Busy, Admission::Accepted]);
    let items = own.map(|one| bundle(&network, &[one]));
    network.engine.submit(bundle(&network, &carriers)).unwrap();
    let [holders, others] = items.map(|item| network.engine.submit(item));
    assert!(holders.unwrap_err().to_string().contains("reserved") && others.is_ok());
}

#[test]
fn transaction_that_overdraws_keeps_none_of_its_payers_others_out() {
    let network = Network::new();
    submit(&network, &[network.sign(1, transfer(2, 2 * START.0))]);
    let good = Vec::from_iter((0..600).map(|_| network.sign(1, transfer(200, 1))));
    assert!(submit(&network, &good).iter().all(|admission| *admission == Admission::Accepted));
    network.pass_blocks(4);
    assert_eq!(network.balance(200), Some(600));
}

fn sponsored(network: &Network, holder: u8, actions: Vec<Action>) -> Vec<Action> {
    let (first, last) = (network.height().next(), network.height().plus(TAU));
    let body = carrier::Sponsored { holder: address(holder), first, last, salt: [0; 16], actions };
    vec![body.sign(network.genesis.chain(), &key(holder)).unwrap()]
}

#[test]
fn carrier_that_only_seems_dead_gets_nobody_a_free_place() {
    let (network, _) = with_asset();
    let (body, large_fee) = (sponsored(&network, 5, transfer_all(200)), Amount(10_000_000));
    let overdraft = network.sign_altered(4, transfer(5, u64::MAX), |own| own.fee.0 *= 3);
    let (seems_dead, rival) =
        (network.sign(4, body.clone()), network.sign_altered(6, body, |own| own.fee = large_fee));
    assert_eq!(
        submit(&network, &[seems_dead.clone(), rival.clone()]),
        [Admission::Accepted, Admission::Busy]
    );

    // An archive would bundle none of these together, so each takes the witness of others with the same keys.
    let witnessed =
        |sponsors: &[Transaction], transactions| rebundled(&bundle(&network, sponsors), transactions);
    let [both, one] = [vec![seems_dead.clone(), network.sign(6, transfer(6, 1))], vec![seems_dead.clone()]];
    let mut padded = vec![overdraft.clone(), seems_dead.clone(), rival];
    padded.extend(std::iter::repeat_n(overdraft.clone(), 100));
    assert!(
        network
            .engine
            .submit(witnessed(&both, padded))
            .unwrap_err()
            .to_string()
            .contains("do not cover half")
    );
    network.engine.submit(witnessed(&one, vec![overdraft, seems_dead])).unwrap();
    let holders = bundle(&network, &[network.sign(5, transfer(7, 1))]);
    assert!(network.engine.submit(holders).unwrap_err().to_string().contains("reserved"));
}
