//! A transaction as a file, on its way to a signer with no network and back.

use std::path::Path;

use tamandua_client_core::wallet as core;
use tamandua_ledger::{Action, Address, Amount, Body, Chain, Height, Transaction};
use tamandua_primitives::SigningKey;

use crate::host::{Native, block};
use crate::{Head, Wallet, WalletError};

/// A transaction for one chain, signed or not.
#[derive(Clone, Debug)]
pub struct Draft(core::Draft);

impl Draft {
    /// Reads what [`save`](Self::save) wrote.
    pub fn load(path: &Path) -> Result<Self, WalletError> {
        block(core::Draft::load(&Native::default(), path)).map(Self)
    }

    /// Writes it as JSON.
    pub fn save(&self, path: &Path) -> Result<(), WalletError> {
        block(self.0.save(&Native::default(), path))
    }

    /// The chain that the file names. A signature covers its hash alone.
    pub fn chain(&self) -> &Chain {
        self.0.chain()
    }

    /// What is signed.
    pub fn body(&self) -> &Body {
        self.0.body()
    }

    /// Raises its fee to `fee`, which takes any signature off. With room to spare it outlasts a rise of the price.
    pub fn raise_fee(&mut self, fee: Amount) -> Result<(), WalletError> {
        self.0.raise_fee(fee)
    }

    /// Signs it.
    pub fn sign(&mut self, key: &SigningKey) -> Result<(), WalletError> {
        self.0.sign(key)
    }
}

impl Wallet {
    /// An unsigned transaction that is valid for τ blocks from `first`, or from the next block if that is later.
    pub fn prepare(
        &mut self,
        head: &Head,
        payer: Address,
        actions: Vec<Action>,
        first: Height,
    ) -> Result<Draft, WalletError> {
        block(self.core().prepare(head, payer, actions, first)).map(Draft)
    }

    /// Proves that the payer can afford `draft` as it now is.
    pub fn check_draft(&mut self, head: &Head, draft: &Draft) -> Result<(), WalletError> {
        block(self.core().check_draft(head, &draft.0))
    }

    /// The transaction of a draft that is signed, and is for this wallet's chain.
    pub fn signed(&self, draft: &Draft) -> Result<Transaction, WalletError> {
        draft.0.signed(self.client.chain())
    }
}
