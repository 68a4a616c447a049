//! Sending while following, a round at a time.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tamandua_client::protocol::Transport;
use tamandua_client::{Admission, Client, ClientError, Clock, Delivery};
use tamandua_ledger::TxId;
use tamandua_protocol::{Refusal, Request, Response};

use crate::network::*;

/// A delivery, and what it has told.
struct Sender {
    network: Arc<Network>,
    client: Client,
    delivery: Delivery,
    settled: BTreeMap<TxId, &'static str>,
}

impl Sender {
    fn new(network: &Arc<Network>, archives: Vec<Arc<dyn Transport>>) -> Self {
        let client = network.client_of(archives);
        Self { network: network.clone(), client, delivery: Delivery::new(), settled: BTreeMap::new() }
    }

    fn pay(&mut self, payer: u8) -> TxId {
        let transaction = self.network.sign(payer, transfer(2, 5));
        self.delivery.add(transaction.clone());
        transaction.id()
    }

    fn round(&mut self) -> Result<(), ClientError> {
        let pause = self.client.advance(&mut self.delivery, |transaction, status| {
            assert_eq!(self.settled.insert(transaction.id(), status.name()), None, "it was told twice");
        })?;
        self.network.sleep(pause);
        Ok(())
    }

    fn finish(&mut self) {
        while !self.delivery.is_done() {
            self.round().unwrap();
        }
    }
}

/// An honest archive, and the ids that it was offered.
fn noting(network: &Arc<Network>) -> (Arc<dyn Transport>, Arc<Mutex<Vec<TxId>>>) {
    let offered = Arc::new(Mutex::new(Vec::new()));
    let noted = offered.clone();
    let archive = network.archive_that("noting", move |network, request| {
        if let Request::Submit { transactions } = &request {
            noted.lock().extend(transactions.iter().map(|transaction| transaction.id()));
        }
        network.ask(request)
    });
    (archive, offered)
}

#[test]
fn payments_settle_while_later_ones_are_added_and_each_leaves_once() {
    let network = Network::new();
    let (archive, offered) = noting(&network);
    let (mut sender, mut ids) = (Sender::new(&network, vec![archive]), Vec::new());
    for round in 0..120 {
        ids.push(sender.pay(3 + round % 40));
        let again = sender.delivery.pending().next().unwrap().clone();
        sender.delivery.add(again);
        sender.round().unwrap();
    }
    assert!(sender.settled.len() > 60 && !sender.delivery.is_done());
    sender.finish();
    assert_eq!(sender.settled, ids.iter().map(|id| (*id, "committed")).collect());
    assert_eq!(*offered.lock(), ids);
}

#[test]
fn payment_that_an_archive_holds_back_goes_elsewhere_while_others_keep_landing() {
    let network = Network::new();
    let censor = network.archive_that("censor", |network, request| match request {
        Request::Submit { mut transactions } => {
            let answers = vec![Admission::Accepted; transactions.len()];
            transactions.retain(|transaction| transaction.body().signer != address(1));
            network.ask(Request::Submit { transactions }).map(|_| Response::Submitted(answers))
        }
        other => network.ask(other),
    });
    let mut sender = Sender::new(&network, vec![censor, network.honest()]);
    let held = sender.pay(1);
    while !sender.settled.contains_key(&held) {
        sender.pay(3);
        sender.round().unwrap();
    }
    assert_eq!(sender.settled[&held], "committed");
}

#[test]
fn idle_time_counts_against_no_archive() {
    let network = Network::new();
    let (second, offered) = noting(&network);
    let mut sender = Sender::new(&network, vec![network.honest(), second]);
    for _ in 0..2 {
        let id = sender.pay(1);
        sender.finish();
        assert_eq!(sender.settled[&id], "committed");
        network.pass_blocks(40);
    }
    assert_eq!(*offered.lock(), []);
}

#[test]
fn delivery_that_gave_up_goes_on_with_another_client() {
    let network = Network::new();
    let mut sender = Sender::new(&network, Vec::new());
    let id = sender.pay(1);
    let error = std::iter::repeat_with(|| sender.round()).find_map(Result::err).unwrap();
    assert!(error.is_of_archives() && sender.delivery.pending().len() == 1, "{error}");
    sender.client = network.client();
    sender.finish();
    assert_eq!(sender.settled[&id], "expired");
}

#[test]
fn transaction_whose_blocks_are_pruned_holds_up_no_other() {
    let network = Network::new();
    let old = network.sign(1, transfer(2, 5));
    network.pass_blocks(2 * TAU);
    let (lost, earliest) = (old.id(), network.height());
    let pruned = network.archive_that("pruned", move |network, request| match request {
        Request::Fate { id, .. } if id == lost => {
            Err(Refusal::NoSuchHeight { earliest, latest: network.height() })
        }
        other => network.ask(other),
    });
    let mut sender = Sender::new(&network, vec![pruned]);
    sender.delivery.add(old);
    for _ in 0..4 {
        let (funded, unfunded) = (sender.pay(1), sender.pay(200));
        while !sender.settled.contains_key(&unfunded) {
            let round = sender.round();
            assert!(round.is_ok() || sender.delivery.pending().len() == 1, "{round:?}");
        }
        assert_eq!([funded, unfunded].map(|id| sender.settled[&id]), ["committed", "expired"]);
    }
    assert!(matches!(sender.round(), Err(ClientError::Refused(_))), "with nothing else left, it gives up");
    assert!(sender.delivery.remove(lost).is_some() && sender.delivery.is_done());
}

#[test]
fn time_that_the_caller_stays_away_counts_against_no_archive() {
    let network = Network::new();
    let (second, offered) = noting(&network);
    let mut sender = Sender::new(&network, vec![network.honest(), second]);
    let id = sender.pay(1);
    sender.round().unwrap();
    network.pass_blocks(40);
    sender.round().unwrap();
    assert_eq!((sender.settled[&id], offered.lock().len()), ("committed", 0));
}
