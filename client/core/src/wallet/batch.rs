//! Many payments, each made once however often the batch is interrupted and run again.
//!
//! Each row is a transaction of its own. It is in the journal, and the journal is synced, before it leaves. A
//! row is signed anew only once the journal's transaction is proved expired or failed. So at any moment a row has
//! at most one transaction that can still pay it. An outcome that a crash keeps from the journal is proved again.

use std::path::PathBuf;

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::modules::bank;
use tamandua_ledger::{
    Action, Address, Amount, Height, InvalidTransaction, Outcome, Protocol, Transaction, TxId,
};
use tamandua_primitives::{Hash, SigningKey};

use super::{Folder, Wallet, WalletError, stored};
use crate::{Client, Files, Head, Host, Landed, TxStatus};

/// How many rows are signed at once. Later ones wait, so that their ranges do not run out in a queue.
const WAVE: usize = 1000;
/// How often one run signs a row whose transactions keep expiring.
const ATTEMPTS: usize = 3;
const MAX_JOURNAL_BYTES: usize = 64 << 20;

/// One row.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize)]
pub struct Payment {
    /// The payee.
    pub to: Address,
    /// What they get.
    pub amount: Amount,
    /// The payer's note. It does not go on the chain.
    pub reference: String,
}

impl Payment {
    fn actions(&self) -> Vec<Action> {
        vec![bank::Action::Transfer { to: self.to, amount: self.amount }.into()]
    }
}

/// Where a row stands, by its latest transaction.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum RowStatus {
    /// It was never signed.
    Unsent,
    /// Its transaction may have left, and may still land.
    Pending(Transaction),
    /// It is paid.
    Committed { id: TxId, height: Height, fee: Amount },
    /// Its transaction paid the fee and nothing else, for the reason with this code.
    Failed { id: TxId, height: Height, fee: Amount, code: String },
    /// Its transaction is proved never to have landed.
    Expired { id: TxId },
}

impl RowStatus {
    /// `unsent`, `pending`, `committed`, `failed` or `expired`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Unsent => "unsent",
            Self::Pending(_) => "pending",
            Self::Committed { .. } => "committed",
            Self::Failed { .. } => "failed",
            Self::Expired { .. } => "expired",
        }
    }

    /// Its transaction.
    pub fn id(&self) -> Option<TxId> {
        match self {
            Self::Unsent => None,
            Self::Pending(transaction) => Some(transaction.id()),
            Self::Committed { id, .. } | Self::Failed { id, .. } | Self::Expired { id } => Some(*id),
        }
    }

    fn of(transaction: &Transaction, status: TxStatus) -> Self {
        let id = transaction.id();
        match status {
            TxStatus::Pending => Self::Pending(transaction.clone()),
            TxStatus::Expired => Self::Expired { id },
            TxStatus::Landed(Landed { receipt, height, .. }) => match receipt.outcome {
                Outcome::Applied { .. } => Self::Committed { id, height, fee: receipt.fee },
                Outcome::Failed { failure, .. } => {
                    Self::Failed { id, height, fee: receipt.fee, code: failure.code().to_owned() }
                }
            },
        }
    }

    /// Whether no transaction has paid it, and none can.
    fn is_owed(&self) -> bool {
        !matches!(self, Self::Pending(_) | Self::Committed { .. })
    }
}

#[derive(BorshSerialize, BorshDeserialize)]
struct Journal {
    /// Of the chain, the payer and the rows.
    digest: Hash,
    rows: Vec<RowStatus>,
    /// All fees that were paid, those of failed attempts too.
    fees: Amount,
}

/// A batch with its journal. While it is open, nobody else can open it.
pub struct Batch<H: Files> {
    id: String,
    payer: Address,
    payments: Vec<Payment>,
    total: Amount,
    journal: Journal,
    path: PathBuf,
    has_sent: bool,
    _lock: H::Lock,
}

impl<H: Host> Batch<H> {
    /// Its id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Each row with where it stands.
    pub fn rows(&self) -> impl Iterator<Item = (&Payment, &RowStatus)> {
        self.payments.iter().zip(&self.journal.rows)
    }

    /// The sum of all rows.
    pub fn total(&self) -> Amount {
        self.total
    }

    /// The fees that it has paid so far, over all its runs.
    pub fn fees_paid(&self) -> Amount {
        self.journal.fees
    }

    /// Whether a transaction has left since it was opened, or one from before may still land.
    pub fn is_under_way(&self) -> bool {
        self.has_sent || self.journal.rows.iter().any(|row| matches!(row, RowStatus::Pending(_)))
    }

    /// The amounts and the fees of the rows that are neither paid nor on their way.
    pub fn cost(&self, client: &Client<H>, head: &Head) -> (Amount, Amount) {
        let owed = self.rows().filter(|(_, status)| status.is_owed());
        owed.fold((Amount::ZERO, Amount::ZERO), |(amounts, fees), (payment, _)| {
            let fee = client.body(head, self.payer, payment.actions(), [0; 16]).fee;
            (amounts.saturating_add(payment.amount), fees.saturating_add(fee))
        })
    }

    fn places(&self, wanted: impl Fn(&RowStatus) -> bool) -> Vec<usize> {
        (0..self.payments.len()).filter(|&place| wanted(&self.journal.rows[place])).collect()
    }

