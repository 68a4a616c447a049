//! The libp2p server, whose queue also takes what comes over HTTP. It only moves bytes; a few workers answer, and past
//! its bounds it says "busy" at once. A free worker takes the request of the host that has had least of their time.

mod door;
mod shares;

use std::net::SocketAddr;
use std::time::{Duration, Instant};
use std::{sync::Arc, thread};

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use libp2p::connection_limits::{self, ConnectionLimits};
use libp2p::identity::Keypair;
use libp2p::multiaddr::Protocol;
use libp2p::request_response::{self, Event, InboundRequestId, Message, ProtocolSupport, ResponseChannel};
use libp2p::swarm::{NetworkBehaviour, SwarmEvent};
use libp2p::{Multiaddr, StreamProtocol, Swarm};
use tamandua_client::protocol::{Frames, TooLarge, swarm};
use tamandua_http::Usage;
use tamandua_primitives::codec;
use tamandua_protocol::{PROTOCOL, Refusal, Reply};
use tokio::sync::{mpsc, oneshot};

pub(crate) use self::door::Door;
use self::door::{Parcel, Posted};
use self::shares::{Asker, MAX_QUEUED, Shares};
use crate::ArchiveError;

const MAX_CONNECTIONS: u32 = 512;
const MAX_HANDSHAKES: u32 = 128;
const MAX_CONNECTIONS_PER_PEER: u32 = 2;
const MAX_STREAMS_PER_CONNECTION: usize = 4;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);

type Answer = Arc<dyn Fn(&[u8]) -> Answered + Send + Sync>;

/// A worker's encoded reply. One that comes later keeps its place in the queue, but frees the worker.
pub(crate) enum Answered {
    Now(Vec<u8>),
    Later(oneshot::Receiver<Vec<u8>>),
}

/// Names a request until its reply has left.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ticket {
    Stream(InboundRequestId),
    Posted(u64),
}

/// Where a reply goes.
enum Channel {
    Stream(ResponseChannel<Vec<u8>>),
    Posted(oneshot::Sender<Parcel>),
}

#[derive(NetworkBehaviour)]
struct Behaviour {
    limits: connection_limits::Behaviour,
    shares: Shares<Ticket>,
    requests: request_response::Behaviour<Frames>,
}

/// Serves until it is dropped.
pub(crate) struct Server {
    address: Multiaddr,
    door: Door,
    stop: Option<(oneshot::Sender<()>, thread::JoinHandle<()>)>,
}

pub(crate) fn multiaddr(address: SocketAddr) -> Multiaddr {
    Multiaddr::from(address.ip()).with(Protocol::Tcp(address.port()))
}

/// How many requests are worked on at once.
pub(crate) fn workers() -> usize {
    thread::available_parallelism().map_or(2, |cores| 2 * cores.get())
}

fn failed(error: impl std::fmt::Display) -> ArchiveError {
    ArchiveError::Server(error.to_string())
}

impl Server {
    pub(crate) fn start(listen: SocketAddr, identity: Keypair, answer: Answer) -> Result<Self, ArchiveError> {
        // libp2p sets SO_REUSEPORT, so by itself it would share a taken port in silence.
        let listen = tamandua_node::listen("listen", listen)?.local_addr().map_err(failed)?;
        let address = multiaddr(listen).with(Protocol::P2p(identity.public().to_peer_id()));
        let runtime = tokio::runtime::Builder::new_current_thread()
            .max_blocking_threads(workers())
            .enable_all()
            .build();
        let runtime = runtime.map_err(failed)?;
        let swarm = {
            let _entered = runtime.enter();
            let mut swarm = swarm(identity, Behaviour::new()).map_err(failed)?;
            swarm.listen_on(multiaddr(listen)).map_err(|error| failed(format!("{error:?}")))?;
            swarm
        };
        let ((stop, stopped), (door, posted)) = (oneshot::channel(), mpsc::channel(MAX_QUEUED));
        let thread = thread::Builder::new()
            .name("server".into())
            .spawn(move || runtime.block_on(serve(swarm, posted, answer, stopped)));
        Ok(Self { address, door: Door(door), stop: Some((stop, thread.map_err(failed)?)) })
    }

    pub(crate) fn door(&self) -> Door {
        self.door.clone()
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
            shares: Shares::new(),
            requests: request_response::Behaviour::new(protocols, config),
        }
    }
}

fn refusal(refusal: Refusal) -> Vec<u8> {
    codec::encode(&Reply::Err(refusal))
}

type Job = (Asker<Ticket>, Channel, Vec<u8>);

