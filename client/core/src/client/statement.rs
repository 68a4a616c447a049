//! An account's history between two proved balances.
//!
//! Which transactions there are is an archive's word. Each receipt is proved, and so is their sum, so an archive
//! can hide only entries that cancel to the last unit.

use tamandua_ledger::{Address, Amount, Currency, Height, Memo, Movement, Outcome, TxId};
use tamandua_protocol::{Request, Response};

use super::{Client, ClientError, Fault, Head, Landed};
use crate::Host;

/// A point between two blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// After every block that is dated before this, in milliseconds since 1970.
    TimeMs(u64),
    /// After this block.
    After(Height),
}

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
    /// The payer or the payee, if there is one.
    pub counterparty: Option<Address>,
    /// What came in, in base units, or below zero what went out. The fee is not in it.
    pub change: i128,
    /// What the account paid in fees. It is on the first entry of a transaction.
    pub fee: Amount,
    /// Whether the transaction failed.
    pub is_failed: bool,
    /// Its place among its transaction's movements. With the id, it tells one payment from an equal one.
    pub place: u32,
    /// Its tag and reference.
    pub memo: Memo,
}

/// What happened to an account after one height, up to another. For an asset, amounts are in its base units.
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
        self.statement_between(
            head,
            address,
            Currency::Tam,
            Moment::TimeMs(since_ms),
            Moment::After(head.height()),
        )
        .await
    }

    /// The same in any currency, up to `until` or to the head if that comes first.
    pub async fn statement_between(
        &mut self,
        head: &Head,
        address: &Address,
        currency: Currency,
        since: Moment,
        until: Moment,
    ) -> Result<Statement, ClientError> {
        let names = self.sources.names();
        let mut earliest = self.earliest(head).await?;
        let mut before = self.last_before(head, earliest, since).await?;
        // One archive's word on where history starts must not hide what another holds.
        for name in names.iter().skip(1) {
            if before.is_none() && earliest > Height(0) {
                self.sources.prefer(name);
                let lower = self.earliest(head).await?;
                if lower < earliest && self.get_balance(head, lower, address).await.is_ok() {
                    (earliest, before) = (lower, self.last_before(head, lower, since).await?);
                }
            }
        }
        let first = before.unwrap_or(earliest);
        let (last, is_cut_short) =
            (self.last_before(head, first, until).await?, before.is_none() && earliest > Height(0));
        let last = last.or((!is_cut_short).then_some(first)).ok_or(ClientError::Dropped(earliest))?;
        let mut balance = async |height| {
            self.units(head, height, address, currency).await.map(|units| (height, Amount(units)))
        };
        let mut statement = Statement {
            opening: balance(first).await?,
            closing: balance(last).await?,
            entries: Vec::new(),
            is_cut_short,
        };
        for name in self.sources.names() {
            self.sources.prefer(&name);
            let (receipts, _) = self.activity(head, address, (first, last), usize::MAX).await?;
            statement.entries =
                receipts.iter().flat_map(|landed| entries(address, currency, landed)).collect();
            if statement.unexplained() == 0 {
                break;
            }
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

    /// The last block from `earliest` on that comes before `moment`.
    async fn last_before(
        &mut self,
        head: &Head,
        earliest: Height,
        moment: Moment,
    ) -> Result<Option<Height>, ClientError> {
        let time_ms = match moment {
            Moment::After(height) => return Ok((height >= earliest).then(|| height.min(head.height()))),
            Moment::TimeMs(time_ms) => time_ms,
        };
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
}

fn entries(
    address: &Address,
    currency: Currency,
    Landed { receipt, height, time_ms }: &Landed,
) -> Vec<Entry> {
    let is_signer = receipt.signer == *address;
    let blank = Entry {
        time_ms: *time_ms,
        height: *height,
        id: receipt.id,
        counterparty: None,
        change: 0,
        fee: Amount::ZERO,
        is_failed: matches!(receipt.outcome, Outcome::Failed { .. }),
        place: 0,
        memo: Memo::default(),
    };
    let entry = |movement: &Movement| Entry {
        counterparty: if is_signer { movement.to } else { Some(receipt.signer) },
        change: movement.change_of(address),
        place: movement.place,
        memo: movement.memo,
        ..blank.clone()
    };
    let is_own = |movement: &&Movement| {
        movement.currency == currency && [movement.from, movement.to].contains(&Some(*address))
    };
    let mut entries = Vec::from_iter(receipt.movements().iter().filter(is_own).map(entry));
    if is_signer && currency == Currency::Tam {
        entries.extend(entries.is_empty().then_some(blank));
        entries[0].fee = receipt.fee;
    }
    entries
}
