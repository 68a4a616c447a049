//! Each host's share of the handshakes, the connections, the queue, and the memory for replies. Peer ids are free,
//! so a limit for each peer alone would bound nobody.

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::task::{Context, Poll};

use libp2p::core::{Endpoint, transport::PortUse};
use libp2p::multiaddr::Protocol;
use libp2p::swarm::{ConnectionDenied, ConnectionId, FromSwarm, NetworkBehaviour, ToSwarm, dummy};
use libp2p::{Multiaddr, PeerId};
use tamandua_http::Caller;

const MAX_HANDSHAKES_PER_HOST: usize = 32;
const MAX_CONNECTIONS_PER_HOST: usize = 128;
pub(super) const MAX_QUEUED: usize = 128;
const MAX_QUEUED_PER_HOST: usize = 32;
const MAX_QUEUED_PER_PEER: usize = 2;
/// The limit on streams bounds replies up to this size, so longer ones cannot crowd them out.
const SHORT_REPLY_BYTES: usize = 128 << 10;
/// For all longer replies that their askers have yet to take.
const MAX_UNSENT_BYTES: usize = 128 << 20;
const MAX_UNSENT_BYTES_PER_HOST: usize = 32 << 20;

struct Connection {
    host: Caller,
    is_established: bool,
}

/// A request, which `R` names, and whose it is.
#[derive(Clone, Copy)]
pub(super) struct Asker<R> {
    pub(super) request: R,
    /// There is none over HTTP, where a connection has one request at a time.
    stream: Option<(PeerId, ConnectionId)>,
    pub(super) host: Caller,
}

pub(super) struct Shares<R> {
    connections: HashMap<ConnectionId, Connection>,
    waiting: Vec<Asker<R>>,
    /// Each long reply's length.
    unsent: Vec<(Asker<R>, usize)>,
}

impl<R: Copy + Eq> Shares<R> {
    pub(super) fn new() -> Self {
        Self { connections: HashMap::new(), waiting: Vec::new(), unsent: Vec::new() }
    }

    /// Notes a connection that has yet to shake hands, if its host has room for it.
    fn connect(&mut self, connection: ConnectionId, address: &Multiaddr) -> bool {
        let ip = match address.iter().next() {
            Some(Protocol::Ip4(ip)) => IpAddr::from(ip),
            Some(Protocol::Ip6(ip)) => ip.to_canonical(),
            _ => return false,
        };
        let (host, open) = (Caller(ip), self.connections.values());
        let shaking = open.clone().map(|other| (other.host, usize::from(!other.is_established)));
        let has_room = host.is_within(MAX_CONNECTIONS_PER_HOST, open.map(|other| (other.host, 1)))
            && (ip.is_loopback() || host.is_within(MAX_HANDSHAKES_PER_HOST, shaking));
        if has_room {
            self.connections.insert(connection, Connection { host, is_established: false });
        }
        has_room
    }

    fn establish(&mut self, connection: ConnectionId) {
        self.connections.entry(connection).and_modify(|open| open.is_established = true);
    }

    fn close(&mut self, connection: ConnectionId) {
        self.connections.remove(&connection);
        self.unsent.retain(|(asker, _)| asker.stream.is_none_or(|(_, own)| own != connection));
    }

    /// Queues a request, if there is room for it.
    pub(super) fn queue(&mut self, peer: PeerId, connection: ConnectionId, request: R) -> Option<Asker<R>> {
        let host = self.connections.get(&connection)?.host;
        let own = self.waiting.iter().filter(|asker| asker.stream.is_some_and(|(own, _)| own == peer));
        (own.count() < MAX_QUEUED_PER_PEER).then_some(())?;
        self.admit(Asker { request, stream: Some((peer, connection)), host })
    }

    /// The same for one that came over HTTP.
    pub(super) fn queue_posted(&mut self, host: Caller, request: R) -> Option<Asker<R>> {
        self.admit(Asker { request, stream: None, host })
    }

    fn admit(&mut self, asker: Asker<R>) -> Option<Asker<R>> {
        let has_room = self.waiting.len() < MAX_QUEUED
            && asker.host.is_within(MAX_QUEUED_PER_HOST, self.waiting.iter().map(|asker| (asker.host, 1)));
        has_room.then_some(asker).inspect(|asker| self.waiting.push(*asker))
    }

    /// Takes a request off the queue, and tells whether a reply of `bytes` may wait until it is [`sent`](Self::sent).
    pub(super) fn answered(&mut self, asker: Asker<R>, bytes: usize) -> bool {
        self.waiting.retain(|waiting| waiting.request != asker.request);
        if bytes <= SHORT_REPLY_BYTES {
            return true;
        }
        let held = self.unsent.iter().map(|(asker, bytes)| (asker.host, *bytes));
        let has_room = asker.stream.is_none_or(|(_, connection)| self.connections.contains_key(&connection))
            && held.clone().map(|(_, bytes)| bytes).sum::<usize>() < MAX_UNSENT_BYTES
            && asker.host.is_within(MAX_UNSENT_BYTES_PER_HOST, held);
        self.unsent.extend(has_room.then_some((asker, bytes)));
        has_room
    }

