//! Who a request is from.

use std::net::{IpAddr, SocketAddr};

use axum::extract::FromRequestParts;
use axum::http::{HeaderMap, request::Parts};
use ipnet::IpNet;

use crate::ApiError;

/// The caller's address, as an extractor. It has no `Debug` or `Display`, so that it is not logged by accident.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Caller(pub IpAddr);

impl Caller {
    /// Each proxy appends the address that it saw, so the list is believed from its end, and only as far as
    /// the proxies are trusted. Whatever is before that, the caller may have written itself.
    pub(crate) fn of(peer: IpAddr, headers: &HeaderMap, trusted: &[IpNet]) -> Self {
        let lists = headers.get_all("x-forwarded-for").iter().rev();
        let mut hops = lists.flat_map(|list| list.as_bytes().rsplit(|&byte| byte == b','));
        let mut caller = Self(peer.to_canonical());
        while caller.is_in(trusted) {
            let Some(hop) = hops.next().and_then(parse_hop) else { break };
            caller = Self(hop.to_canonical());
        }
        caller
    }

    /// Whether it is in one of `networks`.
    pub fn is_in(self, networks: &[IpNet]) -> bool {
        networks.iter().any(|network| network.contains(&self.0))
    }

    /// What shares are counted by: one IPv6 host has a whole /64.
    pub(crate) fn host(self) -> IpAddr {
        match self.0 {
            IpAddr::V6(address) => (address.to_bits() >> 64 << 64).to_be_bytes().into(),
            address => address,
        }
    }
}

fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|address| address.ip())).ok()
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        parts.extensions.get().copied().ok_or_else(|| ApiError::internal("a request came with no caller"))
    }
}
