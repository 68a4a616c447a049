//! An account's history between two proved balances.
//!
//! Which transactions there are is an archive's word. Each receipt is proved, and so is their sum, so an archive
//! can hide only entries that cancel to the last unit.

use tamandua_ledger::modules::bank;
use tamandua_ledger::{Address, Amount, Height, Outcome, TxId};
use tamandua_primitives::Hash;

use super::{Client, ClientError, Fault, Head, Landed};
use crate::Host;
use tamandua_protocol::{MAX_BATCH, Request, Response};

const MAX_TRANSACTIONS: usize = 500_000;

/// One payment, or a transaction that only cost its fee.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its block's time, in milliseconds since 1970.
    pub time_ms: u64,
    /// Its block.
    pub height: Height,
    /// Its transaction.
    pub id: TxId,
    /// The payer or the payee.
    pub counterparty: Option<Address>,
    /// What came in, in base units, or below zero what went out. The fee is not in it.
    pub change: i128,
    /// What the account paid in fees. It is on the first entry of a transaction.
    pub fee: Amount,
    /// Whether the transaction failed.
    pub is_failed: bool,
}

/// What happened to an account after one height, up to another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statement {
    /// The proved balance before the entries.
    pub opening: (Height, Amount),
    /// The proved balance after them.
    pub closing: (Height, Amount),
    /// Oldest block first.
    pub entries: Vec<Entry>,
    /// Whether it starts later than was asked, because no archive holds anything earlier.
    pub is_cut_short: bool,
}

impl Statement {
    /// By how many base units the closing balance exceeds what the entries explain. Zero if they add up.
    pub fn unexplained(&self) -> i128 {
        let net: i128 = self.entries.iter().map(|entry| entry.change - i128::from(entry.fee.0)).sum();
        i128::from(self.closing.1.0) - i128::from(self.opening.1.0) - net
    }
}

impl<H: Host> Client<H> {
    /// The history of `address` from `since_ms` to the head. If one archive's does not add up, the others are
    /// asked; if none does, the last is given.
    pub async fn statement(
        &mut self,
        head: &Head,
        address: &Address,
        since_ms: u64,
    ) -> Result<Statement, ClientError> {
        let mut earliest = self.earliest(head).await?;
        let mut before = self.last_before(head, earliest, since_ms).await?;
        // One archive's word on where history starts must not hide what another holds.
        for _ in 1..self.sources.len() {
            if before.is_none() && earliest > Height(0) {
                self.sources.rotate();
                let lower = self.earliest(head).await?;
                if lower < earliest && self.get_balance(head, lower, address).await.is_ok() {
                    (earliest, before) = (lower, self.last_before(head, lower, since_ms).await?);
                }
            }
        }
        let mut balance = async |height| {
            self.get_balance(head, height, address).await.map(|balance| (height, balance.unwrap_or_default()))
        };
        let mut statement = Statement {
            opening: balance(before.unwrap_or(earliest)).await?,
            closing: balance(head.height()).await?,
            entries: Vec::new(),
            is_cut_short: before.is_none() && earliest > Height(0),
        };
        for _ in 0..self.sources.len() {
            let ids = self.activity(address, statement.opening.0, head.height()).await?;
            let mut receipts = self.receipts(head, &ids).await?;
            receipts.retain(|landed| landed.height > statement.opening.0);
            receipts.sort_by_key(|landed| (landed.height, landed.receipt.id));
            statement.entries = receipts.iter().flat_map(|landed| entries(address, landed)).collect();
            if statement.unexplained() == 0 {
                break;
            }
            self.sources.rotate();
        }
        Ok(statement)
    }

    async fn earliest(&mut self, head: &Head) -> Result<Height, ClientError> {
        self.sources
            .first(async |archive| match archive.ask(&Request::Earliest).await? {
                Response::Earliest(height) => Ok(height.min(head.height())),
                _ => Err(Fault::off_topic()),
            })
            .await
    }

    /// The last block from `earliest` on that is dated before `time_ms`.
    async fn last_before(
        &mut self,
        head: &Head,
        earliest: Height,
        time_ms: u64,
    ) -> Result<Option<Height>, ClientError> {
        if self.summary(head, earliest).await?.time_ms >= time_ms {
            return Ok(None);
        }
        let (mut before, mut beyond) = (earliest, head.height().next());
        while before.next() < beyond {
            let middle = Height(before.0.midpoint(beyond.0));
            *if self.summary(head, middle).await?.time_ms < time_ms { &mut before } else { &mut beyond } =
                middle;
        }
        Ok(Some(before))
    }

    async fn activity(
        &mut self,
        address: &Address,
        opening: Height,
        last: Height,
    ) -> Result<Vec<TxId>, ClientError> {
        let (mut ids, mut after) = (Vec::new(), (opening, TxId(Hash([0xff; 32]))));
        loop {
            let request = Request::Activity { address: *address, after, last };
            let page = self
                .sources
                .first(async |archive| match archive.ask(&request).await? {
                    Response::Activity(page) if [after].iter().chain(&page).is_sorted_by(|a, b| a < b) => {
                        Ok(page)
                    }
                    _ => Err(Fault::off_topic()),
                })
                .await?;
            ids.extend(page.iter().map(|(_, id)| *id));
            match page.last() {
                _ if ids.len() > MAX_TRANSACTIONS => return Err(ClientError::LongHistory(MAX_TRANSACTIONS)),
                Some(&end) if page.len() == MAX_BATCH => after = end,
                _ => return Ok(ids),
            }
        }
    }
}

fn entries(address: &Address, Landed { receipt, height, time_ms }: &Landed) -> Vec<Entry> {
    let is_signer = receipt.signer == *address;
    let entry = |counterparty, change| Entry {
        time_ms: *time_ms,
        height: *height,
        id: receipt.id,
        counterparty,
        change,
        fee: Amount::ZERO,
        is_failed: matches!(receipt.outcome, Outcome::Failed { .. }),
    };
    let payment = |(payee, amount): (Address, Amount)| match (is_signer, payee == *address) {
        (true, true) => Some(entry(Some(payee), 0)),
        (true, false) => Some(entry(Some(payee), -i128::from(amount.0))),
        (false, true) => Some(entry(Some(receipt.signer), amount.0.into())),
        (false, false) => None,
    };
    let mut entries: Vec<_> = bank::payments(receipt).into_iter().filter_map(payment).collect();
    if is_signer {
        entries.extend(entries.is_empty().then(|| entry(None, 0)));
        entries[0].fee = receipt.fee;
    }
    entries
}
