//! What a wallet signs, and what it saves before that leaves.

mod batch;
mod checks;
mod draft;
mod error;
mod folder;
mod once;
mod outbox;
mod proposal;
mod request;
pub mod settings;
mod signing;
mod stored;
mod watching;

use std::path::Path;

use tamandua_ledger::modules::carrier;
use tamandua_ledger::{Height, Transaction, TxId};
use tamandua_protocol::light::Trust;

pub use self::batch::{Batch, BatchOptions, Payment, RowStatus};
pub use self::draft::Draft;
pub use self::error::WalletError;
pub use self::folder::Folder;
use self::once::Once;
pub use self::once::Paid;
pub use self::proposal::ProposalFile;
pub use self::request::PaymentRequest;
pub use self::signing::Payer;
pub use self::watching::Synced;
use crate::{Client, ClientError, Head, Host, TxStatus};

/// Gives the salt of each transaction. Two payments that get the same may be taken for one.
pub type Salts = dyn Fn() -> [u8; 16] + Send + Sync;

/// A client at work on a wallet's folder. Any number of them may use one folder at once.
pub struct Wallet<'a, H: Host> {
    client: &'a mut Client<H>,
    dir: &'a Path,
    salts: Option<&'a Salts>,
}

impl<'a, H: Host> Wallet<'a, H> {
    /// The wallet in `dir`. Its salts are random, unless a simulation gives its own.
    pub fn new(client: &'a mut Client<H>, dir: &'a Path, salts: Option<&'a Salts>) -> Self {
        client.keep_trust_in(dir);
        Self { client, dir, salts }
    }

    /// Tries a client for the wallet in `dir`, and gives its head with the trust to save. It saves nothing
    /// itself but a conflict.
    pub async fn probe(mut client: Client<H>, dir: &Path) -> Result<(Head, Trust), WalletError> {
        Folder::of(&client, dir).check_not_stopped().await?;
        client.keep_conflict_in(dir);
        let head = Wallet::new(&mut client, dir, None).head().await?;
        Ok((head, client.trust().clone()))
    }

    fn folder(&self) -> Folder<'_, H> {
        Folder::of(self.client, self.dir)
    }

    /// Verifies the newest header, and remembers it. So the wallet never again shows an older state as the
    /// present, and its trust stays fresh.
    pub async fn head(&mut self) -> Result<Head, WalletError> {
        let head = self.client.archives_head().await;
        self.client.save_trust().await?;
        Ok(head?)
    }

    /// Waits until the next block is `height` or a later one. `waiting` hears of each head before that.
    pub async fn wait_for(
        &mut self,
        height: Height,
        mut waiting: impl FnMut(&Head),
    ) -> Result<Head, WalletError> {
        let mut answered_ms = self.client.host().now_ms();
        loop {
            match self.head().await {
                Ok(head) if head.height().next() >= height => return Ok(head),
                Ok(head) => {
                    waiting(&head);
                    answered_ms = self.client.host().now_ms();
                }
                Err(WalletError::Client(error))
                    if error.is_of_archives() && self.has_patience(answered_ms) => {}
                Err(error) => return Err(error),
            }
            self.client.host().sleep(self.client.chain().params.block_time() / 2).await;
        }
    }

    /// Whether a wait that last saw progress at `since_ms` should go on.
    fn has_patience(&self, since_ms: u64) -> bool {
        let patience = crate::client::STANDSTILL.max(self.client.chain().params.block_time() * 10);
        self.client.host().now_ms() < since_ms + patience.as_millis() as u64
    }

    /// Sends a transaction, and waits until it has landed or expired. After an error it may still land.
    pub async fn deliver(&mut self, transaction: &Transaction) -> Result<TxStatus, WalletError> {
        let mut outcome = TxStatus::Pending;
        let result =
            self.client.deliver(std::slice::from_ref(transaction), |_, status| outcome = status).await;
        self.after_delivery(result).await.map(|()| outcome)
    }

    /// Where `id` stands at `head`. `None` means that no archive shows a receipt and this wallet cannot
    /// prove that there is none, as when it did not send it. A payment that lost a race to an equal one under the same
    /// [id](Self::pay_once) has that one's receipt.
    pub async fn status(&mut self, head: &Head, id: TxId) -> Result<Option<TxStatus>, WalletError> {
        let recorded = self.folder().recorded(id).await?;
        // The receipt of what was carried says more than its carrier's.
        if recorded.as_ref().is_none_or(|transaction| transaction.id() != id)
            && let Some(landed) = self.client.receipt(head, id).await?
        {
            return Ok(Some(TxStatus::Landed(landed)));
        }
        let Some(transaction) = recorded else { return Ok(None) };
        let body = transaction.body();
        if let Some(carrier::Action::Proposal(proposal, _)) =
            body.carrier().filter(|_| transaction.id() != id)
        {
            // Anyone may have run it or may yet, in a transaction of their own, so this one's fate proves nothing.
            let is_open = self.vault(head, proposal.vault).await?.sequence <= proposal.sequence
                && head.summary().time_ms <= proposal.expires_ms;
            return Ok(is_open.then_some(TxStatus::Pending));
        }
        let status = self.client.status(head, &transaction).await?;
        match Once::of(body).filter(|_| matches!(status.name(), "failed" | "expired")) {
            Some(once) => self.status_after_losing(head, &once, status).await,
            None => Ok(Some(status)),
        }
    }

    /// A verified outcome must reach the caller, whatever becomes of the disk.
    async fn after_delivery(&mut self, result: Result<(), ClientError>) -> Result<(), WalletError> {
        match (self.client.save_trust().await, result) {
            (Err(conflict @ WalletError::Conflict(_)), Err(_)) => Err(conflict),
            (saved, result) => {
                saved.unwrap_or_else(|error| tracing::warn!("{error}"));
                Ok(result?)
            }
        }
    }
}
