//! Reading and paying with no archive. The [`Watch`] is one file, which each process syncs under a lock.

use std::path::PathBuf;

use tamandua_dictionary::{Key, ReadProof, Slot};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Action, Address, Body, Transaction};
use tamandua_primitives::SigningKey;

use super::{Folder, PaymentRequest, Wallet, WalletError, stored};
use crate::watch::FOREVER;
use crate::{ClientError, Head, Host, Standing, TxStatus, Watch, WatchError};

const MAX_FILE_BYTES: usize = 64 << 20;
/// A transaction that has no receipt after this many blocks is offered again, with a fresh witness.
const OFFER_BLOCKS: u64 = 3;
const POLLS_PER_BLOCK: u32 = 4;

/// A watch that has just been brought to the head.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Synced {
    /// The head.
    pub head: Head,
    /// The watch.
    pub watch: Watch,
    /// Whether an archive supplied proofs that validators could not.
    pub used_archive: bool,
}

impl<H: Host> Folder<'_, H> {
    fn watch_path(&self, extension: &str) -> PathBuf {
        self.dir.join(format!("watch-{}{extension}", self.tag()))
    }

    async fn lock_watch(&self) -> Result<H::Lock, WalletError> {
        Ok(self.host.lock(&self.watch_path(".lock")).await?)
    }

    /// The watch as it was last saved.
    pub async fn saved_watch(&self) -> Result<Watch, WalletError> {
        Ok(stored::read(self.host, &self.watch_path(""), MAX_FILE_BYTES).await?.unwrap_or_default())
    }

    async fn save_watch(&self, watch: &Watch) -> Result<(), WalletError> {
        stored::write(self.host, &self.watch_path(""), watch).await
    }

    /// The lock of the one process that syncs continually, or `None` if another has it.
    pub async fn follower_lock(&self) -> Result<Option<H::Lock>, WalletError> {
        Ok(self.host.try_lock(&self.watch_path(".follower")).await?)
    }

    /// Stops keeping the proofs of `keys`. Tells whether it did keep any.
    pub async fn unwatch(&mut self, keys: &[Key]) -> Result<bool, WalletError> {
        let _lock = self.lock_watch().await?;
        let mut watch = self.saved_watch().await?;
        let was_watched = keys.iter().filter_map(|key| watch.keys.remove(key)).count() > 0;
        watch.prune();
        self.save_watch(&watch).await.map(|()| was_watched)
    }
}

