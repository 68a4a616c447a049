//! Crediting each incoming payment once, whatever archives leave out.

use std::sync::Arc;

use tamandua_client::protocol::Transport;
use tamandua_client::{Cursor, Feed, Moment, Order, Page, Payer, Wallet};
use tamandua_ledger::modules::asset::{self, AssetId, Terms};
use tamandua_ledger::*;
use tamandua_protocol::{Refusal, Request, Response};

use crate::floods::upgrade;
use crate::network::*;
use crate::wallets::*;

const SHOP: u8 = 1;

/// A network under protocol 2, on which account 2 has issued itself 1,000 units of an asset.
pub(crate) fn with_asset() -> (Arc<Network>, Currency) {
    let (network, salt, terms) = (Network::new(), [0; 16], Terms::new("EUR", 2, false).unwrap());
    upgrade(&network);
    let asset = AssetId::new(&address(2), &salt, &terms);
    let mint = asset::Action::Mint { asset, to: address(2), units: 1000, memo: Memo::default() };
    network.land(2, vec![asset::Action::Create { salt, terms }.into(), mint.into()]);
    (network, asset.into())
}

fn pay(to: u8, tag: u64, currency: Currency, units: u64) -> Action {
    Order::new(Payee { address: address(to), tag: Some(tag) }, currency, units).action()
}

fn page(wallet: &mut Wallet, cursor: Cursor) -> Page {
    let head = wallet.head().unwrap();
    wallet.payments(&head, &mut Feed::new(address(SHOP), cursor)).unwrap()
}

fn tags(page: &Page) -> Vec<u64> {
    page.payments.iter().map(|payment| payment.memo.tag.unwrap()).collect()
}

/// An archive that never mentions the receipts of `hidden`, unless it must prove an absence.
fn hiding(network: &Arc<Network>, hidden: Vec<TxId>) -> Arc<dyn Transport> {
    network.archive_that("hiding", move |network, mut request| {
        if let Request::Receipts { ids, .. } = &mut request {
            ids.retain(|id| !hidden.contains(id));
        }
        match network.ask(request) {
            Ok(Response::Activity(page)) => {
                Ok(Response::Activity(page.into_iter().filter(|(_, id)| !hidden.contains(id)).collect()))
            }
            other => other,
        }
    })
}

#[test]
fn feed_resumes_after_any_payment_also_between_equal_ones() {
    let ((network, euro), dir) = (with_asset(), tempfile::tempdir().unwrap());
    network.land(2, vec![pay(SHOP, 7, Currency::Tam, 5), pay(3, 0, euro, 1), pay(SHOP, 7, Currency::Tam, 5)]);
    network.land(SHOP, vec![pay(SHOP, 8, Currency::Tam, 9), pay(3, 8, Currency::Tam, 9)]);
    network.land(2, vec![pay(SHOP, 9, euro, 250)]);
    let mut wallet = wallet_on(dir.path(), network.client());
    let whole = page(&mut wallet, Cursor::default());
    assert_eq!((tags(&whole), whole.is_complete, whole.payments[2].currency), (vec![7, 7, 9], true, euro));
    for (place, payment) in whole.payments.iter().enumerate() {
        let resumed = page(&mut wallet, payment.cursor.to_string().parse().unwrap());
        assert_eq!((&resumed.payments[..], resumed.cursor), (&whole.payments[place + 1..], whole.cursor));
    }
    let (head, mut only) =
        (wallet.head().unwrap(), Feed::new(address(SHOP), Cursor::default()).only(vec![euro]));
    assert_eq!(tags(&wallet.payments(&head, &mut only).unwrap()), [9]);

    let (since, until) = (Moment::After(Height(0)), Moment::TimeMs(whole.payments[0].time_ms + 1));
    let statement =
        wallet.client().statement_between(&head, &address(SHOP), Currency::Tam, since, until).unwrap();
    let places = Vec::from_iter(statement.entries.iter().map(|entry| entry.place));
    assert_eq!((places, statement.closing), (vec![0, 2], (whole.payments[0].height, Amount(START.0 + 10))));
}

