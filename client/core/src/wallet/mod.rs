//! A wallet's folder, and the client that works from it.
//!
//! ```text
//! keys/                  the keystore
//! connection.json        the chain, its archives and its validators
//! trust.json             the newest verified header
//! sent/<id>              each transaction, saved before it leaves
//! batches/<chain>/<id>   each batch's journal
//! watch-<chain>          the watched slots with their proofs
//! conflict-<chain>.json  two signed headers of one height; while it is there, the wallet is stopped
//! ```

mod batch;
mod connection;
mod discovery;
mod draft;
mod error;
mod request;
mod stored;
mod watching;

use std::path::{Path, PathBuf};

use tamandua_ledger::limits::MAX_TRANSACTION_BYTES;
use tamandua_ledger::{Action, Address, Amount, Body, Height, Transaction, TxId};
use tamandua_primitives::{Hash, SigningKey};

pub use self::batch::{Batch, Payment, RowStatus};
pub use self::connection::Connection;
pub use self::draft::Draft;
pub use self::error::WalletError;
pub use self::request::PaymentRequest;
pub use self::watching::Synced;
use crate::keystore::Keystore;
use crate::light::Trust;
use crate::{Client, ClientError, Head, TxStatus};

/// A connected wallet. Any number of processes may use one folder at once.
pub struct Wallet {
    dir: PathBuf,
    client: Client,
    /// The height of the trust that is on disk, as far as this process knows.
    saved_height: u64,
    salts: Option<Box<dyn Fn() -> [u8; 16] + Send + Sync>>,
}

impl Wallet {
    /// Where a Tamandua home keeps its wallet.
    pub fn dir(home: &Path) -> PathBuf {
        home.join("wallet")
    }

    /// The keys of the wallet in `dir`, which need no connection.
    pub fn keystore(dir: &Path) -> Keystore {
        Keystore::new(dir.join("keys"))
    }

    /// Opens the wallet in `dir`, which a [`Connection`] was saved to.
    pub fn open(dir: &Path) -> Result<Self, WalletError> {
        let (connection, trust) = Connection::load(dir)?;
        Self::with_client(dir, connection.client(trust))
    }

    /// The wallet in `dir`, working through a client of the caller's making.
    pub fn with_client(dir: &Path, client: Client) -> Result<Self, WalletError> {
        let wallet = Self { dir: dir.to_owned(), saved_height: client.trust().height(), client, salts: None };
        wallet.check_not_stopped()?;
        Ok(wallet)
    }

    /// Takes salts from `salts` instead of the system, so that a simulation can be repeated. Two payments that
    /// get the same salt may be taken for one.
    #[doc(hidden)]
    pub fn with_salts(self, salts: impl Fn() -> [u8; 16] + Send + Sync + 'static) -> Self {
        Self { salts: Some(Box::new(salts)), ..self }
    }

    /// Tries a client for the wallet in `dir`, and gives its head with the trust to save. It saves nothing
    /// itself but a conflict.
    #[doc(hidden)]
    pub fn probe(dir: &Path, client: Client) -> Result<(Head, Trust), WalletError> {
        let mut wallet = Self { saved_height: u64::MAX, ..Self::with_client(dir, client)? };
        Ok((wallet.head()?, wallet.client.trust().clone()))
    }

    /// Its client, for reads.
    pub fn client(&mut self) -> &mut Client {
        &mut self.client
    }

    /// Verifies the newest header, and remembers it. So the wallet never again shows an older state as the
    /// present, and its trust stays fresh.
    pub fn head(&mut self) -> Result<Head, WalletError> {
        let head = self.client.head();
        self.save_trust()?;
        Ok(head?)
    }

    /// Signs `actions` with the fee that they cost now, once a proof shows that the signer can afford them.
    pub fn sign(&mut self, key: &SigningKey, actions: Vec<Action>) -> Result<Transaction, WalletError> {
        let (head, payer) = (self.head()?, Address(key.public_key()));
        let transaction = self.body(&head, payer, actions)?.sign(self.client.chain(), key)?;
        self.check_affordable(&head, payer, transaction.least_cost())?;
        Ok(transaction)
    }

    fn body(&self, head: &Head, payer: Address, actions: Vec<Action>) -> Result<Body, WalletError> {
        let mut salt = [0; 16];
        match &self.salts {
            Some(salts) => salt = salts(),
            None => crate::fill_random(&mut salt).map_err(WalletError::Randomness)?,
        }
        Ok(self.client.body(head, payer, actions, salt))
    }

