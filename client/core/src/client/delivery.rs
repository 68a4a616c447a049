//! Getting transactions into blocks. Sending one again is always safe: it takes effect at most once.

use std::collections::BTreeMap;
use std::time::Duration;

use tamandua_ledger::{ChainParams, Height, Transaction, TxId};

use super::{Client, ClientError, Fault, Head, TxStatus};
use crate::protocol::{Admission, MAX_BATCH, MAX_REQUEST_BYTES, Refusal, Request, Response};

/// An archive that gets nothing landed in this many block times is stalling.
const PATIENCE_BLOCKS: u32 = 5;
/// With no new block for this long, and for `PATIENCE_BLOCKS` twice over, waiting is given up.
pub(crate) const STANDSTILL: Duration = Duration::from_secs(30);
/// How often the head is asked for in a block time.
const POLLS_PER_BLOCK: u32 = 10;

impl Client {
    /// Hands `transactions` to one archive, or to the next if it takes none of them. Even after an error
    /// they may land: an archive that refuses a transaction has still seen it.
    pub fn submit(&mut self, transactions: &[Transaction]) -> Result<Vec<Admission>, ClientError> {
        let mut admissions = Vec::new();
        for batch in batches(transactions) {
            let request = Request::Submit { transactions: batch.to_vec() };
            admissions.extend(self.sources.first(|archive| match archive.ask(&request)? {
                Response::Submitted(answers) if answers.len() != batch.len() => Err(Fault::off_topic()),
                Response::Submitted(answers) if answers.contains(&Admission::Accepted) => Ok(answers),
                Response::Submitted(answers) => Err(Fault::Refused(match answers.into_iter().next() {
                    Some(Admission::Refused(reason)) => Refusal::Transaction(reason),
                    _ => Refusal::Busy,
                })),
                _ => Err(Fault::off_topic()),
            })?);
        }
        Ok(admissions)
    }

    /// Sends `transactions` and follows them until each has landed or expired, turning to another archive
    /// whenever one stalls. `settled` hears of each once, with its place in `transactions`.
    ///
    /// It gives up only when the chain cannot be seen to move. The rest are then pending, not failed.
    pub fn deliver(
        &mut self,
        transactions: &[Transaction],
        mut settled: impl FnMut(usize, TxStatus),
    ) -> Result<(), ClientError> {
        let block_time = self.chain.params.block_time();
        let mut delivery = Delivery::new(transactions, &self.chain.params, self.clock.now_ms());
        loop {
            let result = self.advance(&mut delivery, &mut settled);
            if delivery.open.is_empty() {
                return Ok(());
            }
            match result {
                Err(error @ ClientError::Trust(_)) => return Err(error),
                Err(error) if delivery.is_at_standstill(self.clock.now_ms()) => return Err(error),
                Ok(head) if delivery.is_at_standstill(self.clock.now_ms()) => {
                    return Err(ClientError::Standstill(head));
                }
                _ => self.clock.sleep(block_time / POLLS_PER_BLOCK),
            }
        }
    }

    /// One round of offering and looking. Gives the height that it looked at.
    fn advance(
        &mut self,
        delivery: &mut Delivery<'_>,
        settled: &mut impl FnMut(usize, TxStatus),
    ) -> Result<Height, ClientError> {
        let offer = delivery.offer(self.clock.now_ms());
        if offer == Offer::Elsewhere {
            self.sources.rotate();
        }
        if offer != Offer::None {
            let open = delivery.open_in_order();
            let is_taken = self.submit(&open).is_ok_and(|answers| !answers.contains(&Admission::Busy));
            delivery.offered(is_taken, self.clock.now_ms());
        }
        let head = self.head()?;
        delivery.offered_at.get_or_insert(head.height());
        if head.height() > delivery.height {
            self.settle(&head, delivery, settled)?;
            (delivery.height, delivery.moved_ms) = (head.height(), self.clock.now_ms());
        }
        Ok(head.height())
    }

    fn settle(
        &mut self,
        head: &Head,
        delivery: &mut Delivery<'_>,
        settled: &mut impl FnMut(usize, TxStatus),
    ) -> Result<(), ClientError> {
        let ids: Vec<TxId> = delivery.open.keys().copied().collect();
        for landed in self.receipts(head, &ids)? {
            delivery.close(landed.receipt.id, TxStatus::Landed(landed), settled);
            delivery.progress_ms = self.clock.now_ms();
        }
        for transaction in delivery.open_in_order().iter().filter(|open| open.body().last <= head.height()) {
            delivery.close(transaction.id(), self.status(head, transaction)?, settled);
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

#[derive(PartialEq, Eq)]
enum Offer {
    None,
    Here,
    Elsewhere,
}

/// When to offer again, and when to give up. It is told the time, and does nothing itself.
struct Delivery<'a> {
    transactions: &'a [Transaction],
    /// Each unsettled id with its places in `transactions`.
    open: BTreeMap<TxId, Vec<usize>>,
    block_time_ms: u64,
    /// The height up to which receipts were looked for, and when it was first seen.
    height: Height,
    moved_ms: u64,
    /// When a receipt last came, or the archive was last changed.
    progress_ms: u64,
    /// The height at which the current archive took over.
    offered_at: Option<Height>,
    /// How many blocks an archive has to land everything. A trickle of receipts does not extend it.
    turn_blocks: u64,
    /// When to offer again what the archive had no room for.
    retry_ms: Option<u64>,
}

impl<'a> Delivery<'a> {
    fn new(transactions: &'a [Transaction], params: &ChainParams, now_ms: u64) -> Self {
        let mut open = BTreeMap::<_, Vec<_>>::new();
        transactions.iter().enumerate().for_each(|(place, tx)| open.entry(tx.id()).or_default().push(place));
        let block_time_ms = params.block_time().as_millis() as u64;
        // A receipt is proved two blocks after the offer at the soonest.
        let turn_blocks = (params.tau() / 4).max(2);
        let (moved_ms, progress_ms, retry_ms) = (now_ms, now_ms, Some(now_ms));
        Self {
            transactions,
            open,
            block_time_ms,
            height: Height(0),
            moved_ms,
            progress_ms,
            offered_at: None,
            turn_blocks,
            retry_ms,
        }
    }

    fn open_in_order(&self) -> Vec<Transaction> {
        self.transactions
            .iter()
            .filter(|transaction| self.open.contains_key(&transaction.id()))
            .cloned()
            .collect()
    }

    fn patience_ms(&self) -> u64 {
        self.block_time_ms * u64::from(PATIENCE_BLOCKS)
    }

    fn offer(&mut self, now_ms: u64) -> Offer {
        let is_overdue = self.offered_at.is_some_and(|height| self.height >= height.plus(self.turn_blocks));
        if is_overdue || now_ms >= self.progress_ms + self.patience_ms() {
            (self.progress_ms, self.offered_at) = (now_ms, None);
            Offer::Elsewhere
        } else if self.retry_ms.is_some_and(|retry_ms| now_ms >= retry_ms) {
            Offer::Here
        } else {
            Offer::None
        }
    }

    fn offered(&mut self, is_taken: bool, now_ms: u64) {
        self.retry_ms = (!is_taken).then_some(now_ms + self.block_time_ms);
    }

    fn close(&mut self, id: TxId, status: TxStatus, settled: &mut impl FnMut(usize, TxStatus)) {
        self.open.remove(&id).into_iter().flatten().for_each(|place| settled(place, status.clone()));
    }

    fn is_at_standstill(&self, now_ms: u64) -> bool {
        now_ms >= self.moved_ms + (STANDSTILL.as_millis() as u64).max(2 * self.patience_ms())
    }
}
