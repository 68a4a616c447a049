//! The core's wallet in a folder of this computer, with its keystore and its connection.

mod batch;
mod connection;
mod discovery;
mod draft;
mod payments;
mod vault;
mod watching;

use std::path::{Path, PathBuf};

use tamandua_client_core::wallet::{self as core, Folder, Salts};
use tamandua_ledger::{Action, Height, Transaction, TxId};
use tamandua_primitives::SigningKey;

pub use self::{
    batch::Batch, connection::Connection, draft::Draft, vault::ProposalFile, watching::PaymentRequest,
};
use crate::host::{Native, block};
use crate::keystore::Keystore;
use crate::light::Trust;
use crate::{Client, Head, Payer, TxStatus, WalletError};

/// A connected wallet. Any number of processes may use one folder at once.
pub struct Wallet {
    dir: PathBuf,
    client: Client,
    salts: Option<Box<Salts>>,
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
        Self::with_client(dir, connection.client_in(Some(dir), trust))
    }

    /// The wallet in `dir`, working through a client of the caller's making.
    pub fn with_client(dir: &Path, client: Client) -> Result<Self, WalletError> {
        let wallet = Self { dir: dir.to_owned(), client, salts: None };
        block(wallet.folder().check_not_stopped()).map(|()| wallet)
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
        block(core::Wallet::probe(client.0, dir))
    }

    /// Its client. Each header that it verifies becomes the wallet's saved trust.
    pub fn client(&mut self) -> &mut Client {
        self.client.0.keep_trust_in(&self.dir);
        &mut self.client
    }

    /// Verifies the newest header, and remembers it. So the wallet never again shows an older state as the
    /// present, and its trust stays fresh.
    pub fn head(&mut self) -> Result<Head, WalletError> {
        block(self.core().head())
    }

    /// Signs `actions` with the fee that they cost now, once a proof shows that the signer can afford them.
    pub fn sign(&mut self, key: &SigningKey, actions: Vec<Action>) -> Result<Transaction, WalletError> {
        self.sign_as(Payer::new(key, None), actions)
    }

    /// Saves a transaction, so that [`status`](Self::status) can prove its expiry. Do it before sending.
    pub fn record(&self, transaction: &Transaction) -> Result<(), WalletError> {
        block(self.folder().record(transaction))
    }

    /// Waits until the next block is `height` or a later one. `waiting` hears of each head before that.
    pub fn wait_for(&mut self, height: Height, mut waiting: impl FnMut(&Head)) -> Result<Head, WalletError> {
        self.wait_for_dyn(height, &mut waiting)
    }

    fn wait_for_dyn(&mut self, height: Height, waiting: &mut dyn FnMut(&Head)) -> Result<Head, WalletError> {
        block(self.core().wait_for(height, waiting))
    }

    /// Sends a transaction, and waits until it has landed or expired. After an error it may still land.
    pub fn deliver(&mut self, transaction: &Transaction) -> Result<TxStatus, WalletError> {
        block(self.core().deliver(transaction))
    }

    /// Where `id` stands at `head`. `None` means that no archive shows a receipt and this wallet cannot
    /// prove that there is none, as when it did not send it. A payment that lost a race to an equal one under the same
    /// [id](Self::pay_once) has that one's receipt.
    pub fn status(&mut self, head: &Head, id: TxId) -> Result<Option<TxStatus>, WalletError> {
        block(self.core().status(head, id))
    }

    fn core(&mut self) -> core::Wallet<'_, Native> {
        core::Wallet::new(&mut self.client.0, &self.dir, self.salts.as_deref())
    }

    fn folder(&self) -> Folder<'_, Native> {
        Folder::of(&self.client.0, &self.dir)
    }
}
