//! A wallet's client saves each header that it verifies, whichever call asked for it. Otherwise a program that
//! only reads would start from the same trust every time, until that expired.

use std::path::{Path, PathBuf};

use super::{Client, ClientError, Head};
use crate::Host;
use crate::wallet::{Folder, WalletError};

pub(super) struct Keeper {
    dir: PathBuf,
    /// The height of the trust that is on disk, as far as this client knows.
    saved_height: u64,
    /// The last height that a reader tried to save, so that a full disk costs one try and one warning a block.
    tried_height: u64,
}

impl<H: Host> Client<H> {
    /// From now on, saves newer trust and any conflict in the wallet's folder `dir`.
    pub fn keep_trust_in(&mut self, dir: &Path) {
        if self.keeper.as_ref().is_none_or(|keeper| keeper.dir != dir) {
            self.keeper =
                Some(Keeper { dir: dir.to_owned(), saved_height: self.trust().height(), tried_height: 0 });
        }
    }

    /// [`keep_trust_in`](Self::keep_trust_in) for a conflict alone.
    pub(crate) fn keep_conflict_in(&mut self, dir: &Path) {
        self.keeper = Some(Keeper { dir: dir.to_owned(), saved_height: u64::MAX, tried_height: 0 });
    }

    pub(crate) async fn save_trust(&mut self) -> Result<(), WalletError> {
        self.save_trust_above(0).await
    }

    async fn save_trust_above(&mut self, height: u64) -> Result<(), WalletError> {
        let Some(keeper) = &mut self.keeper else { return Ok(()) };
        let (folder, trust) = (Folder::new(&self.host, &keeper.dir, &self.chain), self.light.trust());
        folder.check_not_stopped().await?;
        if let Some(headers) = &self.conflict {
            return Err(WalletError::Conflict(folder.save_conflict(headers).await?));
        }
        if trust.height() > keeper.saved_height.max(height) {
            keeper.tried_height = trust.height();
            folder.save_trust(trust).await?;
            keeper.saved_height = trust.height();
        }
        Ok(())
    }

    /// Saves what the search for `head` has shown. A verified head holds whatever becomes of the disk.
    pub(super) async fn remember(&mut self, head: Result<Head, ClientError>) -> Result<Head, ClientError> {
        match self.save_trust_above(self.keeper.as_ref().map_or(0, |keeper| keeper.tried_height)).await {
            Ok(()) => head,
            Err(WalletError::Conflict(_)) if self.conflict.is_some() => head,
            Err(WalletError::Conflict(path)) => Err(ClientError::Stopped(path)),
            Err(error) => {
                tracing::warn!("the newest header is not saved: {error}");
                head
            }
        }
    }
}
