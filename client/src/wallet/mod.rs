//! A wallet's folder, and the client that works from it.
//!
//! ```text
//! keys/            the keystore
//! connection.json  the chain and its archives
//! trust.json       the newest verified header
//! sent/<id>        each transaction, saved before it leaves
//! ```

mod connection;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tamandua_ledger::limits::MAX_TRANSACTION_BYTES;
use tamandua_ledger::{Action, Address, Amount, InvalidTransaction, Transaction, TxId};
use tamandua_primitives::{SigningKey, codec};

pub use self::connection::Connection;
use crate::files::{self, FileError};
use crate::keystore::Keystore;
use crate::{Client, ClientError, Head, TxStatus};

/// Why a wallet did not do as asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's description")]
pub enum WalletError {
    #[error("the wallet in {} has no chain: run `testnet up` for a local one, or `wallet connect`", .0.display())]
    NotConnected(PathBuf),
    #[error("{} cannot be read: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("{payer} has {balance} TAM, and this needs {needed} with the fee; nothing was sent")]
    InsufficientFunds { payer: Address, balance: Amount, needed: Amount },
    #[error("the system has no randomness to give: {0}")]
    Randomness(getrandom::Error),
    #[error(transparent)]
    Transaction(#[from] InvalidTransaction),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error(transparent)]
    File(#[from] FileError),
}

/// A connected wallet. Any number of processes may use one folder at once.
pub struct Wallet {
    dir: PathBuf,
    client: Client,
    /// The height of the trust that is on disk, as far as this process knows.
    saved_height: u64,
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
        Ok(Self { dir: dir.to_owned(), saved_height: trust.height(), client: connection.client(trust) })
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
        let (head, payer, mut salt) = (self.head()?, Address(key.public_key()), [0; 16]);
        getrandom::fill(&mut salt).map_err(WalletError::Randomness)?;
        let transaction = self.client.body(&head, payer, actions, salt).sign(self.client.chain(), key)?;
        let balance = self.client.balance(&head, head.height(), &payer)?.value.unwrap_or_default();
        let needed = transaction.least_cost();
        if balance < needed {
            return Err(WalletError::InsufficientFunds { payer, balance, needed });
        }
        Ok(transaction)
    }

    /// Saves a transaction, so that [`status`](Self::status) can prove its expiry. Do it before sending.
    pub fn record(&self, transaction: &Transaction) -> Result<(), WalletError> {
        let record = codec::encode(&(self.client.chain().hash, transaction));
        Ok(files::write_atomic(self.record_path(transaction.id()), record)?)
    }

    /// Sends a transaction, and waits until it has landed or expired. After an error it may still land.
    pub fn deliver(&mut self, transaction: &Transaction) -> Result<TxStatus, WalletError> {
        let mut outcome = TxStatus::Pending;
        let result = self.client.deliver(std::slice::from_ref(transaction), |_, status| outcome = status);
        // A verified outcome must reach the caller, whatever becomes of the disk.
        if let Err(error) = self.save_trust() {
            tracing::warn!("{error}");
        }
        Ok(result.map(|()| outcome)?)
    }

    /// Where `id` stands at `head`. `None` means that no archive shows a receipt and this wallet did not
    /// send it, so its range is unknown.
    pub fn status(&mut self, head: &Head, id: TxId) -> Result<Option<TxStatus>, WalletError> {
        Ok(match self.recorded(id)? {
            Some(transaction) => Some(self.client.status(head, &transaction)?),
            None => self.client.receipt(head, id)?.map(TxStatus::Landed),
        })
    }

    fn recorded(&self, id: TxId) -> Result<Option<Transaction>, WalletError> {
        let (path, limit) = (self.record_path(id), MAX_TRANSACTION_BYTES + 32);
        let bytes = match files::read_limited(&path, limit) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes?,
        };
        let damaged = |reason: String| WalletError::Damaged { path: path.clone(), reason };
        match codec::decode::<(_, Transaction)>(&bytes, limit).map_err(|error| damaged(error.to_string()))? {
            (_, transaction) if transaction.id() != id => Err(damaged("it holds another transaction".into())),
            (chain, transaction) => Ok(Some(transaction).filter(|_| self.client.chain().hash == chain)),
        }
    }

    fn record_path(&self, id: TxId) -> PathBuf {
        self.dir.join("sent").join(id.to_string())
    }

    fn save_trust(&mut self) -> Result<(), WalletError> {
        let trust = self.client.trust();
        if trust.height() > self.saved_height {
            connection::save_trust(&self.dir, self.client.chain(), trust)?;
            self.saved_height = trust.height();
        }
        Ok(())
    }
}