impl<H: Host> Wallet<'_, H> {
    /// Syncs the watch and hands it to `work`. The sync is saved even if the work fails.
    async fn with_watch<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut Self, &mut Synced) -> Result<T, WalletError>,
    ) -> Result<T, WalletError> {
        let _lock = self.folder().lock_watch().await?;
        let saved = self.folder().saved_watch().await?;
        let head = self.client.validators_head(saved.height).await;
        self.client.save_trust().await?;
        let mut synced = self.catch_up(head?, saved.clone()).await?;
        let result = work(self, &mut synced).await;
        if synced.watch != saved {
            self.folder().save_watch(&synced.watch).await?;
        }
        result
    }

    async fn catch_up(&mut self, head: Head, mut watch: Watch) -> Result<Synced, WalletError> {
        if !watch.keys.is_empty() && self.client.can_follow(&head, watch.height) {
            self.client.follow(&head, &mut watch).await?;
            self.client.open_new_slots(&head, &mut watch).await;
            return Ok(Synced { head, watch, used_archive: false });
        }
        let behind = WatchError::Behind { synced: watch.height, head: head.height() };
        (watch.height, watch.slots) = (head.height(), Default::default());
        // They may have landed in the blocks that were missed, so only an archive can tell.
        watch.sent.retain(|_, (_, status)| *status != TxStatus::Pending);
        watch.prune();
        for key in watch.keys.clone().into_keys() {
            self.client.open_from_archive(&head, &mut watch, &key).await.map_err(|error| match error {
                ClientError::Unreachable(_) => WalletError::from(behind.clone()),
                error => error.into(),
            })?;
        }
        Ok(Synced { head, used_archive: !watch.keys.is_empty(), watch })
    }

    /// Brings the watched proofs to the head. It asks an archive only if they are too old for validators.
    pub async fn sync(&mut self) -> Result<Synced, WalletError> {
        self.with_watch(async |_, synced| Ok(synced.clone())).await
    }

    /// [`sync`](Self::sync), which also asks an archive, if one answers, for proofs that validators lack.
    pub async fn mend(&mut self) -> Result<Synced, WalletError> {
        self.with_watch(async |wallet, synced| {
            let (params, Synced { head, watch, used_archive }) = (wallet.client.chain().params, &mut *synced);
            for key in watch.kept() {
                // An address that came in a payment request has no predecessor, so it cannot pay yet.
                if !watch.is_whole(&key) || watch.standing_of(&params, &key) != Standing::Proved {
                    if wallet.client.open_from_archive(head, watch, &key).await.is_err() {
                        break;
                    }
                    *used_archive = true;
                }
            }
            Ok(synced.clone())
        })
        .await
    }

    /// Keeps the proofs of `keys` from now on. The first come from an archive, unless their slots are held.
    pub async fn watch(&mut self, keys: &[Key]) -> Result<Synced, WalletError> {
        self.with_watch(async |wallet, synced| {
            let mut watch = synced.watch.clone();
            for key in keys {
                watch.want(key.clone(), FOREVER)?;
                if !watch.is_whole(key) {
                    wallet.client.open_from_archive(&synced.head, &mut watch, key).await?;
                    synced.used_archive = true;
                }
            }
            synced.watch = watch;
            Ok(synced.clone())
        })
        .await
    }

    /// Keeps the proof in a payment request from now on.
    pub async fn watch_payee(&mut self, request: &PaymentRequest) -> Result<Synced, WalletError> {
        let key = bank::account_key(&request.payee(self.client.chain().hash)?);
        self.with_watch(async |wallet, synced| {
            wallet.client.adopt(&synced.head, &mut synced.watch, (key, FOREVER), &request.witness).await?;
            Ok(synced.clone())
        })
        .await
    }

    /// A request to pay `address`, which is watched from now on.
    pub async fn request(&mut self, address: &Address) -> Result<PaymentRequest, WalletError> {
        let (watch, chain) = (self.watch(&[bank::account_key(address)]).await?.watch, self.client.chain());
        let witness = watch.handover(&chain.params, &bank::account_key(address))?;
        Ok(PaymentRequest { chain: chain.hash, address: *address, witness })
    }

    /// The proof of a watched account, as an archive would give it, unless its slot has none.
    pub async fn watched_proof(
        &mut self,
        synced: &Synced,
        address: &Address,
    ) -> Result<Option<ReadProof>, WalletError> {
        let (index, held) = synced.watch.find(&bank::account_key(address), Slot::covers)?;
        Ok(self.client.read_proof(&synced.head, index, held).await?)
    }

    /// [`sign`](Self::sign) on the wallet's own proofs and those of `payee`, with the fee of a bundle of one.
    pub async fn sign_watched(
        &mut self,
        key: &SigningKey,
        actions: Vec<Action>,
        payee: Option<&PaymentRequest>,
    ) -> Result<Transaction, WalletError> {
        self.with_watch(async |wallet, Synced { head, watch, .. }| {
            let (payer, chain) = (Address(key.public_key()), wallet.client.chain().clone());
            let body = wallet.body(head, payer, actions)?;
            if let Some(request) = payee {
                let wanted = (bank::account_key(&request.payee(chain.hash)?), body.last);
                wallet.client.adopt(head, watch, wanted, &request.witness).await?;
            }
            let fee = head.summary().fee_price.fee(body.weight_with_single_proofs());
            let transaction = Body { fee, ..body }.sign(&chain, key)?;
            watch.witness(&chain.params, transaction.keys())?;
            let (balance, needed) = (watch.balance(&payer)?.unwrap_or_default(), transaction.least_cost());
            if balance < needed {
                return Err(WalletError::InsufficientFunds { payer, balance, needed });
            }
            watch.expect(&transaction);
            Ok(transaction)
        })
        .await
    }

    /// Hands a transaction from [`sign_watched`](Self::sign_watched) to a validator, once.
    pub async fn offer(&mut self, transaction: &Transaction) -> Result<(), WalletError> {
        let watch = self.sync().await?.watch;
        self.offer_on(&watch, transaction).await
    }

    async fn offer_on(&mut self, watch: &Watch, transaction: &Transaction) -> Result<(), WalletError> {
        let witness = watch.witness(&self.client.chain().params, transaction.keys())?;
        Ok(self.client.relay(transaction, witness).await?)
    }

    /// [`deliver`](Self::deliver) through validators, for a transaction from [`sign_watched`](Self::sign_watched).
    pub async fn relay(&mut self, transaction: &Transaction) -> Result<TxStatus, WalletError> {
        let (mut seen, mut moved_ms, mut offer_at) =
            (None, self.client.host().now_ms(), transaction.body().first.minus(1));
        loop {
            match self.sync().await {
                Ok(Synced { head, watch, .. }) => {
                    match watch.status(transaction.id()) {
                        Some(TxStatus::Pending) => {}
                        Some(settled) => return Ok(settled.clone()),
                        // The proofs lapsed, and came anew from an archive, so there is one to ask.
                        None => return self.deliver(transaction).await,
                    }
                    if seen.replace(head.height()) != Some(head.height()) {
                        moved_ms = self.client.host().now_ms();
                    } else if !self.has_patience(moved_ms) {
                        return Err(ClientError::Standstill(head.height()).into());
                    }
                    if head.height() >= offer_at {
                        let offered = self
                            .offer_on(&watch, transaction)
                            .await
                            .inspect_err(|error| tracing::debug!("{error}"));
                        offer_at = head.height().plus(if offered.is_ok() { OFFER_BLOCKS } else { 1 });
                    }
                }
                Err(WalletError::Client(ClientError::NoValidator(_))) if self.has_patience(moved_ms) => {}
                Err(error) => return Err(error),
            }
            self.client.host().sleep(self.client.chain().params.block_time() / POLLS_PER_BLOCK).await;
        }
    }
}
