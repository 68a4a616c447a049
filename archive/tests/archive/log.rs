//! A log's leaves, from the block to a wallet and to an archive that joins.

use std::ops::Range;
use std::sync::Arc;

use tamandua_archive::backup::verify_store;
use tamandua_archive::{Archive, Service};
use tamandua_client::modules::log::{Included, Log, LogError};
use tamandua_client::protocol::Remote;
use tamandua_client::{Client, ClientError};
use tamandua_ledger::Action;
use tamandua_ledger::modules::log::{self, Device, Step};
use tamandua_primitives::codec;
use tamandua_protocol::modules::log::{Ask, Consistency, Page, Query};
use tamandua_protocol::{Refusal, Reply, Request, Response};
use tamandua_store::MemoryStore;

use crate::joining::{follow, sync};
use crate::network::*;

pub(crate) const OWNER: u8 = 1;

fn on_log(step: Step) -> Vec<Action> {
    vec![log::Action { log: "keys".parse().unwrap(), step }.into()]
}

pub(crate) fn create(network: &Arc<Network>) {
    network.land(OWNER, on_log(Step::Create { writers: Vec::new() }));
}

fn leaves(numbers: Range<u64>) -> Vec<Vec<u8>> {
    numbers.map(|number| number.to_string().into_bytes()).collect()
}

pub(crate) fn append(numbers: Range<u64>) -> Vec<Action> {
    on_log(Step::Append { leaves: leaves(numbers) })
}

fn open(client: &mut Client) -> Log<'_> {
    let head = client.head().unwrap();
    Log::new(client, head, "keys".parse().unwrap())
}

/// The true reply, unless it is from a log's index: then `alter` has its say.
fn altered(network: &Network, request: Request, alter: impl Fn(Ask, Vec<u8>) -> Option<Vec<u8>>) -> Reply {
    match (network.ask(request.clone())?, request) {
        (Response::Bytes(bytes), Request::Module { prefix: log::PREFIX, query }) => {
            alter(decode::<Query>(&query).ask, bytes).map(Response::Bytes).ok_or(Refusal::NotFound)
        }
        (response, _) => Ok(response),
    }
}

fn decode<T: borsh::BorshDeserialize>(bytes: &[u8]) -> T {
    codec::decode(bytes, bytes.len()).unwrap()
}

fn lie(ask: Ask, bytes: Vec<u8>) -> Option<Vec<u8>> {
    Some(match ask {
        Ask::Inclusion { .. } => {
            let mut found: Vec<Included> = decode(&bytes);
            found[0].leaf.push(0);
            codec::encode(&found)
        }
        Ask::Consistency { .. } => codec::encode(&Consistency { root: Default::default(), ..decode(&bytes) }),
        _ => {
            let mut page: Page = decode(&bytes);
            page.leaves.swap(0, 1);
            codec::encode(&page)
        }
    })
}

