//! What the chain says of receivers and deposits.

use borsh::BorshDeserialize;
use tamandua_dictionary::Key;
use tamandua_ledger::Address;
use tamandua_ledger::modules::escrow::{self, Deposit, DepositId, Receiver};
use tamandua_ledger::modules::{Label, read_record};
use tamandua_primitives::{Hash, codec};
use tamandua_verenc::{Backup, EscrowFile, PublicKey};

use super::EscrowError;
use crate::{Client, ClientError, Head, Host};

const MAX_LISTED: usize = 100_000;

/// The escrow module at one head. Each record is proved, and each blob is checked against its record's hash.
pub struct Escrow<'a, H: Host> {
    client: &'a mut Client<H>,
    head: &'a Head,
}

impl<'a, H: Host> Escrow<'a, H> {
    /// Reads at `head`.
    pub fn new(client: &'a mut Client<H>, head: &'a Head) -> Self {
        Self { client, head }
    }

    /// The receiver with this name.
    pub async fn receiver(&mut self, name: &Label) -> Result<Receiver, EscrowError> {
        let record = self.client.record(self.head, &escrow::receiver_key(name)).await?;
        record.ok_or_else(|| EscrowError::NoSuchReceiver(name.clone()))
    }

    /// A receiver's key.
    pub async fn key(&mut self, receiver: &Receiver) -> Result<PublicKey, EscrowError> {
        self.blob(receiver.key).await
    }

    /// The deposit with this id.
    pub async fn deposit(&mut self, id: DepositId) -> Result<Deposit, EscrowError> {
        for key in [escrow::deposit_key(id), escrow::of_newer_kinds(&escrow::deposit_key(id))] {
            if let Some(deposit) = self.client.record(self.head, &key).await? {
                return Ok(deposit);
            }
        }
        Err(EscrowError::NoSuchDeposit(id))
    }

    /// The ciphertext that the validators made of a deposit's proof, with its claim.
    pub async fn backup(&mut self, deposit: &Deposit) -> Result<Backup, EscrowError> {
        self.blob(deposit.backup).await
    }

    /// Every receiver, by name.
    pub async fn receivers(&mut self) -> Result<Vec<Receiver>, EscrowError> {
        let mut receivers: Vec<Receiver> = self.list(&escrow::receivers_prefix()).await?;
        receivers.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(receivers)
    }

    /// Every deposit of this owner, if one is given, to this receiver, if one is given; the oldest first.
    pub async fn deposits(
        &mut self,
        owner: Option<&Address>,
        receiver: Option<&Label>,
    ) -> Result<Vec<Deposit>, EscrowError> {
        let prefix = owner.map(escrow::deposits_by).or(receiver.map(escrow::deposits_to));
        let prefix = prefix.unwrap_or_else(escrow::deposits_prefix);
        let mut deposits: Vec<Deposit> = self.list(&prefix).await?;
        deposits.extend(self.list(&escrow::of_newer_kinds(&prefix)).await?);
        deposits.retain(|deposit| receiver.is_none_or(|receiver| *receiver == deposit.receiver));
        deposits.sort_by_key(|deposit| deposit.height);
        Ok(deposits)
    }

    async fn list<T: BorshDeserialize>(&mut self, prefix: &Key) -> Result<Vec<T>, EscrowError> {
        let entries = self.client.list(self.head, self.head.height(), prefix, MAX_LISTED).await?;
        let records = entries.iter().map(|(_, value)| read_record(value)).collect::<Option<_>>();
        Ok(records.ok_or(ClientError::UnknownRecord)?)
    }

    async fn blob<T: BorshDeserialize>(&mut self, hash: Hash) -> Result<T, EscrowError> {
        let blob = self.client.blob(hash).await?;
        Ok(codec::decode(&blob, EscrowFile::MAX_BYTES).map_err(|_| ClientError::UnknownRecord)?)
    }
}
