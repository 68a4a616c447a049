//! Finding more archives from those that a wallet was given.

use std::net::IpAddr;

use libp2p::multiaddr::Protocol;

use super::Connection;
use crate::Multiaddr;
use crate::light::Trust;

/// Discovery stops at this many archives in all.
const MAX_ARCHIVES: usize = 8;
/// The most addresses that one discovery dials.
const MAX_DIALS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Host,
    Site,
    World,
}

/// How far off a TCP address is. It is `None` for anything else, and for what cannot be an archive.
fn reach(address: &Multiaddr) -> Option<Reach> {
    let mut parts = address.iter().filter(|part| !matches!(part, Protocol::P2p(_)));
    let (host, Some(Protocol::Tcp(_)), None) = (parts.next()?, parts.next(), parts.next()) else {
        return None;
    };
    let ip = match host {
        Protocol::Ip4(ip) => IpAddr::from(ip),
        Protocol::Ip6(ip) => ip.to_canonical(),
        Protocol::Dns(name) | Protocol::Dns4(name) | Protocol::Dns6(name) => {
            let is_local = name.trim_end_matches('.').to_ascii_lowercase().ends_with("localhost");
            return Some(if is_local { Reach::Host } else { Reach::World });
        }
        _ => return None,
    };
    match ip {
        _ if ip.is_unspecified() || ip.is_multicast() => None,
        _ if ip.is_loopback() => Some(Reach::Host),
        IpAddr::V4(ip) if ip.is_link_local() || ip.is_broadcast() => None,
        IpAddr::V6(ip) if ip.is_unicast_link_local() => None,
        IpAddr::V4(ip) if ip.is_private() => Some(Reach::Site),
        IpAddr::V6(ip) if ip.is_unique_local() => Some(Reach::Site),
        _ => Some(Reach::World),
    }
}

/// A stranger may not point a wallet at its own host or network.
fn may_name(source: &Multiaddr, named: &Multiaddr) -> bool {
    reach(named).is_some_and(|named| named >= reach(source).unwrap_or(Reach::World))
}

fn without_peer_id(address: &Multiaddr) -> Multiaddr {
    address.iter().filter(|part| !matches!(part, Protocol::P2p(_))).collect()
}

impl Connection {
    /// Adds the archives that its archives name, and those that they name, if they show a header that follows
    /// from `trust`. Gives the new ones.
    pub fn discover(&mut self, trust: &Trust) -> Vec<Multiaddr> {
        let (given, mut next) = (self.archives.len(), 0);
        let mut seen: Vec<_> = self.archives.iter().map(without_peer_id).collect();
        let base = Self { rpc: Vec::new(), ..self.clone() };
        let alone = |archive: &Multiaddr| {
            Self { archives: vec![archive.clone()], ..base.clone() }.client(trust.clone())
        };
        while let Some(source) = self.archives.get(next).cloned() {
            next += 1;
            for named in alone(&source).named_archives().unwrap_or_default() {
                let has_room = self.archives.len() < MAX_ARCHIVES && seen.len() < given + MAX_DIALS;
                if has_room && may_name(&source, &named) && !seen.contains(&without_peer_id(&named)) {
                    seen.push(without_peer_id(&named));
                    self.archives.extend(alone(&named).head().is_ok().then_some(named));
                }
            }
        }
        self.archives[given..].to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn archive_names_only_what_is_as_far_off_as_itself() {
        let may = |source: &str, named: &str| may_name(&source.parse().unwrap(), &named.parse().unwrap());
        let (host, site, world) = ("/ip4/127.0.0.1/tcp/1", "/ip4/10.0.0.1/tcp/1", "/ip4/192.0.2.1/tcp/1");
        assert!(
            may(host, host) && may(host, world) && may(site, site) && may(world, "/dns/example.org/tcp/1")
        );
        for near in [host, site, "/ip6/::ffff:127.0.0.1/tcp/1", "/dns/localhost/tcp/1", "/ip4/0.0.0.0/tcp/1"]
        {
            assert!(!may(world, near), "{near}");
        }
        assert!(!may(host, "/ip4/127.0.0.1/udp/1") && !may(host, "/ip6/fe80::1/tcp/1"));
    }
}
