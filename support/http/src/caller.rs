//! Who a request is from.

use std::net::IpAddr;

use axum::extract::FromRequestParts;
use axum::http::{HeaderMap, request::Parts};
use ipnet::IpNet;

use crate::{ApiError, networks::address};

/// The caller's address, as an extractor. It has no `Debug` or `Display`, so that it is not logged by accident.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Caller(pub IpAddr);

impl Caller {
    /// Each proxy appends the address that it saw, so the list is believed from its end, and only as far as
    /// the proxies are trusted. Whatever is before that, the caller may have written itself.
    pub(crate) fn of(peer: IpAddr, headers: &HeaderMap, trusted: &[IpNet]) -> Self {
        let lists = headers.get_all("x-forwarded-for").iter().rev();
        let hops = lists.flat_map(|list| list.as_bytes().rsplit(|&byte| byte == b','));
        let mut hops = hops.map(<[u8]>::trim_ascii).filter(|hop| !hop.is_empty());
        let mut caller = Self(peer.to_canonical());
        while caller.is_in(trusted) {
            let Some(hop) = hops.next().and_then(|hop| address(str::from_utf8(hop).ok()?)) else { break };
            caller = Self(hop);
        }
        caller
    }

    /// Whether it is in one of `networks`.
    pub fn is_in(self, networks: &[IpNet]) -> bool {
        networks.iter().any(|network| network.contains(&self.0))
    }

    /// The networks that it counts against, each with its number of shares. An IPv6 host has a whole /64, and
    /// anyone can get a /48 of those.
    pub(crate) fn networks(self) -> impl Iterator<Item = (IpNet, u32)> {
        let prefixes: &[(u8, u32)] = if self.0.is_ipv6() { &[(64, 1), (48, 2)] } else { &[(32, 1)] };
        prefixes.iter().map(move |&(bits, shares)| (IpNet::new_assert(self.0, bits).trunc(), shares))
    }

    /// Whether it may take more of something of which a host gets `share`. `held` says who has how much now.
    pub fn is_within(self, share: usize, held: impl Iterator<Item = (Self, usize)> + Clone) -> bool {
        self.networks().all(|(network, shares)| {
            let own = held.clone().filter(|(holder, _)| network.contains(&holder.0));
            own.map(|(_, amount)| amount).sum::<usize>() < share.saturating_mul(shares as usize)
        })
    }
}

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        parts.extensions.get().copied().ok_or_else(|| ApiError::internal("a request came with no caller"))
    }
}
