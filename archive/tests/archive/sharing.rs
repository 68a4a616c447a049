//! Readers who share a proof.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};
use std::thread;

use parking_lot::Mutex;
use tamandua_archive::Service;
use tamandua_client::protocol::{Remote, Transport};
use tamandua_ledger::Height;
use tamandua_ledger::modules::bank;
use tamandua_primitives::codec;
use tamandua_protocol::{Refusal, Reply, Request, Response};

use crate::network::*;

fn together(network: &Network, requests: &[Request]) -> Vec<Reply> {
    let requests = Vec::from_iter(
        requests.iter().map(|request| codec::encode(&(network.genesis.chain().hash, request))),
    );
    let replies = network
        .archive
        .answer_together(&*network.engine, &Vec::from_iter(requests.iter().map(Vec::as_slice)));
    replies.iter().map(|reply| codec::decode(reply, reply.len()).unwrap()).collect()
}

fn shared(head: Height, height: Height, number: u8) -> Request {
    Request::SharedValue { head, height, key: bank::account_key(&address(number)) }
}

#[test]
fn each_reader_verifies_its_own_answer_whatever_the_others_asked() {
    let network = Network::new();
    network.churn(0);
    let head = network.client().head().unwrap();
    // Over one group of them, at two heights, with a key twice and keys that are absent.
    let asked = Vec::from_iter(
        (20..50).chain([30, 30, 100, 100, 101, 7]).zip([Height(0), head.height()].into_iter().cycle()),
    );
    let mut requests =
        Vec::from_iter(asked.iter().map(|&(number, height)| shared(head.height(), height, number)));
    requests.extend([
        shared(head.height(), Height(99), 1),
        Request::Value { head: head.height(), height: Height(0), key: Default::default() },
    ]);
    let mut replies = together(&network, &requests);
    assert!(matches!(replies.pop(), Some(Ok(Response::Read(..)))), "a private read is in no group");
    assert!(matches!(replies.pop(), Some(Err(Refusal::BadRequest(_)))));
    for ((number, height), reply) in asked.into_iter().zip(replies) {
        assert!(matches!(reply, Ok(Response::SharedRead(..))));
        let mut client = network.client_of(vec![network.archive_that("replayed", move |_, _| reply.clone())]);
        let truth = network.client().balance(&head, height, &address(number)).unwrap().value;
        assert_eq!(client.get_balance(&head, height, &address(number)).unwrap(), truth);
    }
}

#[test]
fn shared_answer_to_another_reader_or_for_another_height_is_a_lie() {
    let network = Network::new();
    network.churn(0);
    let head = network.client().head().unwrap();
    let now = head.height();
    for reply in together(&network, &[shared(now, Height(0), 30), shared(now, now, 1), shared(now, now, 2)]) {
        let mut client = network
            .client_of(vec![network.archive_that("liar", move |_, _| reply.clone()), network.honest()]);
        assert_eq!(client.get_balance(&head, now, &address(30)).unwrap(), None);
        assert_eq!(client.liars().len(), 1);
    }
}

#[test]
fn wallet_asks_for_a_single_proof_if_it_opts_out_or_the_archive_knows_no_other() {
    let (network, asked) = (Network::new(), Arc::new(Mutex::new(Vec::new())));
    let log = asked.clone();
    let release_1 = network.archive_that("old", move |network, request| {
        let is_shared = matches!(request, Request::SharedValue { .. });
        log.lock().push(is_shared);
        if is_shared {
            Err(Refusal::BadRequest("Unexpected variant tag: 16".into()))
        } else {
            network.ask(request)
        }
    });
    let head = network.client().head().unwrap();
    for (is_private, expected) in [(false, &[true, false, false][..]), (true, &[false, false])] {
        let mut client = network.client_of(vec![release_1.clone()]).with_private_reads(is_private);
        for number in [1, 2] {
            assert_eq!(client.get_balance(&head, head.height(), &address(number)).unwrap(), Some(START));
        }
        assert_eq!(std::mem::take(&mut *asked.lock()), expected);
    }
}

/// Counts the replies that are shared.
struct Counting(Remote, Arc<AtomicUsize>);

impl Transport for Counting {
    fn name(&self) -> String {
        self.0.name()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        let reply = self.0.call(request)?;
        let is_shared =
            matches!(codec::decode::<Reply>(&reply, reply.len()), Ok(Ok(Response::SharedRead(..))));
        self.1.fetch_add(is_shared.into(), Ordering::Relaxed);
        Ok(reply)
    }
}

#[test]
fn server_gives_a_lone_reader_a_single_proof_and_a_crowd_a_shared_one() {
    const READERS: u8 = 20;
    let (network, count) = (Network::new(), Arc::new(AtomicUsize::new(0)));
    let head = network.client().head().unwrap();
    // A slot that was once proved alone stays alone, so each try has a new archive.
    let is_shared = |readers: u8| {
        let archive = Arc::new(open_archive(Arc::new(network.stores[1].clone()), &network.genesis).unwrap());
        let service =
            Service::start(archive, network.engine.clone(), ([127, 0, 0, 1], 0).into(), &key(250)).unwrap();
        let start = Barrier::new(readers.into());
        let read = |reader: u8| {
            let mut client = network
                .client_of(vec![Arc::new(Counting(Remote::new(service.address().clone()), count.clone()))]);
            client.head().unwrap();
            start.wait();
            for number in (reader..FUNDED).step_by(READERS.into()) {
                assert_eq!(client.get_balance(&head, head.height(), &address(number)).unwrap(), Some(START));
            }
        };
        thread::scope(|scope| (0..readers).for_each(|reader| drop(scope.spawn(move || read(reader)))));
        count.load(Ordering::Relaxed) > 0
    };
    assert!(!is_shared(1));
    assert!((0..200).any(|_| is_shared(READERS)));
}