async fn serve(
    mut swarm: Swarm<Behaviour>,
    mut posted: mpsc::Receiver<Posted>,
    answer: Answer,
    mut stopped: oneshot::Receiver<()>,
) {
    let (mut leaving, mut posts) = (FuturesUnordered::new(), 0);
    let (mut working, mut promised) = (FuturesUnordered::new(), FuturesUnordered::new());
    let (mut queued, usage, workers) = (Vec::<Job>::new(), Usage::default(), workers());
    loop {
        while working.len() < workers
            && let Some(place) = usage.lightest(queued.iter().map(|(asker, ..)| asker.host))
        {
            let (asker, channel, request) = queued.remove(place);
            let answered = work(answer.clone(), request);
            working.push(async move { (asker, channel, answered.await) });
        }
        tokio::select! {
            _ = &mut stopped => return,
            Some((asker, channel, (answered, took))) = working.next() => {
                usage.charge(asker.host, took);
                promised.push(async move { (asker, channel, answered.reply().await) });
            }
            Some(job) = promised.next() => leaving.extend(finish(&mut swarm, job)),
            Some(ticket) = leaving.next() => swarm.behaviour_mut().shares.sent(ticket),
            Some((caller, request, channel)) = posted.recv() => {
                posts += 1;
                let asker = swarm.behaviour_mut().shares.queue_posted(caller, Ticket::Posted(posts));
                queued.extend(asker.map(|asker| (asker, Channel::Posted(channel), request)));
            }
            event = swarm.select_next_some() => queued.extend(handle(&mut swarm, event)),
        }
    }
}

/// Deals with an event, and gives the request to work on if it brought one that may be queued.
fn handle(swarm: &mut Swarm<Behaviour>, event: SwarmEvent<BehaviourEvent>) -> Option<Job> {
    let SwarmEvent::Behaviour(BehaviourEvent::Requests(event)) = event else { return None };
    let shares = &mut swarm.behaviour_mut().shares;
    match event {
        Event::Message {
            peer,
            connection_id,
            message: Message::Request { request_id, request, channel },
        } => match request
            .map(|request| (shares.queue(peer, connection_id, Ticket::Stream(request_id)), request))
        {
            Ok((Some(asker), request)) => return Some((asker, Channel::Stream(channel), request)),
            Ok((None, _)) => respond(swarm, channel, refusal(Refusal::Busy)),
            Err(TooLarge) => respond(swarm, channel, refusal(Refusal::TooLarge)),
        },
        Event::ResponseSent { request_id, .. } | Event::InboundFailure { request_id, .. } => {
            shares.sent(Ticket::Stream(request_id))
        }
        _ => {}
    }
    None
}

/// Hands a reply over. For one that goes by HTTP, it gives what ends once that has left.
fn finish(
    swarm: &mut Swarm<Behaviour>,
    (asker, channel, reply): Job,
) -> Option<impl Future<Output = Ticket> + use<>> {
    // A stream that has ended tells of it no more, so its reply must hold no room.
    let has_ended = matches!(&channel, Channel::Stream(channel) if !channel.is_open());
    let has_room = swarm.behaviour_mut().shares.answered(asker, if has_ended { 0 } else { reply.len() });
    let reply = if has_room { reply } else { refusal(Refusal::Busy) };
    match channel {
        Channel::Stream(channel) => {
            respond(swarm, channel, reply);
            None
        }
        Channel::Posted(channel) => {
            let (unsent, left) = oneshot::channel();
            channel.send(Parcel { reply, _unsent: unsent }).ok();
            Some(left.map(move |_| asker.request))
        }
    }
}

fn respond(swarm: &mut Swarm<Behaviour>, channel: ResponseChannel<Vec<u8>>, reply: Vec<u8>) {
    // It fails only if the wallet has gone.
    swarm.behaviour_mut().requests.send_response(channel, reply).ok();
}

/// Gives the worker's time too.
async fn work(answer: Answer, request: Vec<u8>) -> (Answered, Duration) {
    let start = Instant::now();
    let answered = tokio::task::spawn_blocking(move || answer(&request)).await;
    (answered.unwrap_or_else(|_| Answered::Now(worker_ended())), start.elapsed())
}

impl Answered {
    async fn reply(self) -> Vec<u8> {
        match self {
            Self::Now(reply) => reply,
            Self::Later(reply) => reply.await.unwrap_or_else(|_| worker_ended()),
        }
    }
}

fn worker_ended() -> Vec<u8> {
    refusal(Refusal::Failed("its worker ended".into()))
}