#[test]
fn wallet_proves_leaves_and_earlier_trees_and_catches_an_archive_that_alters_them() {
    let (network, mut seen) = (Network::new(), Vec::new());
    let client = &mut network.client();
    assert!(matches!(open(client).checkpoint(), Err(LogError::NoSuchLog(_))));
    create(&network);
    for batch in [0..1, 1..4, 4..13] {
        seen.push(open(client).checkpoint().unwrap());
        // The second fails, and its leaves must not reach the index.
        let failing = [append(90..92), transfer(2, u64::MAX)].concat();
        deliver(client, &[network.sign(OWNER, append(batch)), network.sign(OWNER, failing)]);
    }
    let mut log = open(client);
    let tree = log.checkpoint().unwrap();
    let proved = log.prove(tree, &Vec::from_iter(0..13)).unwrap();
    assert_eq!(Vec::from_iter(proved.into_iter().map(|found| found.leaf)), leaves(0..13));
    assert_eq!(log.leaves(tree, 5), Ok(leaves(5..13)));
    assert!(seen.iter().all(|old| log.earlier(tree, old.size).unwrap().0 == *old));
    assert_eq!(log.prove(seen[2], &[3]).unwrap()[0].leaf, b"3");
    assert!(matches!(log.prove(seen[2], &[4]), Err(LogError::OutOfRange { asked: 4, size: 4, .. })));

    let liar = network.archive_that("liar", |network, request| altered(network, request, lie));
    type Read = fn(&mut Log<'_>) -> Result<(), LogError>;
    let reads: [Read; 3] = [
        |log| log.checkpoint().and_then(|tree| log.prove(tree, &[2])).map(drop),
        |log| log.checkpoint().and_then(|tree| log.earlier(tree, 5)).map(drop),
        |log| log.checkpoint().and_then(|tree| log.leaves(tree, 2)).map(drop),
    ];
    for read in reads {
        let alone = read(&mut open(&mut network.client_of(vec![liar.clone()])));
        assert!(matches!(alone, Err(LogError::Client(ClientError::Unproven(_)))), "{alone:?}");
        assert_eq!(read(&mut open(&mut network.client_of(vec![liar.clone(), network.honest()]))), Ok(()));
    }
}

#[test]
fn archive_that_trickles_true_leaves_gives_way_to_the_next() {
    let network = Network::new();
    create(&network);
    network.land(OWNER, append(0..9));
    let client = &mut network.client();
    let tree = open(client).checkpoint().unwrap();
    let (_, path) = open(client).earlier(tree, 1).unwrap();
    let page = Page { before: Default::default(), leaves: leaves(0..1), path };
    assert!(page.is_of(tree, 0));
    let trickling = network.archive_that("trickling", move |network, request| {
        altered(network, request, |ask, bytes| match ask {
            Ask::Inclusion { .. } => Some(codec::encode(&decode::<Vec<Included>>(&bytes)[..1].to_vec())),
            _ => Some(codec::encode(&page)),
        })
    });
    let [mut paging, mut proving] =
        [(); 2].map(|()| network.client_of(vec![trickling.clone(), network.honest()]));
    assert_eq!(open(&mut paging).leaves(tree, 0), Ok(leaves(0..9)));
    assert_eq!(open(&mut proving).prove(tree, &[1, 2, 3]).unwrap().len(), 3);
    assert!([paging, proving].iter().all(|client| client.liars()[0].to_string().contains("fewer leaves")));
}

#[test]
fn wallet_that_takes_its_replies_may_have_any_number_of_long_ones() {
    let network = Network::new();
    create(&network);
    network.land(OWNER, on_log(Step::Append { leaves: vec![vec![7; log::MAX_ENTRY_BYTES]; 15] }));
    let service =
        Service::start(network.archive.clone(), network.engine.clone(), ([127, 0, 0, 1], 0).into(), &key(99));
    let client =
        &mut network.client_of(vec![Arc::new(Remote::new(service.as_ref().unwrap().address().clone()))]);
    let mut log = open(client);
    let tree = log.checkpoint().unwrap();
    // Together they are more than a host's room.
    (0..40).for_each(|_| assert_eq!(log.leaves(tree, 0).unwrap().len(), 15));
}

#[test]
fn lookup_gives_each_devices_keys_through_rotations_and_late_bindings() {
    let network = Network::new();
    let client = &mut network.client();
    create(&network);
    let device = |user, name| Device::new(user, name).unwrap();
    let land =
        |action: Result<log::Action, LogError>| drop(network.land(OWNER, vec![action.unwrap().into()]));
    land(open(client).bind(b"k1", vec![device("dave", "phone"), device("erin", "shared")]));
    land(open(client).bind(b"own", vec![device("dave", "car")]));
    land(open(client).rotate(b"k1", b"k2"));
    land(open(client).bind(b"k2", vec![device("dave", "laptop")]));
    land(open(client).rotate(b"k2", b"k3"));
    land(open(client).rotate(b"k3", b"k4"));
    land(open(client).bind(b"k4", vec![device("dave", "watch")]));

    let mut log = open(client);
    let mut keys_of = |user| {
        let seats = log.seats(user).unwrap();
        let (tree, current) = log.current(&seats).unwrap();
        let keys = seats.iter().zip(current).map(|(seat, version)| {
            let all = [vec![version.clone()], log.history(tree, seat, &version, 10).unwrap()].concat();
            assert!(all.iter().all(|version| version.binding.device == seat.device));
            let keys: Vec<_> =
                all.iter().map(|version| str::from_utf8(&version.binding.key).unwrap()).collect();
            format!("{} {}: {}", seat.device.name(), version.number, keys.join(" "))
        });
        keys.collect::<Vec<_>>()
    };
    assert_eq!(keys_of("dave"), ["car 1: own", "laptop 3: k4 k3 k2", "phone 4: k4 k3 k2 k1", "watch 1: k4"]);
    assert_eq!((keys_of("erin"), keys_of("nobody")), (vec!["shared 4: k4 k3 k2 k1".to_owned()], vec![]));
    assert_eq!(log.rotate(b"k2", b"k5"), Err(LogError::KeyRetired));
    assert_eq!(log.rotate(b"k9", b"k5"), Err(LogError::KeyNotBound));
}

#[test]
fn archive_that_joins_fetches_the_leaves_page_by_page_past_a_liar() {
    let (network, store) = (Network::new(), MemoryStore::new());
    let size = log::MAX_LEAVES as u64 + 7;
    create(&network);
    network.land(OWNER, [append(0..7), append(7..size)].concat());
    network.pass_blocks(TAU);
    let liar = network.archive_that("liar", |network, request| {
        altered(network, request, |ask, bytes| {
            if ask == (Ask::Leaves { first: 0 }) { Some(bytes) } else { lie(ask, bytes) }
        })
    });
    let honest = network.archive_that("honest", |network, request| {
        altered(network, request, |ask, bytes| {
            assert_ne!(ask, Ask::Leaves { first: 0 }, "a page that was stored is not fetched again");
            Some(bytes)
        })
    });
    let join = |source| {
        Archive::joining(
            Arc::new(store.clone()),
            &network.genesis,
            tamandua_archive::Options::in_memory(0),
            vec![source],
        )
        .unwrap()
    };
    let joiner = join(liar);
    sync(&network, joiner.replica());
    let block = network.block();
    assert!(follow(&joiner, &block).unwrap().contains("no honest archive"));
    assert_eq!(follow(&join(honest), &block), None);

    let network = Network::on(network.genesis.clone(), [network.stores[0].clone(), store.clone()]);
    network.land(OWNER, append(size..size + 2));
    let client = &mut network.client();
    let mut log = open(client);
    let tree = log.checkpoint().unwrap();
    assert_eq!(log.prove(tree, &[3]).unwrap()[0].leaf, b"3");
    assert_eq!(log.leaves(tree, size - 9), Ok(leaves(size - 9..size + 2)));
    verify_store(Arc::new(store), &network.genesis).unwrap();
}