#[test]
fn hidden_payment_in_any_currency_is_fetched_elsewhere_or_the_feed_stands_still() {
    let ((network, euro), dir) = (with_asset(), tempfile::tempdir().unwrap());
    let ids = [Currency::Tam, euro, Currency::Tam]
        .map(|currency| network.land(2, vec![pay(SHOP, 1, currency, 5)]).receipt.id);
    for hidden in &ids[..2] {
        let hiding = hiding(&network, vec![*hidden]);
        let stuck =
            page(&mut wallet_on(dir.path(), network.client_of(vec![hiding.clone()])), Cursor::default());
        assert_eq!((stuck.is_complete, stuck.payments.len(), stuck.cursor), (false, 0, Cursor::default()));
        let whole = page(
            &mut wallet_on(dir.path(), network.client_of(vec![hiding, network.honest()])),
            Cursor::default(),
        );
        assert_eq!(
            (whole.is_complete, Vec::from_iter(whole.payments.iter().map(|one| one.id))),
            (true, ids.into())
        );
    }
}

#[test]
fn archive_that_hides_a_payment_and_then_refuses_cannot_keep_its_turn() {
    let (network, dir) = (Network::new(), tempfile::tempdir().unwrap());
    network.land(2, transfer(SHOP, 5));
    let sly = network.archive_that("sly", |network, request| match request {
        Request::Activity { .. } => Ok(Response::Activity(Vec::new())),
        Request::Listing { height, .. } if height > Height(0) => Err(Refusal::NotFound),
        other => network.ask(other),
    });
    let mut wallet = wallet_on(dir.path(), network.client_of(vec![sly, network.honest()]));
    assert_eq!(page(&mut wallet, Cursor::default()).payments.len(), 1);
}

#[test]
fn payment_cannot_be_hidden_behind_an_equal_send_of_this_wallet() {
    let ((network, euro), [own, other]) = (with_asset(), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    let deposit = network.land(2, vec![pay(SHOP, 1, euro, 5)]).receipt.id;
    let mut wallet = wallet_on(own.path(), network.client());
    let payout = wallet.sign_as(Payer::new(&key(SHOP), Some(&key(4))), vec![pay(3, 0, euro, 5)]).unwrap();
    let never_sent = wallet.sign(&key(SHOP), transfer(3, 1)).unwrap();
    [&payout, &never_sent].into_iter().for_each(|one| wallet.record(one).unwrap());
    wallet.deliver(&payout).unwrap();
    assert_eq!(tags(&page(&mut wallet, Cursor::default())), [1]);

    let through_hiding = |dir| {
        let archive = hiding(&network, vec![deposit, payout.followed_id()]);
        page(&mut wallet_on(dir, network.client_of(vec![archive])), Cursor::default())
    };
    assert!(!through_hiding(own.path()).is_complete);
    // What docs/concepts/trust.md says can still be hidden.
    assert_eq!(
        (through_hiding(other.path()).is_complete, tags(&through_hiding(other.path()))),
        (true, vec![])
    );
}

#[test]
fn feed_never_starts_later_than_its_cursor_on_an_archives_word() {
    let (network, dir) = (Network::new(), tempfile::tempdir().unwrap());
    network.land(2, transfer(SHOP, 5));
    let pruned = network.archive_that("pruned", |network, request| match request {
        Request::Listing { height: Height(0), .. } => {
            Err(Refusal::NoSuchHeight { earliest: Height(2), latest: network.height() })
        }
        other => network.ask(other),
    });
    let mut wallet = wallet_on(dir.path(), network.client_of(vec![pruned]));
    let head = wallet.head().unwrap();
    let error = wallet.payments(&head, &mut Feed::new(address(SHOP), Cursor::default())).unwrap_err();
    assert!(error.to_string().contains("it holds heights 2 to"), "{error}");
}

#[test]
fn long_feed_comes_in_pages_of_whole_blocks() {
    let (network, dir) = (Network::new(), tempfile::tempdir().unwrap());
    for _ in 0..3 {
        let payments =
            Vec::from_iter((0..4100).map(|number| network.sign(2 + (number % 50) as u8, transfer(SHOP, 1))));
        deliver(&mut network.client(), &payments);
    }
    let mut wallet = wallet_on(dir.path(), network.client());
    let first = page(&mut wallet, Cursor::default());
    let second = page(&mut wallet, first.cursor);
    assert_eq!(
        (first.has_more, second.has_more, first.payments.len() + second.payments.len()),
        (true, false, 12_300)
    );
}
