//! The stack under the streams.

use std::{io, time::Duration};

use libp2p::core::{muxing::StreamMuxerBox, transport::Boxed, upgrade::Version};
use libp2p::swarm::{Config, NetworkBehaviour};
use libp2p::{PeerId, Swarm, Transport, identity::Keypair, noise, tcp, yamux};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(4);
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

/// A swarm over TCP, Noise and Yamux.
pub fn swarm<B: NetworkBehaviour>(identity: Keypair, behaviour: B) -> io::Result<Swarm<B>> {
    let config = Config::with_tokio_executor().with_idle_connection_timeout(IDLE_TIMEOUT);
    Ok(Swarm::new(transport(&identity)?, behaviour, identity.public().to_peer_id(), config))
}

/// Apart from the generic function, so that it is compiled once.
#[inline(never)]
fn transport(identity: &Keypair) -> io::Result<Boxed<(PeerId, StreamMuxerBox)>> {
    Ok(tcp::tokio::Transport::new(tcp::Config::new().nodelay(true))
        .upgrade(Version::V1Lazy)
        .authenticate(noise::Config::new(identity).map_err(io::Error::other)?)
        .multiplex(yamux::Config::default())
        .timeout(HANDSHAKE_TIMEOUT)
        .boxed())
}
