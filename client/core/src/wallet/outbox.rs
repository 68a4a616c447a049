//! The wallet's own sends, by account and by height, so that no archive can leave one out of a feed.
//!
//! `outbox/<chain>/<address>/<span>` lists those whose range begins in one span of heights.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use tamandua_ledger::{Address, Height, Transaction};

use super::{Folder, Wallet, WalletError, stored};
use crate::client::OwnSend;
use crate::{Feed, Head, Host, Page};

const SPAN_BLOCKS: u64 = 128;
/// More than a span's blocks could execute.
const MAX_SPAN_BYTES: usize = 128 << 20;

impl<H: Host> Folder<'_, H> {
    fn outbox(&self, address: &Address) -> PathBuf {
        self.dir.join("outbox").join(self.tag()).join(address.to_string())
    }

    async fn span(&self, address: &Address, span: u64) -> Result<Vec<OwnSend>, WalletError> {
        let path = self.outbox(address).join(span.to_string());
        Ok(stored::read(self.host, &path, MAX_SPAN_BYTES).await?.unwrap_or_default())
    }

    /// Notes each under its payer, and under any account that it acts for.
    pub(super) async fn note_sends(&self, transactions: &[Transaction]) -> Result<(), WalletError> {
        let mut spans = BTreeMap::<_, Vec<_>>::new();
        for transaction in transactions {
            let body = transaction.body();
            let (first, last) = (body.first, body.last.min(body.first.plus(self.chain.params.tau() - 1)));
            let carried = body.carrier().map(|carrier| (carrier.actor(), carrier.id()));
            for (address, id) in [(body.signer, transaction.id())].into_iter().chain(carried) {
                spans.entry((address, first.0 / SPAN_BLOCKS)).or_default().push(OwnSend { id, first, last });
            }
        }
        for ((address, span), new) in spans {
            let _lock = self.host.lock(&self.outbox(&address).join("lock")).await?;
            let mut sends = self.span(&address, span).await?;
            let known = BTreeSet::from_iter(sends.iter().map(|send| (send.id, send.first)));
            sends.extend(new.into_iter().filter(|send| !known.contains(&(send.id, send.first))));
            stored::write(self.host, &self.outbox(&address).join(span.to_string()), &sends).await?;
        }
        Ok(())
    }

    /// At least those that could have landed after `opening`, up to `closing`.
    async fn sends(
        &self,
        address: &Address,
        opening: Height,
        closing: Height,
    ) -> Result<Vec<OwnSend>, WalletError> {
        let mut sends = Vec::new();
        if self.host.exists(&self.outbox(address)).await {
            for span in opening.minus(self.chain.params.tau()).0 / SPAN_BLOCKS..=closing.0 / SPAN_BLOCKS {
                sends.extend(self.span(address, span).await?);
            }
        }
        Ok(sends)
    }
}

impl<H: Host> Wallet<'_, H> {
    /// The next page of `feed`, up to `head`. If one archive's does not add up, the others are asked.
    pub async fn payments(&mut self, head: &Head, feed: &mut Feed) -> Result<Page, WalletError> {
        let own = self.folder().sends(&feed.address(), feed.opening(), head.height()).await?;
        Ok(self.client.payments(head, feed, &own).await?)
    }
}
