//! An address's incoming payments, each once.
//!
//! A page runs from one proved set of balances to another, and counts only if its receipts explain the difference in
//! every currency. So an archive can hide a payment only together with an equal sum going out, and the wallet's own
//! sends are proved present or absent one by one.

use std::collections::{BTreeMap, BTreeSet};

use tamandua_ledger::{Address, Currency, Height, Memo, TxId};

use super::{Client, ClientError, Cursor, Head, Landed};
use crate::Host;

/// A page ends with the block in which it reaches about this many receipts.
const PAGE_RECEIPTS: usize = 10_000;

/// Base units. A currency that is missing has none.
type Balances = BTreeMap<Currency, i128>;

/// Follows one address. Save the [cursor](Incoming::cursor) with whatever a payment is credited to, in one write.
#[derive(Clone, Debug)]
pub struct Feed {
    address: Address,
    cursor: Cursor,
    /// If it is empty, all.
    currencies: Vec<Currency>,
    /// As of the cursor's opening, once they are known.
    balances: Option<Balances>,
    /// Own sends that landed before the cursor, each with the end of its range.
    landed: BTreeMap<TxId, Height>,
}

/// A payment with a verified receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Incoming {
    /// Names this payment and no other, and is where to go on after it.
    pub cursor: Cursor,
    /// Its receipt, which may hold other payments too.
    pub id: TxId,
    /// Its block.
    pub height: Height,
    /// That block's time, in milliseconds since 1970.
    pub time_ms: u64,
    /// Who paid or minted it, and never a sponsor or a relayer.
    pub from: Address,
    /// What it is in. Anyone can make an asset, so check this.
    pub currency: Currency,
    /// In that currency's base units.
    pub units: u64,
    /// Its tag and reference.
    pub memo: Memo,
}

/// The payments of some blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Page {
    /// By block, then by id, then by place.
    pub payments: Vec<Incoming>,
    /// Where the next page starts.
    pub cursor: Cursor,
    /// Whether some archive's receipts added up. If not, there are no payments and the cursor has not moved, since
    /// to credit some would be to pass over the others.
    pub is_complete: bool,
    /// Whether it is complete, and stopped before the head.
    pub has_more: bool,
}

/// A transaction that this wallet made for the address, with its range.
#[derive(Clone, Copy, PartialEq, Eq, borsh::BorshSerialize, borsh::BorshDeserialize)]
pub(crate) struct OwnSend {
    pub(crate) id: TxId,
    pub(crate) first: Height,
    pub(crate) last: Height,
}

impl Feed {
    /// The payments to `address` after `cursor`, in every currency.
    pub fn new(address: Address, cursor: Cursor) -> Self {
        Self { address, cursor, currencies: Vec::new(), balances: None, landed: BTreeMap::new() }
    }

    /// The same in these currencies alone, unless there are none. Then unwanted assets do not slow its reads.
    pub fn only(self, currencies: Vec<Currency>) -> Self {
        Self { currencies, balances: None, ..self }
    }

    /// Whose payments they are.
    pub fn address(&self) -> Address {
        self.address
    }

    /// Where its next page starts.
    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    pub(crate) fn opening(&self) -> Height {
        self.cursor.opening()
    }

    fn wants(&self, currency: Currency) -> bool {
        self.currencies.is_empty() || self.currencies.contains(&currency)
    }

    fn adds_up(&self, before: &Balances, receipts: &[Landed], after: &Balances) -> bool {
        let mut rest = before.clone();
        let mut add = |currency, units: i128| *rest.entry(currency).or_default() += units;
        for Landed { receipt, .. } in receipts {
            add(Currency::Tam, if receipt.signer == self.address { -i128::from(receipt.fee.0) } else { 0 });
            receipt.movements().iter().for_each(|one| add(one.currency, one.change_of(&self.address)));
        }
        after.iter().for_each(|(currency, units)| add(*currency, -units));
        rest.iter().all(|(currency, units)| *units == 0 || !self.wants(*currency))
    }

    fn incoming(&self, chain: &tamandua_ledger::Chain, receipts: &[Landed]) -> Vec<Incoming> {
        let mut payments = Vec::new();
        for &Landed { ref receipt, height, time_ms } in receipts {
            let (id, from) = (receipt.id, receipt.signer);
            for one in receipt.movements() {
                let cursor = Cursor { height, payment: Some((id, one.place)), chain: None }.on(chain);
                if one.change_of(&self.address) > 0
                    && self.wants(one.currency)
                    && self.cursor.is_before(&cursor)
                {
                    let (currency, units, memo) = (one.currency, one.units, one.memo);
                    payments.push(Incoming { cursor, id, height, time_ms, from, currency, units, memo });
                }
            }
        }
        payments
    }
}

