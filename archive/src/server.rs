//! The libp2p server. It only moves bytes; a few workers answer, and past its bounds it says "busy" at once.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::{sync::Arc, thread, time::Duration};

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use libp2p::connection_limits::{self, ConnectionLimits};
use libp2p::identity::Keypair;
use libp2p::multiaddr::Protocol;
use libp2p::request_response::{self, Event, Message, ProtocolSupport};
use libp2p::swarm::{NetworkBehaviour, SwarmEvent};
use libp2p::{Multiaddr, PeerId, StreamProtocol, Swarm};
use tamandua_client::protocol::{self, Frames, PROTOCOL, Refusal, Reply, TooLarge};
use tamandua_primitives::codec;
use tokio::sync::oneshot;

use crate::ArchiveError;

const MAX_CONNECTIONS: u32 = 512;
const MAX_HANDSHAKES: u32 = 128;
const MAX_CONNECTIONS_PER_PEER: u32 = 2;
const MAX_STREAMS_PER_CONNECTION: usize = 4;
const MAX_QUEUED: usize = 128;
const MAX_QUEUED_PER_PEER: usize = 2;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);

type Answer = Arc<dyn Fn(&[u8]) -> Vec<u8> + Send + Sync>;

#[derive(NetworkBehaviour)]
struct Behaviour {
    limits: connection_limits::Behaviour,
    requests: request_response::Behaviour<Frames>,
}

/// Serves until it is dropped.
pub(crate) struct Server {
    address: Multiaddr,
    stop: Option<(oneshot::Sender<()>, thread::JoinHandle<()>)>,
}

pub(crate) fn multiaddr(address: SocketAddr) -> Multiaddr {
    Multiaddr::from(address.ip()).with(Protocol::Tcp(address.port()))
}

fn failed(error: impl std::fmt::Display) -> ArchiveError {
    ArchiveError::Server(error.to_string())
}

impl Server {
    pub(crate) fn start(listen: SocketAddr, identity: Keypair, answer: Answer) -> Result<Self, ArchiveError> {
        // libp2p sets SO_REUSEPORT, so by itself it would share a taken port in silence.
        let listen = tamandua_replica::node::listen("listen", listen)?.local_addr().map_err(failed)?;
        let address = multiaddr(listen).with(Protocol::P2p(identity.public().to_peer_id()));
        let workers = thread::available_parallelism().map_or(2, |cores| 2 * cores.get());
        let runtime =
            tokio::runtime::Builder::new_current_thread().max_blocking_threads(workers).enable_all().build();
        let runtime = runtime.map_err(failed)?;
        let swarm = {
            let _entered = runtime.enter();
            let mut swarm = protocol::swarm(identity, Behaviour::new(), false).map_err(failed)?;
            swarm.listen_on(multiaddr(listen)).map_err(|error| failed(format!("{error:?}")))?;
            swarm
        };
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new()
            .name("server".into())
            .spawn(move || runtime.block_on(serve(swarm, answer, stopped)));
        Ok(Self { address, stop: Some((stop, thread.map_err(failed)?)) })
    }

    pub(crate) fn address(&self) -> &Multiaddr {
        &self.address
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.stop.take() {
            drop(stop);
            thread.join().ok();
        }
    }
}

impl Behaviour {
    fn new() -> Self {
        let limits = ConnectionLimits::default()
            .with_max_established_incoming(Some(MAX_CONNECTIONS))
            .with_max_pending_incoming(Some(MAX_HANDSHAKES))
            .with_max_established_per_peer(Some(MAX_CONNECTIONS_PER_PEER));
        let config = request_response::Config::default()
            .with_request_timeout(REQUEST_TIMEOUT)
            .with_max_concurrent_streams(MAX_STREAMS_PER_CONNECTION);
        let protocols = [(StreamProtocol::new(PROTOCOL), ProtocolSupport::Inbound)];
        Self {
            limits: connection_limits::Behaviour::new(limits),
            requests: request_response::Behaviour::new(protocols, config),
        }
    }
}

fn refusal(refusal: Refusal) -> Vec<u8> {
    codec::encode(&Reply::Err(refusal))
}

async fn serve(mut swarm: Swarm<Behaviour>, answer: Answer, mut stopped: oneshot::Receiver<()>) {
    let (mut working, mut queued) = (FuturesUnordered::new(), HashMap::<PeerId, usize>::new());
    loop {
        let (channel, reply) = tokio::select! {
            _ = &mut stopped => return,
            Some((peer, channel, reply)) = working.next() => {
                queued.entry(peer).and_modify(|count| *count -= 1);
                queued.retain(|_, count| *count > 0);
                (channel, reply)
            }
            event = swarm.select_next_some() => {
                let SwarmEvent::Behaviour(BehaviourEvent::Requests(Event::Message { peer, message, .. })) = event else { continue };
                let Message::Request { request, channel, .. } = message else { continue };
                let is_busy = working.len() >= MAX_QUEUED || queued.get(&peer) >= Some(&MAX_QUEUED_PER_PEER);
                match request {
                    Err(TooLarge) => (channel, refusal(Refusal::TooLarge)),
                    Ok(_) if is_busy => (channel, refusal(Refusal::Busy)),
                    Ok(request) => {
                        *queued.entry(peer).or_default() += 1;
                        let reply = work(answer.clone(), request);
                        working.push(async move { (peer, channel, reply.await) });
                        continue;
                    }
                }
            }
        };
        // It fails only if the wallet has gone.
        swarm.behaviour_mut().requests.send_response(channel, reply).ok();
    }
}

async fn work(answer: Answer, request: Vec<u8>) -> Vec<u8> {
    let reply = tokio::task::spawn_blocking(move || answer(&request)).await;
    reply.unwrap_or_else(|_| refusal(Refusal::Failed("its worker ended".into())))
}
