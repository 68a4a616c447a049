//! Which key a node runs with.

use std::net::SocketAddr;

use serde::{Deserialize, Serialize};
use tamandua_cometbft::{Keys, Signer};
use tamandua_ledger::Genesis;
use tamandua_primitives::PublicKey;
use tamandua_replica::Role;

use crate::{Config, Home, NodeError};

/// The `[node.signer]` table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RemoteSigner {
    /// Where the signer connects. CometBFT takes whoever does, so it must be private.
    pub listen: SocketAddr,
    /// The consensus key that the signer must have.
    pub key: PublicKey,
}

impl Config {
    /// A validator's keys, which only `init` may create.
    pub fn validator_keys(&self, home: &Home) -> Result<Keys, NodeError> {
        Ok(match self.signer {
            Some(signer) => Keys::read_remote(&home.cometbft(), signer.key)?,
            None => Keys::read_to_sign(&home.cometbft())?,
        })
    }
}

/// An archive's keys sign nothing, so it makes any that it lacks.
pub(crate) fn keys(home: &Home, config: &Config, role: Role) -> Result<Keys, NodeError> {
    let secret = Keys::secret_file(&home.cometbft());
    if config.signer.is_some() && secret.exists() {
        tracing::warn!("a remote signer is set, and {} is still here: delete it", secret.display());
    }
    if role != Role::Archive {
        return config.validator_keys(home);
    }
    tamandua_cometbft::sign_from(&home.cometbft(), 0)?;
    Ok(Keys::ensure(&home.cometbft())?)
}

/// CometBFT takes no snapshot while the only validator that it knows is itself, and without blocks it knows only
/// the genesis. So a chain's sole founder joins under another key.
pub(crate) fn choose(home: &Home, config: &Config, genesis: &Genesis, keys: &Keys) -> Signer {
    let is_sole_founder =
        matches!(genesis.snapshot().rules.powers()[..], [(key, _)] if key == keys.consensus_key);
    match config.signer {
        _ if is_sole_founder && config.join.is_some() && !home.joined().exists() => Signer::StandIn,
        Some(signer) => Signer::Remote(signer.listen),
        None => Signer::File,
    }
}
