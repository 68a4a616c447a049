//! The archive behind libp2p, on loopback.

use std::net::SocketAddr;
use std::sync::{Arc, mpsc};

use parking_lot::RwLock;
use tamandua_archive::{ArchiveError, Service};
use tamandua_client::ClientError;
use tamandua_client::Multiaddr;
use tamandua_client::light::LightBlock;
use tamandua_client::protocol::{Remote, Transport};
use tamandua_ledger::Height;
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::{MAX_REQUEST_BYTES, Refusal, Reply, Request};
use tamandua_replica::engine::{Engine, EngineError, Sequencer};

use crate::network::*;

fn serve(network: &Network, listen: SocketAddr) -> Result<Service, ArchiveError> {
    Service::start(network.archive.clone(), network.engine.clone(), listen, &key(250))
}

fn any_port() -> SocketAddr {
    ([127, 0, 0, 1], 0).into()
}

fn remote(address: &Multiaddr) -> Arc<dyn Transport> {
    Arc::new(Remote::new(address.clone()))
}

#[test]
fn archive_is_reached_by_its_hosts_name() {
    let network = Network::new();
    let service = serve(&network, any_port()).unwrap();
    for kind in ["dns", "dns4"] {
        let named = service.address().to_string().replace("ip4/127.0.0.1", &format!("{kind}/localhost"));
        let head = network.client_of(vec![remote(&named.parse().unwrap())]).head().unwrap();
        assert_eq!(head.header().height(), network.height().0);
    }
}

#[test]
fn wallet_passes_over_a_stopped_archive_and_pays_through_the_next() {
    let network = Network::new();
    let stopped = serve(&network, any_port()).unwrap().address().clone();
    let error = network.client_of(vec![remote(&stopped)]).head().unwrap_err();
    assert!(matches!(error, ClientError::Unreachable(_)) && error.to_string().contains("refused"), "{error}");

    let service = serve(&network, any_port()).unwrap();
    let mut without_peer_id = service.address().clone();
    without_peer_id.pop();
    let mut client = network.client_of(vec![remote(&stopped), remote(&without_peer_id)]);
    let payment = network.sign(1, transfer(200, 5));
    client.submit(std::slice::from_ref(&payment)).unwrap();
    tamandua_testing::wait_for("the bundle", || (network.engine.pending() > 0).then_some(()));
    assert_eq!(deliver(&mut client, &[payment])[0].name(), "committed");
}

#[test]
fn bad_requests_get_a_reason_and_the_connection_goes_on() {
    let network = Network::new();
    let service = serve(&network, any_port()).unwrap();
    let (archive, chain) = (remote(service.address()), network.genesis.chain().hash);
    let reply = |request: &[u8]| {
        archive.call(request).map(|reply| codec::decode::<Reply>(&reply, reply.len()).unwrap())
    };
    let value_at =
        |height| Request::Value { head: Height(height), height: Height(height), key: Default::default() };

    assert!(matches!(reply(b"garbage"), Ok(Err(Refusal::BadRequest(_)))));
    assert_eq!(reply(&codec::encode(&(Hash::default(), Request::Head))), Ok(Err(Refusal::WrongChain(chain))));
    let range = Refusal::NoSuchHeight { earliest: Height(0), latest: Height(1) };
    assert_eq!(reply(&codec::encode(&(chain, value_at(u64::MAX)))), Ok(Err(range)));
    // The archive stops reading, so the sender may see its stream closed before the refusal.
    assert!(matches!(reply(&vec![0; MAX_REQUEST_BYTES + 1]), Ok(Err(Refusal::TooLarge)) | Err(_)));
    assert!(matches!(reply(&codec::encode(&(chain, value_at(1)))), Ok(Ok(_))));
}

/// An engine whose headers wait while the test holds its gate.
struct Gated(Arc<Sequencer>, RwLock<()>);

impl Engine for Gated {
    fn submit(&self, item: Vec<u8>) -> Result<(), EngineError> {
        self.0.submit(item)
    }

    fn light_block(&self, height: Option<u64>) -> Result<LightBlock, EngineError> {
        drop(self.1.read());
        self.0.light_block(height)
    }
}

#[test]
fn host_past_its_share_of_the_queue_hears_busy_while_blocks_go_on() {
    const SHARE: usize = 32;
    let network = Network::new();
    let engine = Arc::new(Gated(network.engine.clone(), RwLock::new(())));
    let service = Service::start(network.archive.clone(), engine.clone(), any_port(), &key(250)).unwrap();
    let (request, (sender, replies)) =
        (codec::encode(&(network.genesis.chain().hash, Request::Head)), mpsc::channel());
    std::thread::scope(|scope| {
        let gate = engine.1.write();
        for _ in 0..=SHARE {
            scope.spawn(|| {
                let reply = remote(service.address()).call(&request);
                sender.send(reply.map(|reply| codec::decode::<Reply>(&reply, reply.len()).unwrap())).unwrap();
            });
        }
        assert_eq!(replies.recv().unwrap(), Ok(Err(Refusal::Busy)));
        assert_eq!(network.block().height, 2);
        drop(gate);
        assert!(replies.iter().take(SHARE).all(|reply| matches!(reply, Ok(Ok(_)))));
    });
}

#[test]
fn port_is_never_shared() {
    let network = Network::new();
    let first = serve(&network, any_port()).unwrap();
    let port: u16 = first.address().to_string().split('/').nth(4).unwrap().parse().unwrap();
    let listen = SocketAddr::from(([127, 0, 0, 1], port));
    assert!(serve(&network, listen).err().unwrap().to_string().contains("cannot listen"));
}
