//! Paying a batch's rows, wave after wave.

use std::collections::BTreeMap;

use tamandua_ledger::{Amount, Height, InvalidTransaction, Protocol};

use super::{Batch, RowStatus};
use crate::wallet::{Payer, Wallet, WalletError};
use crate::{Head, Host, TxStatus};

/// How many rows are signed at once. Later ones wait, so that their ranges do not run out in a queue.
const WAVE: usize = 1000;
/// How often one run signs a row whose transactions keep expiring.
const ATTEMPTS: usize = 3;

impl<H: Host> Wallet<'_, H> {
    /// Proves that the payer has enough for the batch's [cost](Batch::cost).
    pub async fn check_batch(&mut self, head: &Head, batch: &Batch<H>) -> Result<(), WalletError> {
        // Before the first row is paid, and not when this one's turn comes.
        let actions = Vec::from_iter(
            batch.places(RowStatus::is_owed).into_iter().flat_map(|place| batch.actions(place)),
        );
        Protocol::of(head.summary().version).has_actions(&actions)?;
        Protocol::latest().admits_parties(batch.payer, &actions)?;
        let (fees, sponsor) =
            (batch.cost(self.client, head).1, batch.sponsor.filter(|sponsor| *sponsor != batch.payer));
        if let Some(sponsor) = sponsor {
            self.check_actions(head, sponsor, &[], fees).await?;
        }
        self.check_actions(head, batch.payer, &actions, sponsor.map_or(fees, |_| Amount::ZERO)).await
    }

    /// Learns from the chain which of the owed rows another home has paid, if the batch has an id for paying once.
    pub async fn recall_batch(&mut self, head: &Head, batch: &mut Batch<H>) -> Result<(), WalletError> {
        let owed = batch.places(RowStatus::is_owed);
        let markers = Vec::from_iter(owed.iter().filter_map(|&place| batch.markers.get(place)));
        let ids = self.first_ids(head, &markers).await?;
        let receipts = self.client.receipts(head, &Vec::from_iter(ids.iter().flatten().copied())).await?;
        let found =
            BTreeMap::from_iter(receipts.iter().map(|one| (one.receipt.id, (one.height, one.receipt.fee))));
        for (place, id) in owed.into_iter().zip(ids).filter_map(|(place, id)| Some((place, id?))) {
            let (height, fee) = found.get(&id).copied().unwrap_or((Height(0), Amount::ZERO));
            batch.journal.rows[place] = RowStatus::Committed { id, height, fee };
        }
        Ok(())
    }

    /// The same for rows that have just lost a race, or whose journal is older than the chain.
    async fn recall_now(&mut self, batch: &mut Batch<H>) -> Result<(), WalletError> {
        if batch.markers.is_empty() || batch.places(RowStatus::is_owed).is_empty() {
            return Ok(());
        }
        let head = self.head().await?;
        self.recall_batch(&head, batch).await
    }

    /// Settles what an earlier run left open, then pays the rest. A row that fails is left to the next run,
    /// since each attempt costs a fee. `progress` hears of each row that is paid.
    pub async fn run_batch(
        &mut self,
        batch: &mut Batch<H>,
        payer: Payer<'_>,
        mut progress: impl FnMut(),
    ) -> Result<(), WalletError> {
        if (payer.address(), payer.sponsor()) != (batch.payer, batch.sponsor) {
            return Err(InvalidTransaction::Signer.into());
        }
        self.settle_rows(batch, &mut progress).await?;
        self.recall_now(batch).await?;
        let mut owed = batch.places(RowStatus::is_owed);
        if !owed.is_empty() {
            let head = self.head().await?;
            self.check_batch(&head, batch).await?;
        }
        // The first marker fixes which file the id stands for. So two homes with different files cannot each win some rows.
        if !batch.markers.is_empty() && owed.first() == Some(&0) {
            self.pay_rows(batch, payer, vec![owed.remove(0)], &mut progress).await?;
            if batch.journal.rows[0].is_owed() {
                return Ok(());
            }
            owed.retain(|&place| batch.journal.rows[place].is_owed());
        }
        self.pay_rows(batch, payer, owed, &mut progress).await
    }

    async fn pay_rows(
        &mut self,
        batch: &mut Batch<H>,
        payer: Payer<'_>,
        mut owed: Vec<usize>,
        progress: &mut impl FnMut(),
    ) -> Result<(), WalletError> {
        for _ in 0..ATTEMPTS {
            for wave in owed.chunks(WAVE) {
                self.sign_rows(batch, payer, wave).await?;
                self.settle_rows(batch, progress).await?;
            }
            self.recall_now(batch).await?;
            owed.retain(|&place| matches!(batch.journal.rows[place], RowStatus::Expired { .. }));
        }
        Ok(())
    }

    async fn sign_rows(
        &mut self,
        batch: &mut Batch<H>,
        payer: Payer<'_>,
        places: &[usize],
    ) -> Result<(), WalletError> {
        let head = self.wait_for(Height(0), |_| ()).await?;
        for &place in places {
            let transaction = self.signed(&head, payer, batch.actions(place), batch.markers.get(place))?;
            batch.journal.rows[place] = RowStatus::Pending(transaction);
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
        self.folder().note_sends(&transactions).await?;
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
