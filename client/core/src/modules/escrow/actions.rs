//! Making the module's actions, with their proofs.

use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::escrow::{self, Action};
use tamandua_ledger::{Address, Chain};
use tamandua_verenc::{Binding, Claim, PublicKey, Scheme, Sealed, Secret};
use zeroize::Zeroizing;

use super::EscrowError;
use crate::Host;

/// Fresh bytes from the host, for a key, a proof or a subset.
pub fn entropy(host: &impl Host) -> Result<Zeroizing<[u8; 32]>, EscrowError> {
    let mut bytes = Zeroizing::new([0; 32]);
    host.fill_random(&mut *bytes).map_err(EscrowError::Randomness)?;
    Ok(bytes)
}

/// The action by which `owner` registers `key` as `name`.
pub fn register(chain: &Chain, owner: &Address, name: &Label, key: &Secret) -> Result<Action, EscrowError> {
    let possession = key.prove_possession(&escrow::possession_context(chain, owner, name).0)?;
    let key = key.public_key()?;
    key.check_receiver()?;
    Ok(Action::Register { name: name.clone(), key, possession })
}

/// Seals `secret` for an [`Action::Deposit`] by `owner`. What the chain would not take is refused before any work.
pub fn deposit(
    host: &impl Host,
    chain: &Chain,
    owner: &Address,
    secret: &Secret,
    receiver: PublicKey,
    scheme: Scheme,
    label: &str,
) -> Result<Sealed, EscrowError> {
    let binding = Binding::new(label)?.on_chain(chain.hash.0, owner.0.0);
    let claim = Claim { scheme, statement: secret.statement(&binding, &receiver)?, binding, receiver };
    escrow::deposit_weight(&claim).map_err(EscrowError::OfflineOnly)?;
    Ok(Sealed::new(secret, claim.receiver, scheme, claim.binding, &*entropy(host)?)?)
}
