//! Reading and paying with no archive.

use std::{fs::File, path::Path};

use tamandua_client_core::wallet as core;
use tamandua_dictionary::Key;
use tamandua_dictionary::ReadProof;
use tamandua_ledger::modules::bank;
use tamandua_ledger::{Action, Address, Height, Transaction};
use tamandua_primitives::{Hash, SigningKey};

use crate::host::{Native, block};
use crate::{Synced, TxStatus, Wallet, WalletError, Watch};

/// A request to be paid. Nobody signs it: a payer must get it from the payee, like an address.
#[derive(Clone, Debug)]
pub struct PaymentRequest(core::PaymentRequest);

impl PaymentRequest {
    /// Reads what [`save`](Self::save) wrote.
    pub fn load(path: &Path) -> Result<Self, WalletError> {
        block(core::PaymentRequest::load(&Native::default(), path)).map(Self)
    }

    /// Writes it as JSON.
    pub fn save(&self, path: &Path) -> Result<(), WalletError> {
        block(self.0.save(&Native::default(), path))
    }

    /// The payee, if the request is for the chain with this genesis hash.
    pub fn payee(&self, chain: Hash) -> Result<Address, WalletError> {
        self.0.payee(chain)
    }

    /// The height that its proof is from. A payer can bring it up to date for τ − 2 blocks.
    pub fn height(&self) -> Height {
        self.0.height()
    }
}

impl Wallet {
    /// The watch as it was last saved.
    pub fn saved_watch(&self) -> Result<Watch, WalletError> {
        block(self.folder().saved_watch())
    }

    /// The lock of the one process that syncs continually, or `None` if another has it.
    #[doc(hidden)]
    pub fn follower_lock(&self) -> Result<Option<File>, WalletError> {
        block(self.folder().follower_lock())
    }

    /// Brings the watched proofs to the head. It asks an archive only if they are too old for validators.
    pub fn sync(&mut self) -> Result<Synced, WalletError> {
        block(self.core().sync())
    }

    /// [`sync`](Self::sync), which also asks an archive, if one answers, for proofs that validators lack.
    pub fn mend(&mut self) -> Result<Synced, WalletError> {
        block(self.core().mend())
    }

    /// Keeps the proofs of `address` from now on. The first come from an archive, unless its slots are held.
    pub fn watch(&mut self, address: &Address) -> Result<Synced, WalletError> {
        self.watch_keys(&[bank::account_key(address)])
    }

    /// [`watch`](Self::watch) for any keys, such as a `kv` entry's or a log's.
    pub fn watch_keys(&mut self, keys: &[Key]) -> Result<Synced, WalletError> {
        block(self.core().watch(keys))
    }

    /// Keeps the proof in a payment request from now on.
    pub fn watch_payee(&mut self, request: &PaymentRequest) -> Result<Synced, WalletError> {
        block(self.core().watch_payee(&request.0))
    }

    /// Stops keeping the proofs of `address`. Tells whether it did keep them.
    pub fn unwatch(&mut self, address: &Address) -> Result<bool, WalletError> {
        self.unwatch_keys(&[bank::account_key(address)])
    }

    /// [`unwatch`](Self::unwatch) for any keys.
    pub fn unwatch_keys(&mut self, keys: &[Key]) -> Result<bool, WalletError> {
        block(self.folder().unwatch(keys))
    }

    /// A request to pay `address`, which is watched from now on.
    pub fn request(&mut self, address: &Address) -> Result<PaymentRequest, WalletError> {
        block(self.core().request(address)).map(PaymentRequest)
    }

    /// The proof of a watched account, as an archive would give it, unless its slot has none.
    pub fn watched_proof(
        &mut self,
        synced: &Synced,
        address: &Address,
    ) -> Result<Option<ReadProof>, WalletError> {
        block(self.core().watched_proof(synced, address))
    }

    /// [`sign`](Self::sign) on the wallet's own proofs and those of `payee`, with the fee of a bundle of one.
    pub fn sign_watched(
        &mut self,
        key: &SigningKey,
        actions: Vec<Action>,
        payee: Option<&PaymentRequest>,
    ) -> Result<Transaction, WalletError> {
        block(self.core().sign_watched(key, actions, payee.map(|request| &request.0)))
    }

    /// Hands a transaction from [`sign_watched`](Self::sign_watched) to a validator, once.
    pub fn offer(&mut self, transaction: &Transaction) -> Result<(), WalletError> {
        block(self.core().offer(transaction))
    }

    /// [`deliver`](Self::deliver) through validators, for a transaction from [`sign_watched`](Self::sign_watched).
    pub fn relay(&mut self, transaction: &Transaction) -> Result<TxStatus, WalletError> {
        block(self.core().relay(transaction))
    }
}
