//! A transaction as a file, on its way to a signer with no network and back.
//!
//! The file holds the body's bytes and no description of them, so what a signer is shown is what it signs.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tamandua_ledger::limits::MAX_TRANSACTION_BYTES;
use tamandua_ledger::{Action, Address, Amount, Body, Chain, Height, Skip, Transaction};
use tamandua_primitives::{Signature, SigningKey, codec};

use super::{Wallet, WalletError, stored};
use crate::{Files, Head, Host};

const KIND: &str = "transaction file";

#[derive(Serialize, Deserialize)]
struct File {
    chain: Chain,
    #[serde(with = "hex")]
    body: Vec<u8>,
    /// Empty until it is signed.
    #[serde(with = "hex")]
    signature: Vec<u8>,
}

/// A transaction for one chain, signed or not.
#[derive(Clone, Debug)]
pub struct Draft {
    chain: Chain,
    transaction: Transaction,
}

const NO_SIGNATURE: Signature = Signature([0; 64]);

impl Draft {
    /// Reads what [`save`](Self::save) wrote.
    pub async fn load(files: &impl Files, path: &Path) -> Result<Self, WalletError> {
        let file: File = stored::import(files, path, KIND, 2 * MAX_TRANSACTION_BYTES + 4096).await?;
        let body =
            codec::decode(&file.body, MAX_TRANSACTION_BYTES).map_err(|error| stored::damaged(path, error))?;
        let signature = file.signature.try_into().map_or(NO_SIGNATURE, Signature);
        Ok(Self { chain: file.chain, transaction: Transaction::new(body, signature)? })
    }

    /// Writes it as JSON.
    pub async fn save(&self, files: &impl Files, path: &Path) -> Result<(), WalletError> {
        // A transaction's encoding ends with its signature.
        let encoded = codec::encode(&self.transaction);
        let signature = encoded.last_chunk::<64>().filter(|bytes| **bytes != NO_SIGNATURE.0);
        let (body, signature) =
            (codec::encode(self.body()), signature.map_or(Vec::new(), |bytes| bytes.to_vec()));
        stored::export(files, path, KIND, &File { chain: self.chain.clone(), body, signature }).await
    }

    /// The chain that the file names. A signature covers its hash alone.
    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// What is signed.
    pub fn body(&self) -> &Body {
        self.transaction.body()
    }

    /// Raises its fee to `fee`, which takes any signature off. With room to spare it outlasts a rise of the price.
    pub fn raise_fee(&mut self, fee: Amount) -> Result<(), WalletError> {
        if fee < self.body().fee {
            return Err(WalletError::Unusable(Skip::FeeTooLow(self.body().fee)));
        }
        self.transaction = Transaction::new(Body { fee, ..self.body().clone() }, NO_SIGNATURE)?;
        Ok(())
    }

    /// Signs it.
    pub fn sign(&mut self, key: &SigningKey) -> Result<(), WalletError> {
        self.transaction = self.body().clone().sign(&self.chain, key)?;
        Ok(())
    }

    /// The transaction in it, if that is signed and is for `chain`.
    pub fn signed(&self, chain: &Chain) -> Result<Transaction, WalletError> {
        if self.chain.hash != chain.hash {
            return Err(WalletError::WrongChain { expected: chain.hash, found: self.chain.hash });
        }
        if !Transaction::are_signed(chain, [&self.transaction]) {
            return Err(WalletError::Unsigned);
        }
        let length = self.body().last.0 - self.body().first.0;
        if length >= chain.params.tau() {
            return Err(WalletError::Unusable(Skip::RangeTooLong(chain.params.tau())));
        }
        Ok(self.transaction.clone())
    }
}

impl<H: Host> Wallet<'_, H> {
    /// Proves that the payer can afford `draft` as it now is.
    pub async fn check_draft(&mut self, head: &Head, draft: &Draft) -> Result<(), WalletError> {
        self.check(head, &draft.transaction).await
    }

    /// An unsigned transaction that is valid for τ blocks from `first`, or from the next block if that is later.
    pub async fn prepare(
        &mut self,
        head: &Head,
        payer: Address,
        actions: Vec<Action>,
        first: Height,
    ) -> Result<Draft, WalletError> {
        let body = self.body(head, payer, actions)?;
        let first = first.max(body.first);
        let body = Body { first, last: first.plus(body.last.0 - body.first.0), ..body };
        let transaction = Transaction::new(body, NO_SIGNATURE)?;
        self.check(head, &transaction).await?;
        Ok(Draft { chain: self.client.chain().clone(), transaction })
    }
}