    async fn save(&self, files: &H) -> Result<(), WalletError> {
        stored::write(files, &self.path, &self.journal).await?;
        // The folders may be new too, and a journal that vanished with them would have every row paid again.
        for folder in self.path.ancestors().skip(2).take(2) {
            files.sync_folder(folder).await?;
        }
        Ok(())
    }
}

fn is_valid_id(id: &str) -> bool {
    id.len() <= 64
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

impl<H: Host> Folder<'_, H> {
    /// Opens the batch `id`, new or begun. With no id it takes one from the payer and the rows, so that the same
    /// file is the same batch. Nothing is recorded until it is run.
    pub async fn batch(
        &self,
        id: Option<&str>,
        payer: Address,
        payments: Vec<Payment>,
    ) -> Result<Batch<H>, WalletError> {
        let digest = Hash::of("tamandua/wallet/batch", &(self.chain.hash, payer, &payments));
        let id = id.map_or_else(|| hex::encode(&digest.0[..8]), str::to_owned);
        if !is_valid_id(&id) {
            return Err(WalletError::BadBatchId);
        }
        let total = payments.iter().try_fold(Amount::ZERO, |sum, payment| sum.checked_add(payment.amount));
        let total = total.ok_or(WalletError::BatchTooLarge)?;
        let folder = self.dir.join("batches").join(self.tag());
        let lock = self.host.try_lock(&folder.join(format!("{id}.lock"))).await?;
        let lock = lock.ok_or_else(|| WalletError::BatchInUse(id.clone()))?;
        let path = folder.join(format!("{id}.journal"));
        let fresh = || Journal { digest, rows: vec![RowStatus::Unsent; payments.len()], fees: Amount::ZERO };
        let journal = stored::read(self.host, &path, MAX_JOURNAL_BYTES).await?.unwrap_or_else(fresh);
        if journal.digest != digest || journal.rows.len() != payments.len() {
            return Err(WalletError::BatchChanged(id));
        }
        Ok(Batch { id, payer, payments, total, journal, path, has_sent: false, _lock: lock })
    }
}

impl<H: Host> Wallet<'_, H> {
    /// Proves that the payer has enough for the batch's [cost](Batch::cost).
    pub async fn check_batch(&mut self, head: &Head, batch: &Batch<H>) -> Result<(), WalletError> {
        // Before the first row is paid, and not when this one's turn comes.
        let mut owed = batch.rows().filter(|(_, status)| status.is_owed());
        owed.try_for_each(|(payment, _)| Protocol::latest().admits_parties(batch.payer, &payment.actions()))?;
        let (amounts, fees) = batch.cost(self.client, head);
        self.check_affordable(head, batch.payer, amounts.saturating_add(fees)).await
    }

    /// Settles what an earlier run left open, then pays the rest. A row that fails is left to the next run,
    /// since each attempt costs a fee. `progress` hears of each row that is paid.
    pub async fn run_batch(
        &mut self,
        batch: &mut Batch<H>,
        key: &SigningKey,
        mut progress: impl FnMut(),
    ) -> Result<(), WalletError> {
        if key.public_key() != batch.payer.0 {
            return Err(InvalidTransaction::Signer.into());
        }
        self.settle_rows(batch, &mut progress).await?;
        let mut owed = batch.places(RowStatus::is_owed);
        if !owed.is_empty() {
            let head = self.head().await?;
            self.check_batch(&head, batch).await?;
        }
        for _ in 0..ATTEMPTS {
            for wave in owed.chunks(WAVE) {
                self.sign_rows(batch, key, wave).await?;
                self.settle_rows(batch, &mut progress).await?;
            }
            owed = batch.places(|row| matches!(row, RowStatus::Expired { .. }));
        }
        Ok(())
    }

    async fn sign_rows(
        &mut self,
        batch: &mut Batch<H>,
        key: &SigningKey,
        places: &[usize],
    ) -> Result<(), WalletError> {
        let head = self.wait_for(Height(0), |_| ()).await?;
        for &place in places {
            let body = self.body(&head, batch.payer, batch.payments[place].actions())?;
            batch.journal.rows[place] = RowStatus::Pending(body.sign(self.client.chain(), key)?);
        }
        Ok(())
    }

    /// Sends the pending rows, and waits for the proof of what became of each.
    async fn settle_rows(
        &mut self,
        batch: &mut Batch<H>,
        progress: &mut impl FnMut(),
    ) -> Result<(), WalletError> {
        let pending = batch.journal.rows.iter().enumerate().filter_map(|(place, row)| match row {
            RowStatus::Pending(transaction) => Some((place, transaction.clone())),
            _ => None,
        });
        let (places, transactions): (Vec<_>, Vec<_>) = pending.unzip();
        if places.is_empty() {
            return Ok(());
        }
        batch.save(self.client.host()).await?;
        batch.has_sent = true;
        let journal = &mut batch.journal;
        let result = self
            .client
            .deliver(&transactions, |index, status| {
                if let TxStatus::Landed(landed) = &status {
                    journal.fees = journal.fees.saturating_add(landed.receipt.fee);
                }
                let row = RowStatus::of(&transactions[index], status);
                if matches!(row, RowStatus::Committed { .. }) {
                    progress();
                }
                journal.rows[places[index]] = row;
            })
            .await;
        let saved = batch.save(self.client.host()).await;
        self.after_delivery(result).await.and(saved)
    }
}
