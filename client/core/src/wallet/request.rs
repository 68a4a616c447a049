//! A payee's address with the proof of its slot, so that a payer needs no archive for it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tamandua_dictionary::{KeySet, Witness};
use tamandua_ledger::{Address, Height};
use tamandua_primitives::Hash;

use super::{WalletError, stored};
use crate::Files;

const KIND: &str = "payment request";
const MAX_FILE_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
struct File {
    chain: Hash,
    address: Address,
    #[serde(with = "hex")]
    witness: Vec<u8>,
}

/// A request to be paid. Nobody signs it: a payer must get it from the payee, like an address.
#[derive(Clone, Debug)]
pub struct PaymentRequest {
    pub(super) chain: Hash,
    pub(super) address: Address,
    pub(super) witness: Witness,
}

impl PaymentRequest {
    /// Reads what [`save`](Self::save) wrote.
    pub async fn load(files: &impl Files, path: &Path) -> Result<Self, WalletError> {
        let File { chain, address, witness } = stored::import(files, path, KIND, MAX_FILE_BYTES).await?;
        let witness =
            Witness::decode(&witness, &KeySet::default(), 1).map_err(|error| stored::damaged(path, error))?;
        Ok(Self { chain, address, witness })
    }

    /// Writes it as JSON.
    pub async fn save(&self, files: &impl Files, path: &Path) -> Result<(), WalletError> {
        let witness = self.witness.encode(&KeySet::default());
        stored::export(files, path, KIND, &File { chain: self.chain, address: self.address, witness }).await
    }

    /// The payee, if the request is for the chain with this genesis hash.
    pub fn payee(&self, chain: Hash) -> Result<Address, WalletError> {
        let wrong = WalletError::WrongChain { expected: chain, found: self.chain };
        (self.chain == chain).then_some(self.address).ok_or(wrong)
    }

    /// The height that its proof is from. A payer can bring it up to date for τ − 2 blocks.
    pub fn height(&self) -> Height {
        self.witness.height()
    }
}
