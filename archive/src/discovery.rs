//! The other archives that this one names to wallets.
//!
//! Only its operator fills the list. If strangers could add to it, they could aim every wallet at any address.

use tamandua_client::Multiaddr;
use tamandua_protocol::MAX_NAMED_ARCHIVES;

use crate::Archive;

impl Archive {
    /// Has it name `peers` to wallets that ask, as many as a reply holds.
    pub fn with_peers(self, peers: &[Multiaddr]) -> Self {
        if peers.len() > MAX_NAMED_ARCHIVES {
            tracing::warn!("only the first {MAX_NAMED_ARCHIVES} other archives are named to wallets");
        }
        Self { peers: peers.iter().take(MAX_NAMED_ARCHIVES).cloned().collect(), ..self }
    }
}
