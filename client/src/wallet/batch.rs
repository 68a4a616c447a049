//! Many payments, each made once however often the batch is interrupted and run again.

use std::collections::BTreeMap;

use tamandua_client_core::wallet as core;
use tamandua_ledger::{Address, Amount, Currency};
use tamandua_primitives::SigningKey;

use crate::host::{Native, block};
use crate::{BatchOptions, Head, Order, Payer, Payment, RowStatus, Wallet, WalletError};

/// A batch with its journal. While it is open, nobody else can open it.
pub struct Batch(core::Batch<Native>);

impl Batch {
    /// Its id.
    pub fn id(&self) -> &str {
        self.0.id()
    }

    /// Each row with where it stands.
    pub fn rows(&self) -> impl Iterator<Item = (&Payment, &RowStatus)> {
        self.0.rows()
    }

    /// What each row puts on the chain.
    pub fn orders(&self) -> &[Order] {
        self.0.orders()
    }

    /// The sum of the rows in each currency, in its base units.
    pub fn totals(&self) -> &BTreeMap<Currency, u64> {
        self.0.totals()
    }

    /// The sum of all rows that are in TAM.
    pub fn total(&self) -> Amount {
        self.0.total()
    }

    /// The fees that it has paid so far, over all its runs.
    pub fn fees_paid(&self) -> Amount {
        self.0.fees_paid()
    }

    /// Whether a transaction has left since it was opened, or one from before may still land.
    pub fn is_under_way(&self) -> bool {
        self.0.is_under_way()
    }
}

impl Wallet {
    /// Opens the batch `id`, new or begun. With no id it takes one from the payer and the rows, so that the same
    /// file is the same batch. Nothing is recorded until it is run.
    pub fn batch(
        &self,
        id: Option<&str>,
        payer: Address,
        payments: Vec<Payment>,
    ) -> Result<Batch, WalletError> {
        let mut options = BatchOptions::default();
        options.id = id.map(String::from);
        let row =
            |Payment { to, amount, reference }| (Order::new(to.into(), Currency::Tam, amount.0), reference);
        self.batch_of_orders(payer, payments.into_iter().map(row).collect(), &options)
    }

    /// [`batch`](Self::batch) for any payments. Each row has an amount, and a note that stays off the chain.
    pub fn batch_of_orders(
        &self,
        payer: Address,
        rows: Vec<(Order, String)>,
        options: &BatchOptions,
    ) -> Result<Batch, WalletError> {
        block(self.folder().batch(payer, rows, options)).map(Batch)
    }

    /// Learns from the chain which of the owed rows another home has paid, if the batch has an id for paying once.
    /// Running it does that too.
    pub fn recall_batch(&mut self, head: &Head, batch: &mut Batch) -> Result<(), WalletError> {
        block(self.core().recall_batch(head, &mut batch.0))
    }

    /// The TAM and the fees of the rows that are neither paid nor on their way.
    pub fn batch_cost(&self, head: &Head, batch: &Batch) -> (Amount, Amount) {
        batch.0.cost(&self.client.0, head)
    }

    /// Proves that the payer has enough for [`batch_cost`](Self::batch_cost).
    pub fn check_batch(&mut self, head: &Head, batch: &Batch) -> Result<(), WalletError> {
        block(self.core().check_batch(head, &batch.0))
    }

    /// Settles what an earlier run left open, then pays the rest. A row that fails is left to the next run,
    /// since each attempt costs a fee. `progress` hears of each row that is paid.
    pub fn run_batch(
        &mut self,
        batch: &mut Batch,
        key: &SigningKey,
        mut progress: impl FnMut(),
    ) -> Result<(), WalletError> {
        self.run_batch_as(batch, Payer::new(key, None), &mut progress)
    }

    /// [`run_batch`](Self::run_batch) with the sponsor that the batch was opened for.
    pub fn run_batch_as(
        &mut self,
        batch: &mut Batch,
        payer: Payer<'_>,
        progress: &mut dyn FnMut(),
    ) -> Result<(), WalletError> {
        block(self.core().run_batch(&mut batch.0, payer, progress))
    }
}
