//! Loopback ports for a testnet's nodes.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::Range;

use tamandua_replica::cometbft::Keys;

use crate::topology::NodeFile;
use crate::{Testnet, TestnetError, random_u64};

/// CometBFT's p2p and RPC, the status server, and an archive's libp2p.
const PORTS_PER_NODE: usize = 4;
/// Below the ports that systems hand to outgoing connections, which could take a stopped node's.
const SEARCHED: Range<u16> = 10_000..32_000;
const ATTEMPTS: usize = 100;

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

fn is_free(address: SocketAddr) -> bool {
    address.ip().is_loopback() && TcpListener::bind(address).is_ok()
}

fn addresses(file: &mut NodeFile) -> impl Iterator<Item = &mut SocketAddr> {
    let node = [&mut file.node.p2p, &mut file.node.rpc, &mut file.node.http];
    node.into_iter().chain(file.archive.as_mut().map(|archive| &mut archive.listen))
}

fn check_block(base: u16, count: usize) -> Result<u16, TestnetError> {
    let end = u16::try_from(usize::from(base) + count).ok().filter(|_| base > 0);
    let end =
        end.ok_or_else(|| TestnetError::Options(format!("--base-port must leave room for {count} ports")))?;
    (base..end).find(|&port| !is_free(loopback(port))).map_or(Ok(base), |taken| {
        Err(TestnetError::Ports(format!("port {taken} is taken: give another --base-port, or none")))
    })
}

fn find_block(count: usize) -> Result<u16, TestnetError> {
    let bases = (0..ATTEMPTS).map(|_| SEARCHED.start + (random_u64() % SEARCHED.len() as u64) as u16);
    let found = bases.filter_map(|base| check_block(base, count).ok()).next();
    found.ok_or_else(|| TestnetError::Ports(format!("found no {count} free ports in a row on loopback")))
}

impl Testnet {
    /// Keeps the nodes' ports if they are all still free, and otherwise gives new ones and rewires the peers.
    pub(crate) fn assign_ports(&self, base_port: Option<u16>) -> Result<(), TestnetError> {
        let nodes = &self.manifest.nodes;
        let mut files: Vec<_> = nodes.iter().map(|node| self.config_of(node)).collect::<Result<_, _>>()?;
        let count = nodes.len() * PORTS_PER_NODE;
        let base = match base_port {
            Some(base) => check_block(base, count)?,
            None if files.iter_mut().flat_map(addresses).all(|address| is_free(*address)) => return Ok(()),
            None => find_block(count)?,
        };
        let mut peers = Vec::new();
        for ((node, file), first) in
            nodes.iter().zip(&mut files).zip((base..=u16::MAX).step_by(PORTS_PER_NODE))
        {
            addresses(file).zip(first..=u16::MAX).for_each(|(address, port)| *address = loopback(port));
            peers.push(format!("{}@{}", Keys::read(&self.home_of(node).cometbft())?.node_id, file.node.p2p));
        }
        let named = |port| format!("/ip4/127.0.0.1/tcp/{port}").parse().ok();
        let ports: Vec<_> =
            files.iter().filter_map(|file| Some(file.archive.as_ref()?.listen.port())).collect();
        for archive in files.iter_mut().filter_map(|file| file.archive.as_mut()) {
            let others = ports.iter().filter(|&&port| port != archive.listen.port());
            archive.peers = others.filter_map(named).collect();
        }
        for (place, (node, mut file)) in nodes.iter().zip(files).enumerate() {
            file.node.peers = [&peers[..place], &peers[place + 1..]].concat();
            file.write(&self.home_of(node))?;
        }
        Ok(())
    }
}
