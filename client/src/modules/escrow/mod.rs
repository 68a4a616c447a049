//! Key escrow: a receiver's own keys, the two actions, and verified reads of receivers, deposits and backups.

mod store;

use tamandua_client_core::modules::escrow as core;
pub use tamandua_client_core::modules::escrow::{EscrowError, register};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::escrow::{Deposit, DepositId, Receiver};
use tamandua_ledger::{Address, Chain};
use tamandua_verenc::{Backup, PublicKey, Scheme, Sealed, Secret};
use zeroize::Zeroizing;

pub use self::store::ReceiverKeys;
use crate::host::{Native, block};
use crate::{Client, Head};

/// Fresh bytes from the system, for a key, a proof or a subset.
pub fn entropy() -> Result<Zeroizing<[u8; 32]>, EscrowError> {
    core::entropy(&Native::default())
}

/// Seals `secret` for an [`Action::Deposit`](tamandua_ledger::modules::escrow::Action::Deposit) by `owner`. What the
/// chain would not take is refused before any work.
pub fn deposit(
    chain: &Chain,
    owner: &Address,
    secret: &Secret,
    receiver: PublicKey,
    scheme: Scheme,
    label: &str,
) -> Result<Sealed, EscrowError> {
    core::deposit(&Native::default(), chain, owner, secret, receiver, scheme, label)
}

/// The escrow module at one head. Each record is proved, and each blob is checked against its record's hash.
pub struct Escrow<'a>(core::Escrow<'a, Native>);

impl<'a> Escrow<'a> {
    /// Reads at `head`.
    pub fn new(client: &'a mut Client, head: &'a Head) -> Self {
        Self(core::Escrow::new(&mut client.0, head))
    }

    /// The receiver with this name.
    pub fn receiver(&mut self, name: &Label) -> Result<Receiver, EscrowError> {
        block(self.0.receiver(name))
    }

    /// A receiver's key.
    pub fn key(&mut self, receiver: &Receiver) -> Result<PublicKey, EscrowError> {
        block(self.0.key(receiver))
    }

    /// The deposit with this id.
    pub fn deposit(&mut self, id: DepositId) -> Result<Deposit, EscrowError> {
        block(self.0.deposit(id))
    }

    /// The ciphertext that the validators made of a deposit's proof, with its claim.
    pub fn backup(&mut self, deposit: &Deposit) -> Result<Backup, EscrowError> {
        block(self.0.backup(deposit))
    }

    /// Every receiver, by name.
    pub fn receivers(&mut self) -> Result<Vec<Receiver>, EscrowError> {
        block(self.0.receivers())
    }

    /// Every deposit of this owner, if one is given, to this receiver, if one is given; the oldest first.
    pub fn deposits(
        &mut self,
        owner: Option<&Address>,
        receiver: Option<&Label>,
    ) -> Result<Vec<Deposit>, EscrowError> {
        block(self.0.deposits(owner, receiver))
    }
}
