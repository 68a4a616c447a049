//! From actions to a signed transaction, whoever pays its fee.

use tamandua_ledger::modules::carrier::Sponsored;
use tamandua_ledger::{Action, Address, Body, Protocol, Transaction};
use tamandua_primitives::{Signature, SigningKey};

use super::once::Once;
use super::{Wallet, WalletError};
use crate::{Head, Host};

/// The key whose money moves, and the one that pays the fee if that is another.
#[derive(Clone, Copy, Debug)]
pub struct Payer<'a> {
    key: &'a SigningKey,
    sponsor: Option<&'a SigningKey>,
}

impl<'a> Payer<'a> {
    /// `key`, with its fees paid by `sponsor` if there is one.
    pub fn new(key: &'a SigningKey, sponsor: Option<&'a SigningKey>) -> Self {
        Self { key, sponsor }
    }

    /// The account whose money moves.
    pub fn address(&self) -> Address {
        Address(self.key.public_key())
    }

    pub(super) fn sponsor(&self) -> Option<Address> {
        self.sponsor.map(|key| Address(key.public_key()))
    }
}

/// What a holder signs in place of `body`.
pub(super) fn sponsored(Body { signer, first, last, salt, actions, .. }: Body) -> Sponsored {
    Sponsored { holder: signer, first, last, salt, actions }
}

impl<H: Host> Wallet<'_, H> {
    /// Signs `actions` with the fee that they cost now, once proofs show that the payer can afford them.
    pub async fn sign(&mut self, payer: Payer<'_>, actions: Vec<Action>) -> Result<Transaction, WalletError> {
        let head = self.head().await?;
        let transaction = self.signed(&head, payer, actions, None)?;
        self.check(&head, &transaction).await.map(|()| transaction)
    }

    /// Signs `actions` for a sponsor elsewhere, who has τ blocks to [`sign`](Self::sign) and send the result.
    /// [`status`](Self::status) tells what became of it, by the id of what the action carries.
    pub async fn for_sponsor(
        &mut self,
        key: &SigningKey,
        actions: Vec<Action>,
    ) -> Result<Action, WalletError> {
        let head = self.head().await?;
        let body = self.body(&head, Address(key.public_key()), actions)?;
        let action = sponsored(body.clone()).sign(self.client.chain(), key)?;
        // A carrier that nobody signs stands for the sponsor's, so that the feed and `status` know of the body.
        self.folder()
            .record(&Transaction::new(Body { actions: vec![action.clone()], ..body }, Signature([0; 64]))?)
            .await?;
        Ok(action)
    }

    pub(super) fn signed(
        &self,
        head: &Head,
        payer: Payer<'_>,
        actions: Vec<Action>,
        once: Option<&Once>,
    ) -> Result<Transaction, WalletError> {
        let (chain, is_sponsored) = (self.client.chain(), payer.sponsor.is_some());
        let body = match once {
            None => self.body(head, payer.address(), actions)?,
            Some(once) => {
                once.stamp(self.body(head, payer.address(), once.blank(is_sponsored))?, is_sponsored)
            }
        };
        let Some(sponsor) = payer.sponsor else { return Ok(body.sign(chain, payer.key)?) };
        let action = sponsored(body).sign(chain, payer.key)?;
        Ok(self.body(head, Address(sponsor.public_key()), vec![action])?.sign(chain, sponsor)?)
    }

    pub(super) fn body(
        &self,
        head: &Head,
        payer: Address,
        actions: Vec<Action>,
    ) -> Result<Body, WalletError> {
        Protocol::of(head.summary().version).has_actions(&actions)?;
        // An earlier protocol would take the payment, and anyone could then take the money.
        Protocol::latest().admits_parties(payer, &actions)?;
        Ok(self.client.body(head, payer, actions, self.salt()?))
    }

    /// Sixteen bytes that nobody can guess, as a new vault or asset needs.
    pub fn salt(&self) -> Result<[u8; 16], WalletError> {
        let mut salt = [0; 16];
        match self.salts {
            Some(salts) => salt = salts(),
            None => self.client.host().fill_random(&mut salt).map_err(WalletError::Randomness)?,
        }
        Ok(salt)
    }
}