impl<H: Host> Client<H> {
    /// The next page of `feed`, up to the head. If one archive's does not add up, the others are asked.
    pub(crate) async fn payments(
        &mut self,
        head: &Head,
        feed: &mut Feed,
        own: &[OwnSend],
    ) -> Result<Page, ClientError> {
        let (opening, cursor) = (feed.opening(), feed.cursor);
        if cursor.chain.is_some() && cursor != cursor.on(&self.chain) {
            return Err(ClientError::ForeignCursor);
        }
        if cursor.height > head.height() {
            return Err(ClientError::FutureHeight { height: cursor.height, head: head.height() });
        }
        let empty = |is_complete| Page { payments: Vec::new(), cursor, is_complete, has_more: false };
        if opening == head.height() {
            return Ok(empty(true));
        }
        let before = match &feed.balances {
            Some(balances) => balances.clone(),
            None => self.balances(head, opening, feed).await?,
        };
        for name in self.sources.names() {
            self.sources.prefer(&name);
            match self.activity(head, &feed.address, (opening, head.height()), PAGE_RECEIPTS).await {
                // No block holds so many.
                Err(ClientError::LongHistory(_)) => {}
                listed => {
                    let (mut receipts, closing) = listed?;
                    self.add_own(head, feed, own, closing, &mut receipts).await?;
                    let after = self.balances(head, closing, feed).await?;
                    if feed.adds_up(&before, &receipts, &after) {
                        let (payments, cursor) =
                            (feed.incoming(&self.chain, &receipts), Cursor::after(closing).on(&self.chain));
                        (feed.cursor, feed.balances) = (cursor, Some(after));
                        feed.landed.retain(|_, last| *last > closing);
                        return Ok(Page {
                            payments,
                            cursor,
                            is_complete: true,
                            has_more: closing < head.height(),
                        });
                    }
                }
            }
        }
        Ok(empty(false))
    }

    async fn balances(&mut self, head: &Head, height: Height, feed: &Feed) -> Result<Balances, ClientError> {
        let (mut balances, mut singly) = (Balances::new(), &feed.currencies[..]);
        if singly.is_empty() {
            let holdings = self.holdings(head, height, &feed.address).await?;
            balances.extend(
                holdings
                    .into_iter()
                    .map(|(asset, holding)| (Currency::from(asset), i128::from(holding.units))),
            );
            singly = &[Currency::Tam];
        }
        for &currency in singly {
            balances.insert(currency, self.units(head, height, &feed.address, currency).await?.into());
        }
        Ok(balances)
    }

    /// Adds to `receipts` each own send that landed in their blocks and is not among them.
    async fn add_own(
        &mut self,
        head: &Head,
        feed: &mut Feed,
        own: &[OwnSend],
        closing: Height,
        receipts: &mut Vec<Landed>,
    ) -> Result<(), ClientError> {
        let (first, shown) =
            (feed.opening().next(), BTreeSet::from_iter(receipts.iter().map(|one| one.receipt.id)));
        let is_open = |send: &&OwnSend| {
            send.first <= closing
                && send.last >= first
                && !shown.contains(&send.id)
                && !feed.landed.contains_key(&send.id)
        };
        let open = Vec::from_iter(own.iter().filter(is_open));
        let found = self.receipts(head, &Vec::from_iter(open.iter().map(|send| send.id))).await?;
        let mut found = BTreeMap::from_iter(found.into_iter().map(|landed| (landed.receipt.id, landed)));
        let mut added = BTreeMap::new();
        for send in open {
            let landed = match found.remove(&send.id) {
                None => self.search(head, send.id, send.first.max(first), send.last.min(closing)).await?,
                landed => landed,
            };
            match landed {
                Some(landed) if landed.height < first => _ = feed.landed.insert(send.id, send.last),
                Some(landed) if landed.height <= closing => _ = added.insert(send.id, landed),
                _ => {}
            }
        }
        receipts.extend(added.into_values());
        receipts.sort_by_key(|landed| (landed.height, landed.receipt.id));
        Ok(())
    }
}