    /// Notes that a reply has left, or never will.
    pub(super) fn sent(&mut self, request: R) {
        self.unsent.retain(|(asker, _)| asker.request != request);
    }
}

/// Only a behaviour can refuse a connection before its handshake.
impl<R: Copy + Eq + 'static> NetworkBehaviour for Shares<R> {
    type ConnectionHandler = dummy::ConnectionHandler;
    type ToSwarm = Infallible;

    fn handle_pending_inbound_connection(
        &mut self,
        connection: ConnectionId,
        _: &Multiaddr,
        remote: &Multiaddr,
    ) -> Result<(), ConnectionDenied> {
        self.connect(connection, remote)
            .then_some(())
            .ok_or_else(|| ConnectionDenied::new("its host has its share"))
    }

    fn handle_established_inbound_connection(
        &mut self,
        connection: ConnectionId,
        _: PeerId,
        _: &Multiaddr,
        _: &Multiaddr,
    ) -> Result<dummy::ConnectionHandler, ConnectionDenied> {
        self.establish(connection);
        Ok(dummy::ConnectionHandler)
    }

    fn handle_established_outbound_connection(
        &mut self,
        _: ConnectionId,
        _: PeerId,
        _: &Multiaddr,
        _: Endpoint,
        _: PortUse,
    ) -> Result<dummy::ConnectionHandler, ConnectionDenied> {
        Ok(dummy::ConnectionHandler)
    }

    fn on_swarm_event(&mut self, event: FromSwarm<'_>) {
        match event {
            FromSwarm::ConnectionClosed(closed) => self.close(closed.connection_id),
            FromSwarm::ListenFailure(failed) => self.close(failed.connection_id),
            _ => {}
        }
    }

    fn on_connection_handler_event(&mut self, _: PeerId, _: ConnectionId, event: Infallible) {
        match event {}
    }

    fn poll(&mut self, _: &mut Context<'_>) -> Poll<ToSwarm<Infallible, Infallible>> {
        Poll::Pending
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(number: usize) -> ConnectionId {
        ConnectionId::new_unchecked(number)
    }

    fn host(number: u8) -> Multiaddr {
        Multiaddr::from(IpAddr::from([192, 0, 2, number]))
    }

    #[test]
    fn host_that_never_finishes_its_handshakes_leaves_room_for_others() {
        let mut shares = Shares::<usize>::new();
        let taken = (0..100).filter(|&number| shares.connect(id(number), &host(1))).count();
        assert_eq!(taken, MAX_HANDSHAKES_PER_HOST);
        assert!(shares.connect(id(100), &host(2)));
        shares.establish(id(0));
        shares.close(id(1));
        assert_eq!([101, 102, 103].map(|number| shares.connect(id(number), &host(1))), [true, true, false]);
    }

    #[test]
    fn host_has_one_share_of_the_queue_for_both_ways_in() {
        let (mut shares, caller) = (Shares::new(), |number| Caller([192, 0, 2, number].into()));
        assert!(shares.connect(id(0), &host(1)) && shares.queue(PeerId::random(), id(0), 0).is_some());
        let posted = (1..100).filter_map(|request| shares.queue_posted(caller(1), request)).count();
        assert_eq!(posted, MAX_QUEUED_PER_HOST - 1);
        assert!(shares.queue(PeerId::random(), id(0), 100).is_none());
        assert!(shares.queue_posted(caller(2), 101).is_some());
    }

    #[test]
    fn long_replies_that_nobody_takes_are_bounded_and_short_ones_still_go() {
        const LONG: usize = 4 << 20;
        let (mut shares, mut requests) = (Shares::new(), 0..);
        (0..5).for_each(|number| assert!(shares.connect(id(number), &host(number as u8))));
        let mut reply = |shares: &mut Shares<usize>, connection, bytes| {
            let asker = shares.queue(PeerId::random(), id(connection), requests.next().unwrap()).unwrap();
            shares.answered(asker, bytes)
        };
        let held = [0, 1, 2, 3, 4]
            .map(|connection| (0..20).filter(|_| reply(&mut shares, connection, LONG)).count());
        assert_eq!(held, [8, 8, 8, 8, 0]);
        assert!(reply(&mut shares, 0, SHORT_REPLY_BYTES));
        shares.sent(0);
        assert!(reply(&mut shares, 0, LONG) && !reply(&mut shares, 4, LONG));
        shares.close(id(1));
        assert!(reply(&mut shares, 4, LONG));
    }
}
