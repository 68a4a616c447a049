//! Sending transactions, and learning what became of them.

use std::time::Duration;

use tamandua_ledger::{Action, Address, Body, Transaction, TxId};

use crate::host::block;
use crate::{Admission, Client, ClientError, Delivery, Head, Landed, TxStatus};

impl Client {
    /// A body that is valid for τ blocks from `head` on, with the fee that its weight costs there.
    pub fn body(&self, head: &Head, signer: Address, actions: Vec<Action>, salt: [u8; 16]) -> Body {
        self.0.body(head, signer, actions, salt)
    }

    /// Hands `transactions` to one archive, or to the next if it takes none of them. Even after an error
    /// they may land: an archive that refuses a transaction has still seen it.
    pub fn submit(&mut self, transactions: &[Transaction]) -> Result<Vec<Admission>, ClientError> {
        block(self.0.submit(transactions))
    }

    /// Sends `transactions` and follows them until each has landed or expired, turning to another archive
    /// whenever one stalls. `settled` hears of each once, with its place in `transactions`.
    ///
    /// It gives up only when the chain has forked or cannot be seen to move, or when all that is left is past its range
    /// and no archive shows what became of it. The rest are then pending, not failed.
    pub fn deliver(
        &mut self,
        transactions: &[Transaction],
        mut settled: impl FnMut(usize, TxStatus),
    ) -> Result<(), ClientError> {
        self.deliver_dyn(transactions, &mut settled)
    }

    fn deliver_dyn(
        &mut self,
        transactions: &[Transaction],
        settled: &mut dyn FnMut(usize, TxStatus),
    ) -> Result<(), ClientError> {
        block(self.0.deliver(transactions, settled))
    }

    /// One round of [`deliver`](Self::deliver), for a program that goes on sending while it follows. It offers
    /// what is due, looks for receipts, and gives the time until another round is worth making. `settled` is handed
    /// each transaction that has landed or expired.
    ///
    /// It fails where `deliver` would give up. The rest stay pending, and a later round may yet settle them.
    ///
    /// ```no_run
    /// # use tamandua_client::{Delivery, Wallet};
    /// # fn orders() -> Vec<tamandua_ledger::Action> { Vec::new() }
    /// # let mut wallet = Wallet::open("wallet".as_ref())?;
    /// # let key = Wallet::keystore("wallet".as_ref()).unlock("shop", None)?;
    /// let mut delivery = Delivery::new();
    /// loop {
    ///     for order in orders() {
    ///         let transaction = wallet.sign(&key, vec![order])?;
    ///         wallet.record(&transaction)?;
    ///         delivery.add(transaction);
    ///     }
    ///     let pause = wallet.client().advance(&mut delivery, |transaction, status| {
    ///         println!("{} {}", transaction.id(), status.name());
    ///     })?;
    ///     std::thread::sleep(pause);
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn advance(
        &mut self,
        delivery: &mut Delivery,
        mut settled: impl FnMut(Transaction, TxStatus),
    ) -> Result<Duration, ClientError> {
        self.advance_dyn(delivery, &mut settled)
    }

    fn advance_dyn(
        &mut self,
        delivery: &mut Delivery,
        settled: &mut dyn FnMut(Transaction, TxStatus),
    ) -> Result<Duration, ClientError> {
        block(self.0.advance(delivery, settled))
    }

    /// The receipts that one archive shows for `ids`, each once. It may hide some, but cannot make any up.
    pub fn receipts(&mut self, head: &Head, ids: &[TxId]) -> Result<Vec<Landed>, ClientError> {
        block(self.0.receipts(head, ids))
    }

    /// The receipt of `id`, if any archive shows one.
    pub fn receipt(&mut self, head: &Head, id: TxId) -> Result<Option<Landed>, ClientError> {
        block(self.0.receipt(head, id))
    }

    /// Where `transaction` stands at `head`. Once its range is over, the answer is never `Pending`.
    ///
    /// Another sponsor may have carried a sponsored body first. That body's receipt is then the answer, so `Expired`
    /// always means that it never took effect.
    pub fn status(&mut self, head: &Head, transaction: &Transaction) -> Result<TxStatus, ClientError> {
        block(self.0.status(head, transaction))
    }

    /// The receipt of what `transaction` carries for a vault or a holder, if any archive shows one. The transaction's
    /// own has only the fee, and whether it worked.
    pub fn carried(&mut self, head: &Head, transaction: &Transaction) -> Result<Option<Landed>, ClientError> {
        block(self.0.carried(head, transaction))
    }
}
