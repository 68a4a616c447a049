//! An archive across the network, called without async.

use std::error::Error;
use std::sync::{Mutex, PoisonError};
use std::{net::IpAddr, thread, time::Duration};

use futures_util::StreamExt;
use libp2p::identity::Keypair;
use libp2p::multiaddr::Protocol;
use libp2p::request_response::{self, Behaviour, Event, Message, OutboundFailure, ProtocolSupport};
use libp2p::swarm::{DialError, SwarmEvent};
use libp2p::{Multiaddr, PeerId, StreamProtocol, Swarm};
use tokio::runtime::{self, Runtime};
use tokio::{net::lookup_host, time::timeout};

use super::{Frames, PROTOCOL, Transport, swarm};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const RESOLVE_TIMEOUT: Duration = Duration::from_secs(4);
/// How many of a name's addresses are tried.
const MAX_DIALS: usize = 4;

/// One archive at a multiaddress. The address needs no peer id, since nothing rests on who answers. It
/// connects at the first call, under an identity that is used nowhere else.
pub struct Remote {
    address: Multiaddr,
    link: Mutex<Option<Link>>,
}

impl Remote {
    /// The archive at `address`.
    pub fn new(address: Multiaddr) -> Self {
        Self { address, link: Mutex::new(None) }
    }

    /// Connects now, on a thread that no runtime drives.
    pub(super) fn dial(&self) -> Result<(), String> {
        let link = Link::connect(&self.address)?;
        *self.link.lock().unwrap_or_else(PoisonError::into_inner) = Some(link);
        Ok(())
    }

    fn exchange(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        let mut link = self.link.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(mut open) = link.take() {
            match open.exchange(request) {
                Ok(reply) => {
                    *link = Some(open);
                    return Ok(reply);
                }
                Err(timeout @ OutboundFailure::Timeout) => return Err(timeout.to_string()),
                // The archive may have closed it for being idle. Every request is safe to repeat.
                Err(_) => {}
            }
        }
        let mut fresh = Link::connect(&self.address)?;
        let reply = fresh.exchange(request).map_err(|failure| failure.to_string())?;
        *link = Some(fresh);
        Ok(reply)
    }
}

impl Transport for Remote {
    fn name(&self) -> String {
        self.address
            .iter()
            .filter(|part| !matches!(part, Protocol::P2p(_)))
            .collect::<Multiaddr>()
            .to_string()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        // On a thread of its own, since Tokio refuses to block one that the caller's runtime drives.
        thread::scope(|scope| scope.spawn(|| self.exchange(request)).join())
            .unwrap_or_else(|_| Err("the connection's thread panicked".into()))
    }
}

struct Link {
    swarm: Swarm<Behaviour<Frames>>,
    peer: PeerId,
    runtime: Background,
}

/// A runtime that can be dropped anywhere, also inside another.
struct Background(Option<Runtime>);

impl Background {
    fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.0.as_ref().expect("taken only when dropped").block_on(future)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

impl Link {
    fn connect(address: &Multiaddr) -> Result<Self, String> {
        let runtime =
            runtime::Builder::new_current_thread().enable_all().build().map_err(|error| error.to_string())?;
        let runtime = Background(Some(runtime));
        let (swarm, peer) = runtime.block_on(async {
            let protocols = [(StreamProtocol::new(PROTOCOL), ProtocolSupport::Outbound)];
            let config = request_response::Config::default().with_request_timeout(REQUEST_TIMEOUT);
            let mut swarm = swarm(Keypair::generate_ed25519(), Behaviour::new(protocols, config))
                .map_err(|error| error.to_string())?;
            let mut failure = "its name has no address of that kind".to_owned();
            for address in resolve(address).await? {
                match connect(&mut swarm, address).await {
                    Ok(peer) => return Ok((swarm, peer)),
                    Err(error) => failure = dial_failure(error),
                }
            }
            Err(failure)
        })?;
        Ok(Self { swarm, peer, runtime })
    }

    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, OutboundFailure> {
        self.runtime.block_on(async {
            self.swarm.behaviour_mut().send_request(&self.peer, Ok(request.to_vec()));
            loop {
                match self.swarm.select_next_some().await {
                    SwarmEvent::Behaviour(Event::Message {
                        message: Message::Response { response, .. },
                        ..
                    }) => {
                        return Ok(response);
                    }
                    SwarmEvent::Behaviour(Event::OutboundFailure { error, .. }) => return Err(error),
                    _ => {}
                }
            }
        })
    }
}

/// `address` with each of its host's IP addresses in place of a name.
async fn resolve(address: &Multiaddr) -> Result<Vec<Multiaddr>, String> {
    let (name, fits): (_, fn(&IpAddr) -> bool) = match address.iter().next() {
        Some(Protocol::Dns(name)) => (name, |_| true),
        Some(Protocol::Dns4(name)) => (name, IpAddr::is_ipv4),
        Some(Protocol::Dns6(name)) => (name, IpAddr::is_ipv6),
        _ => return Ok(vec![address.clone()]),
    };
    let found = timeout(RESOLVE_TIMEOUT, lookup_host((&*name, 0))).await;
    let found =
        found.map_err(|_| format!("the look-up of {name} timed out"))?.map_err(|error| error.to_string())?;
    let ips = found.map(|socket| socket.ip()).filter(fits).take(MAX_DIALS);
    Ok(ips.filter_map(|ip| address.replace(0, |_| Some(ip.into()))).collect())
}

async fn connect(swarm: &mut Swarm<Behaviour<Frames>>, address: Multiaddr) -> Result<PeerId, DialError> {
    swarm.dial(address)?;
    loop {
        match swarm.select_next_some().await {
            SwarmEvent::ConnectionEstablished { peer_id, .. } => return Ok(peer_id),
            SwarmEvent::OutgoingConnectionError { error, .. } => return Err(error),
            _ => {}
        }
    }
}

/// The innermost cause, such as "Connection refused", without libp2p's wrappings.
fn dial_failure(error: DialError) -> String {
    let mut cause: &dyn Error = match &error {
        DialError::Transport(attempts) => attempts.first().map_or(&error, |(_, cause)| cause),
        other => other,
    };
    while let Some(inner) = cause.source() {
        cause = inner;
    }
    cause.to_string()
}
