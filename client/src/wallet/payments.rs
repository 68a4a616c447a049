//! Crediting and paying exactly once, and leaving the fee to a sponsor.

use tamandua_ledger::{Action, Transaction};
use tamandua_primitives::SigningKey;

use crate::host::block;
use crate::{Feed, Head, Order, Page, Paid, Payer, Wallet, WalletError};

impl Wallet {
    /// The next page of `feed`, up to `head`. If one archive's does not add up, the others are asked.
    ///
    /// ```no_run
    /// # use tamandua_client::{Cursor, Feed, Wallet};
    /// # let mut wallet = Wallet::open("wallet".as_ref())?;
    /// # let (shop, saved) = ("tam1…".parse()?, Cursor::default());
    /// let mut feed = Feed::new(shop, saved);
    /// let head = wallet.head()?;
    /// for payment in wallet.payments(&head, &mut feed)?.payments {
    ///     println!("{:?} paid {}; go on from {}", payment.memo.tag, payment.currency.describe(payment.units), payment.cursor);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn payments(&mut self, head: &Head, feed: &mut Feed) -> Result<Page, WalletError> {
        block(self.core().payments(head, feed))
    }

    /// Makes `order` unless the payer has ever made it under `id`, from this wallet or any other. The same id with other
    /// terms is refused. An error means that this call paid nothing.
    pub fn pay_once(&mut self, payer: Payer<'_>, id: &str, order: Order) -> Result<Paid, WalletError> {
        block(self.core().pay_once(payer, id, order))
    }

    /// [`pay_once`](Self::pay_once) up to the sending: a new transaction is signed, recorded and pending.
    pub fn begin_once(&mut self, payer: Payer<'_>, id: &str, order: Order) -> Result<Paid, WalletError> {
        block(self.core().begin_once(payer, id, order))
    }

    /// [`sign`](Self::sign) for a payer who may have a sponsor.
    pub fn sign_as(&mut self, payer: Payer<'_>, actions: Vec<Action>) -> Result<Transaction, WalletError> {
        block(self.core().sign(payer, actions))
    }

    /// Signs `actions` for a sponsor elsewhere, who has τ blocks to [`sign`](Self::sign) and send the result.
    /// [`status`](Self::status) tells what became of it, by the id of what the action carries.
    pub fn for_sponsor(&mut self, key: &SigningKey, actions: Vec<Action>) -> Result<Action, WalletError> {
        block(self.core().for_sponsor(key, actions))
    }

    /// Sixteen bytes that nobody can guess, as a new vault or asset needs.
    pub fn salt(&mut self) -> Result<[u8; 16], WalletError> {
        self.core().salt()
    }
}
