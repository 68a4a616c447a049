//! Loopback ports for a testnet's nodes, and the settings that point them at each other.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::ops::Range;

use tamandua_cometbft::Keys;

use crate::topology::NodeFile;
use crate::{Role, Testnet, TestnetError, random_u64, services};

/// CometBFT's p2p and RPC, the status server, and an archive's libp2p and HTTP.
const PORTS_PER_NODE: usize = 5;
/// Below the ports that systems hand to outgoing connections, which could take a stopped node's, and above
/// 10080, the last that browsers refuse.
const SEARCHED: Range<u16> = 10_100..32_000;
const ATTEMPTS: usize = 100;

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

fn is_free(address: SocketAddr) -> bool {
    address.ip().is_loopback() && TcpListener::bind(address).is_ok()
}

fn addresses(file: &mut NodeFile) -> impl Iterator<Item = &mut SocketAddr> {
    let node = [&mut file.node.p2p, &mut file.node.rpc, &mut file.node.http];
    let archive = file.archive.iter_mut().flat_map(|archive| {
        [&mut archive.listen].into_iter().chain(archive.http.as_mut().map(|http| &mut http.listen))
    });
    node.into_iter().chain(archive)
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

fn number_ports(files: &mut [NodeFile], base: u16) {
    for (file, first) in files.iter_mut().zip((base..=u16::MAX).step_by(PORTS_PER_NODE)) {
        addresses(file).zip(first..=u16::MAX).for_each(|(address, port)| *address = loopback(port));
    }
}

impl Testnet {
    fn configs(&self) -> Result<Vec<NodeFile>, TestnetError> {
        self.manifest.nodes.iter().map(|node| self.config_of(node)).collect()
    }

    /// Keeps the ports if they are all still free, and otherwise gives new ones and rewires the nodes.
    pub(crate) fn assign_ports(&mut self, base_port: Option<u16>) -> Result<(), TestnetError> {
        let mut files = self.configs()?;
        let node_ports = files.len() * PORTS_PER_NODE;
        let count = node_ports + services::all().count();
        let offers_money = |file: &NodeFile| file.archive.as_ref().is_none_or(|archive| archive.test_money);
        let has_port = |name| self.manifest.services.get(name).is_some_and(|address| is_free(*address));
        let are_free = files.iter_mut().flat_map(addresses).all(|address| is_free(*address))
            && services::all().all(|service| has_port(service.name));
        let base = match base_port {
            Some(base) => check_block(base, count)?,
            None if are_free && files.iter().all(offers_money) => return Ok(()),
            None if are_free => return self.wire(files),
            None => find_block(count)?,
        };
        number_ports(&mut files, base);
        let ports = services::all().zip(base + node_ports as u16..=u16::MAX);
        self.manifest.services = ports.map(|(service, port)| (service.name.into(), loopback(port))).collect();
        self.save()?;
        self.wire(files)
    }

    /// Gives the last node ports that are neither taken nor those of a node that is stopped.
    pub(crate) fn wire_last(&self) -> Result<(), TestnetError> {
        let mut files = self.configs()?;
        let (older, last) = files.split_at_mut(self.manifest.nodes.len() - 1);
        let used = older.iter_mut().flat_map(addresses).map(|address| *address);
        let used: Vec<u16> =
            used.chain(self.manifest.services.values().copied()).map(|address| address.port()).collect();
        let overlaps =
            |base: u16| used.iter().any(|port| usize::from(port.wrapping_sub(base)) < PORTS_PER_NODE);
        let mut base = find_block(PORTS_PER_NODE)?;
        while overlaps(base) {
            base = find_block(PORTS_PER_NODE)?;
        }
        number_ports(last, base);
        self.wire(files)
    }

    /// Tells each node where the others are.
    fn wire(&self, files: Vec<NodeFile>) -> Result<(), TestnetError> {
        let mut all = Vec::new();
        for (node, file) in self.manifest.nodes.iter().zip(&files) {
            let (home, rpc) = (self.home_of(node), format!("http://{}", file.node.rpc));
            let peer = format!("{}@{}", Keys::read(&home.cometbft())?.node_id, file.node.p2p);
            let source = file
                .archive
                .as_ref()
                .map(|archive| tamandua_archive::p2p_address(&home, archive))
                .transpose()?;
            all.push((node, peer, rpc, source));
        }
        for (node, mut file) in self.manifest.nodes.iter().zip(files) {
            file.archive.iter_mut().for_each(|archive| archive.test_money = true);
            let others = || all.iter().filter(|(other, ..)| other.name != node.name);
            let archives = || others().filter(|(other, ..)| other.role == Role::Archive);
            file.node.peers = others().map(|(_, peer, ..)| peer.clone()).collect();
            match &mut file.archive {
                Some(archive) => {
                    archive.sources = archives().filter_map(|(.., source)| source.clone()).collect()
                }
                None => file.node.archives = archives().map(|(_, _, rpc, _)| rpc.clone()).collect(),
            }
            if let Some(join) = &mut file.node.join {
                // Archives first, since they keep every header.
                let validators = others().filter(|(other, ..)| other.role == Role::Validator);
                join.rpc = archives().chain(validators).map(|(_, _, rpc, _)| rpc.clone()).collect();
            }
            file.write(&self.home_of(node))?;
        }
        Ok(())
    }
}
