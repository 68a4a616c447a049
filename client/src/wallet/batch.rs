//! Many payments, each made once however often the batch is interrupted and run again.

use tamandua_client_core::wallet as core;
use tamandua_ledger::{Address, Amount};
use tamandua_primitives::SigningKey;

use crate::host::{Native, block};
use crate::{Head, Payment, RowStatus, Wallet, WalletError};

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

    /// The sum of all rows.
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
        block(self.folder().batch(id, payer, payments)).map(Batch)
    }

    /// The amounts and the fees of the rows that are neither paid nor on their way.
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
        self.run_batch_dyn(batch, key, &mut progress)
    }

    fn run_batch_dyn(
        &mut self,
        batch: &mut Batch,
        key: &SigningKey,
        progress: &mut dyn FnMut(),
    ) -> Result<(), WalletError> {
        block(self.core().run_batch(&mut batch.0, key, progress))
    }
}