    fn check_affordable(&mut self, head: &Head, payer: Address, needed: Amount) -> Result<(), WalletError> {
        let balance = self.client.get_balance(head, head.height(), &payer)?.unwrap_or_default();
        (balance >= needed).then_some(()).ok_or(WalletError::InsufficientFunds { payer, balance, needed })
    }

    /// Saves a transaction, so that [`status`](Self::status) can prove its expiry. Do it before sending.
    pub fn record(&self, transaction: &Transaction) -> Result<(), WalletError> {
        stored::write(&self.record_path(transaction.id()), &(self.client.chain().hash, transaction))
    }

    /// Waits until the next block is `height` or a later one. `waiting` hears of each head before that.
    pub fn wait_for(&mut self, height: Height, mut waiting: impl FnMut(&Head)) -> Result<Head, WalletError> {
        let mut answered_ms = self.client.clock().now_ms();
        loop {
            match self.head() {
                Ok(head) if head.height().next() >= height => return Ok(head),
                Ok(head) => {
                    waiting(&head);
                    answered_ms = self.client.clock().now_ms();
                }
                Err(WalletError::Client(error))
                    if error.is_of_archives() && self.has_patience(answered_ms) => {}
                Err(error) => return Err(error),
            }
            self.client.clock().sleep(self.client.chain().params.block_time() / 2);
        }
    }

    /// Whether a wait that last saw progress at `since_ms` should go on.
    fn has_patience(&self, since_ms: u64) -> bool {
        let patience = crate::client::STANDSTILL.max(self.client.chain().params.block_time() * 10);
        self.client.clock().now_ms() < since_ms + patience.as_millis() as u64
    }

    /// Sends a transaction, and waits until it has landed or expired. After an error it may still land.
    pub fn deliver(&mut self, transaction: &Transaction) -> Result<TxStatus, WalletError> {
        let mut outcome = TxStatus::Pending;
        let result = self.client.deliver(std::slice::from_ref(transaction), |_, status| outcome = status);
        self.after_delivery(result).map(|()| outcome)
    }

    /// Where `id` stands at `head`. `None` means that no archive shows a receipt and this wallet did not
    /// send it, so its range is unknown.
    pub fn status(&mut self, head: &Head, id: TxId) -> Result<Option<TxStatus>, WalletError> {
        Ok(match self.recorded(id)? {
            Some(transaction) => Some(self.client.status(head, &transaction)?),
            None => self.client.receipt(head, id)?.map(TxStatus::Landed),
        })
    }

    /// A verified outcome must reach the caller, whatever becomes of the disk.
    fn after_delivery(&mut self, result: Result<(), ClientError>) -> Result<(), WalletError> {
        match (self.save_trust(), result) {
            (Err(conflict @ WalletError::Conflict(_)), Err(_)) => Err(conflict),
            (saved, result) => {
                saved.unwrap_or_else(|error| tracing::warn!("{error}"));
                Ok(result?)
            }
        }
    }

    fn recorded(&self, id: TxId) -> Result<Option<Transaction>, WalletError> {
        let path = self.record_path(id);
        match stored::read::<(Hash, Transaction)>(&path, MAX_TRANSACTION_BYTES + 32)? {
            Some((_, transaction)) if transaction.id() != id => {
                Err(WalletError::Damaged { path, reason: "it holds another transaction".into() })
            }
            Some((chain, transaction)) if chain == self.client.chain().hash => Ok(Some(transaction)),
            _ => Ok(None),
        }
    }

    fn record_path(&self, id: TxId) -> PathBuf {
        self.dir.join("sent").join(id.to_string())
    }

    /// A conflict that any process saw stops them all.
    fn check_not_stopped(&self) -> Result<(), WalletError> {
        let path = connection::conflict_path(&self.dir, self.client.chain());
        if path.exists() { Err(WalletError::Conflict(path)) } else { Ok(()) }
    }

    fn save_trust(&mut self) -> Result<(), WalletError> {
        if let Some(headers) = self.client.conflict() {
            connection::save_conflict(&self.dir, self.client.chain(), headers)?;
        }
        self.check_not_stopped()?;
        let trust = self.client.trust();
        if trust.height() > self.saved_height {
            connection::save_trust(&self.dir, self.client.chain(), trust)?;
            self.saved_height = trust.height();
        }
        Ok(())
    }
}
