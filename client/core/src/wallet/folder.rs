//! A wallet's folder.
//!
//! ```text
//! keys/                  the keystore, which is the shell's
//! connection.json        the chain, its archives and its validators
//! trust.json             the newest verified header
//! sent/<id>              each transaction, saved before it leaves
//! outbox/<chain>/        the ids of those and of batches' rows, by account and height
//! batches/<chain>/<id>   each batch's journal
//! watch-<chain>          the watched slots with their proofs
//! conflict-<chain>.json  two signed headers of one height; while it is there, the wallet is stopped
//! ```

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use tamandua_ledger::limits::MAX_TRANSACTION_BYTES;
use tamandua_ledger::{Chain, Transaction, TxId};
use tamandua_primitives::Hash;
use tamandua_protocol::light::{LightBlock, Trust};

use super::{WalletError, settings, stored};
use crate::{Client, Host};

/// What a wallet has saved of one chain. Nothing here asks the network.
pub struct Folder<'a, H> {
    pub(super) host: &'a H,
    pub(super) dir: &'a Path,
    pub(super) chain: &'a Chain,
}

impl<'a, H: Host> Folder<'a, H> {
    /// The folder `dir`, for the chain of `client`.
    pub fn of(client: &'a Client<H>, dir: &'a Path) -> Self {
        Self::new(client.host(), dir, client.chain())
    }

    pub(crate) fn new(host: &'a H, dir: &'a Path, chain: &'a Chain) -> Self {
        Self { host, dir, chain }
    }

    /// Keeps apart the files of different chains, since a wallet can be connected to another and back.
    pub(super) fn tag(&self) -> String {
        hex::encode(&self.chain.hash.0[..8])
    }

    /// Saves a transaction, so that its expiry can be proved later.
    pub async fn record(&self, transaction: &Transaction) -> Result<(), WalletError> {
        for id in BTreeSet::from([transaction.id(), transaction.followed_id()]) {
            stored::write(self.host, &self.record_path(id), &(self.chain.hash, transaction)).await?;
        }
        self.note_sends(std::slice::from_ref(transaction)).await
    }

    /// The transaction that was [recorded](Self::record) with this id, or that carries it.
    pub async fn recorded(&self, id: TxId) -> Result<Option<Transaction>, WalletError> {
        let path = self.record_path(id);
        match stored::read::<(Hash, Transaction)>(self.host, &path, MAX_TRANSACTION_BYTES + 32).await? {
            Some((_, transaction)) if ![transaction.id(), transaction.followed_id()].contains(&id) => {
                Err(stored::damaged(&path, "it holds another transaction"))
            }
            Some((chain, transaction)) if chain == self.chain.hash => Ok(Some(transaction)),
            _ => Ok(None),
        }
    }

    fn record_path(&self, id: TxId) -> PathBuf {
        self.dir.join("sent").join(id.to_string())
    }

    /// Fails once any user of the folder has seen a conflict.
    pub async fn check_not_stopped(&self) -> Result<(), WalletError> {
        let path = self.conflict_path();
        if self.host.exists(&path).await { Err(WalletError::Conflict(path)) } else { Ok(()) }
    }

    /// Gives the file's path.
    pub(crate) async fn save_conflict(&self, headers: &[LightBlock; 2]) -> Result<PathBuf, WalletError> {
        let hashes = headers.each_ref().map(LightBlock::hash);
        let evidence = serde_json::json!({
            "chain": self.chain.hash, "height": headers[0].height(), "hashes": hashes, "headers": headers
        });
        settings::write(self.host, &self.conflict_path(), &evidence).await.map(|()| self.conflict_path())
    }

    fn conflict_path(&self) -> PathBuf {
        self.dir.join(format!("conflict-{}.json", self.tag()))
    }

    pub(crate) async fn save_trust(&self, trust: &Trust) -> Result<(), WalletError> {
        settings::advance_trust(self.host, self.dir, self.chain.hash, trust).await
    }
}
