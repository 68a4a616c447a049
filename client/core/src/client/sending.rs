//! Getting transactions into blocks. Sending one again is always safe: it takes effect at most once.

use std::collections::BTreeMap;
use std::time::Duration;

use tamandua_ledger::{Height, Transaction, TxId};
use tamandua_protocol::{Admission, MAX_BATCH, MAX_REQUEST_BYTES, Refusal, Request, Response};

use super::delivery::{Offer, Pace};
use super::{Client, ClientError, Delivery, Fault, Head, TxStatus};
use crate::Host;

/// How often the head is asked for in a block time.
const POLLS_PER_BLOCK: u32 = 10;

impl<H: Host> Client<H> {
    /// Hands `transactions` to one archive, or to the next if it takes none of them. Even after an error
    /// they may land: an archive that refuses a transaction has still seen it.
    pub async fn submit(&mut self, transactions: &[Transaction]) -> Result<Vec<Admission>, ClientError> {
        let mut admissions = Vec::new();
        for batch in batches(transactions) {
            let request = Request::Submit { transactions: batch.to_vec() };
            admissions.extend(
                self.sources
                    .first(async |archive| match archive.ask(&request).await? {
                        Response::Submitted(answers) if answers.len() != batch.len() => {
                            Err(Fault::off_topic())
                        }
                        Response::Submitted(answers) if answers.contains(&Admission::Accepted) => Ok(answers),
                        Response::Submitted(answers) => {
                            Err(Fault::Refused(match answers.into_iter().next() {
                                Some(Admission::Refused(reason)) => Refusal::Transaction(reason),
                                _ => Refusal::Busy,
                            }))
                        }
                        _ => Err(Fault::off_topic()),
                    })
                    .await?,
            );
        }
        Ok(admissions)
    }

    /// Runs a [`Delivery`] of `transactions` to its end. `settled` hears of each once, with its place among them.
    pub async fn deliver(
        &mut self,
        transactions: &[Transaction],
        mut settled: impl FnMut(usize, TxStatus),
    ) -> Result<(), ClientError> {
        let (mut delivery, mut places) = (Delivery::new(), BTreeMap::<_, Vec<_>>::new());
        for (place, transaction) in transactions.iter().enumerate() {
            places.entry(transaction.id()).or_default().push(place);
            delivery.add(transaction.clone());
        }
        let mut tell = |transaction: Transaction, status: TxStatus| {
            places[&transaction.id()].iter().for_each(|&place| settled(place, status.clone()));
        };
        loop {
            let pause = self.advance(&mut delivery, &mut tell).await?;
            if delivery.is_done() {
                return Ok(());
            }
            self.host.sleep(pause).await;
        }
    }

    /// One round of `delivery`: it offers what is due, and looks for receipts. `settled` is handed each transaction
    /// that has landed or expired. Gives the time until another round is worth making.
    pub async fn advance(
        &mut self,
        delivery: &mut Delivery,
        mut settled: impl FnMut(Transaction, TxStatus),
    ) -> Result<Duration, ClientError> {
        let (pace, pause) = (Pace::of(&self.chain.params), self.chain.params.block_time() / POLLS_PER_BLOCK);
        if delivery.is_done() {
            return Ok(pause);
        }
        self.offer(delivery, &pace).await;
        let (looked, now_ms) = (self.look(delivery, &pace, &mut settled).await, self.host.now_ms());
        delivery.end_round(now_ms);
        match looked {
            _ if delivery.is_done() => Ok(pause),
            Err(error @ (ClientError::Trust(_) | ClientError::Stopped(_))) => Err(error),
            _ if !delivery.is_at_standstill(&pace, now_ms) => {
                delivery.check_provable(&pace, now_ms).map(|()| pause)
            }
            Err(error) => Err(error),
            Ok(height) => Err(ClientError::Standstill(height)),
        }
    }

    async fn offer(&mut self, delivery: &mut Delivery, pace: &Pace) {
        let Offer { transactions, is_elsewhere } = delivery.offer(pace, self.host.now_ms());
        if is_elsewhere {
            self.sources.rotate();
        }
        if !self.submit(&transactions).await.is_ok_and(|answers| !answers.contains(&Admission::Busy)) {
            delivery.was_turned_away(pace, self.host.now_ms());
        }
    }

    /// Gives the height that it looked at.
    async fn look(
        &mut self,
        delivery: &mut Delivery,
        pace: &Pace,
        settled: &mut impl FnMut(Transaction, TxStatus),
    ) -> Result<Height, ClientError> {
        let head = self.head().await?;
        if delivery.sees(head.height()) {
            self.settle(&head, delivery, pace, settled).await?;
            delivery.has_searched(head.height(), self.host.now_ms());
        }
        Ok(head.height())
    }

    async fn settle(
        &mut self,
        head: &Head,
        delivery: &mut Delivery,
        pace: &Pace,
        settled: &mut impl FnMut(Transaction, TxStatus),
    ) -> Result<(), ClientError> {
        let ids: Vec<TxId> = delivery.pending().map(Transaction::id).collect();
        for landed in self.receipts(head, &ids).await? {
            if let Some(transaction) = delivery.has_landed(landed.receipt.id, self.host.now_ms()) {
                settled(transaction, TxStatus::Landed(landed));
            }
        }
        for transaction in delivery.due_for_proof(head.height(), self.host.now_ms()) {
            match self.status(head, &transaction).await {
                Ok(status) => {
                    delivery.remove(transaction.id());
                    settled(transaction, status);
                }
                // A failure takes seconds, so the others wait for the next block.
                Err(error) => {
                    delivery.was_not_proved(transaction.id(), error, pace, self.host.now_ms());
                    break;
                }
            }
        }
        Ok(())
    }
}

/// Runs of transactions that each fit in a request.
fn batches(mut rest: &[Transaction]) -> impl Iterator<Item = &[Transaction]> {
    std::iter::from_fn(move || {
        let mut bytes = 64;
        let fitting = rest.iter().take(MAX_BATCH).take_while(|transaction| {
            bytes += transaction.encoded_len();
            bytes <= MAX_REQUEST_BYTES
        });
        let batch;
        (batch, rest) = rest.split_at(fitting.count());
        Some(batch).filter(|batch| !batch.is_empty())
    })
}
