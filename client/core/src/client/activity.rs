//! Which transactions touched an account. That is an archive's word: each receipt is proved, and callers check their sum.

use tamandua_ledger::{Address, Height, TxId};
use tamandua_primitives::Hash;
use tamandua_protocol::{MAX_BATCH, Request, Response};

use super::{Client, ClientError, Fault, Head, Landed};
use crate::Host;

const MAX_TRANSACTIONS: usize = 500_000;

impl<H: Host> Client<H> {
    /// The receipts that one archive shows for `address` after the block `opening`, in order, with the last block that
    /// they cover. That is `closing`, or an earlier one once there are `enough`.
    pub(super) async fn activity(
        &mut self,
        head: &Head,
        address: &Address,
        (opening, closing): (Height, Height),
        enough: usize,
    ) -> Result<(Vec<Landed>, Height), ClientError> {
        let (mut listed, mut after) = (Vec::new(), (opening, TxId(Hash([0xff; 32]))));
        let last = loop {
            let page = self.activity_page(address, after, closing).await?;
            listed.extend_from_slice(&page);
            match page.last().filter(|_| page.len() == MAX_BATCH) {
                _ if listed.len() > MAX_TRANSACTIONS => {
                    return Err(ClientError::LongHistory(MAX_TRANSACTIONS));
                }
                // The page's last block may go on in the next page.
                Some(end) if listed.len() >= enough && end.0 > listed[0].0 => {
                    break end.0.minus(1).min(closing);
                }
                Some(end) => after = *end,
                None => break closing,
            }
        };
        let ids = Vec::from_iter(listed.into_iter().filter(|(height, _)| *height <= last).map(|(_, id)| id));
        let mut receipts = self.receipts(head, &ids).await?;
        receipts.retain(|landed| (opening.next()..=last).contains(&landed.height));
        receipts.sort_by_key(|landed| (landed.height, landed.receipt.id));
        Ok((receipts, last))
    }

    async fn activity_page(
        &mut self,
        address: &Address,
        after: (Height, TxId),
        last: Height,
    ) -> Result<Vec<(Height, TxId)>, ClientError> {
        let request = Request::Activity { address: *address, after, last };
        self.sources
            .first(async |archive| match archive.ask(&request).await? {
                Response::Activity(page) if [after].iter().chain(&page).is_sorted_by(|a, b| a < b) => {
                    Ok(page)
                }
                _ => Err(Fault::off_topic()),
            })
            .await
    }
}
