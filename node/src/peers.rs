//! Whom a node stays connected to, and how it meets others.

use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::{collections::BTreeSet, num::NonZeroU32};

use tamandua_cometbft::Network;
use tamandua_cometbft::rpc::Peer;

use crate::Config;

const LINK_MBIT: NonZeroU32 = NonZeroU32::new(200).unwrap();

fn split(peer: &str) -> (String, &str) {
    let (id, address) = peer.split_once('@').unwrap_or((peer, ""));
    (id.to_ascii_lowercase(), address)
}

/// The configured peers, and those of the genesis that are neither among them nor the node itself. So `node.toml`
/// can give a founder's new address. A validator with sentries leaves the founders to them.
pub(crate) fn to_dial(config: &Config, founders: &[String], own_id: &str) -> Vec<String> {
    let founders = founders.iter().filter(|_| config.sentries.is_empty());
    let mut seen = BTreeSet::from([own_id.to_owned()]);
    let all = config.sentries.iter().chain(&config.peers).chain(founders);
    all.filter(|peer| seen.insert(split(peer).0)).cloned().collect()
}

pub(crate) fn network(config: &Config, dialled: &[String]) -> Network {
    let addresses = || dialled.iter().map(|peer| split(peer).1);
    let hosts: BTreeSet<_> =
        addresses().map(|address| address.rsplit_once(':').map(|(host, _)| host)).collect();
    let is_local = |address: &str| address.parse::<SocketAddr>().is_ok_and(|own| own.ip().is_loopback());
    let is_one_host =
        config.p2p.ip().is_loopback() && config.sentries.is_empty() && addresses().all(is_local);
    Network {
        seeds: config.seeds.clone(),
        private_ids: config.private_peers.iter().map(|peer| split(peer).0).collect(),
        is_closed: !config.pex.unwrap_or(config.sentries.is_empty()),
        shares_addresses: config.shared_addresses || hosts.len() < dialled.len(),
        link_mbit: config.link_mbit.or((!is_one_host).then_some(LINK_MBIT)),
    }
}

/// The peers that are dialled by name, with the addresses that each had at the start. CometBFT never looks again.
pub(crate) struct Named(Vec<(String, Vec<IpAddr>)>);

impl Named {
    pub(crate) fn resolve(dialled: &[String]) -> Self {
        let named = dialled.iter().filter(|peer| split(peer).1.parse::<SocketAddr>().is_err());
        Self(named.map(|peer| (peer.clone(), resolve(peer))).collect())
    }

    /// One that is not `connected`, and whose name no longer leads where CometBFT is dialling.
    pub(crate) fn moved(&self, connected: &[Peer]) -> Option<&str> {
        let mut lost = self.0.iter().filter(|(peer, _)| connected.iter().all(|own| own.id != split(peer).0));
        let has_moved = |(peer, then): &&(String, Vec<IpAddr>)| {
            let now = resolve(peer);
            !now.is_empty() && then.iter().all(|ip| !now.contains(ip))
        };
        lost.find(has_moved).map(|(peer, _)| split(peer).1)
    }
}

/// The addresses of `ID@HOST:PORT`, or none if its name is unknown.
pub fn resolve(peer: &str) -> Vec<IpAddr> {
    split(peer).1.to_socket_addrs().into_iter().flatten().map(|address| address.ip()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn node_dials_neither_itself_nor_an_address_that_was_overridden() {
        let founders = ["aa@a:1", "bb@b:1", "cc@c:1"].map(String::from);
        let mut config = Config { peers: vec!["BB@moved:2".into()], ..Config::default() };
        assert_eq!(to_dial(&config, &founders, "aa"), ["BB@moved:2", "cc@c:1"]);
        config.sentries = vec!["dd@d:1".into()];
        assert_eq!(to_dial(&config, &founders, "aa"), ["dd@d:1", "BB@moved:2"]);
    }

    #[test]
    fn peers_on_one_host_are_both_let_in() {
        let shares =
            |peers: [&str; 2]| network(&Config::default(), &peers.map(String::from)).shares_addresses;
        assert!(shares(["aa@a:1", "bb@a:2"]) && !shares(["aa@a:1", "bb@b:1"]));
    }
}
