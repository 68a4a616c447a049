//! Bringing a watch up to date from the block records that validators serve.

use tamandua_ledger::{BlockRecord, ChainParams, Height, ReceiptTree};
use tamandua_primitives::codec;

use super::sources::Peer;
use super::{Client, ClientError, Fault, Head, Landed, TxStatus};
use crate::{Host, ValidatorLink, Watch};
use tamandua_protocol::{Query, RECORD_PART_BYTES};

/// Far above the record of the heaviest block.
const MAX_RECORD_BYTES: usize = 64 << 20;

impl<T: ValidatorLink> Peer<T> {
    /// A block's record, unverified.
    pub(super) async fn record(&self, height: Height) -> Result<BlockRecord, Fault> {
        let mut bytes = Vec::new();
        loop {
            let (total, part): (u32, Vec<u8>) =
                self.query(Query::Record { height, offset: bytes.len() as u32 }).await?;
            bytes.extend(&part);
            if bytes.len() >= total as usize {
                break;
            }
            if part.len() < RECORD_PART_BYTES || total as usize > MAX_RECORD_BYTES {
                return Err(Fault::lie("a block's record does not have the length that it gave"));
            }
        }
        codec::decode(&bytes, MAX_RECORD_BYTES).map_err(|error| Fault::Unreadable(error.to_string()))
    }
}

impl<H: Host> Client<H> {
    /// Whether validators still have every block after `height`. They are a block past the head.
    pub(crate) fn can_follow(&self, head: &Head, height: Height) -> bool {
        height <= head.height()
            && height.next() >= self.chain.params.dictionary().window_start(head.height().next())
    }

    /// Moves `watch` to the head. After an error it is as it was.
    pub(crate) async fn follow(&mut self, head: &Head, watch: &mut Watch) -> Result<(), ClientError> {
        if watch.height < head.height() {
            *watch = self
                .validators
                .first(async |validator| follow(validator, &self.chain.params, head, watch.clone()).await)
                .await?;
        }
        Ok(())
    }
}

/// Each record extends the history of the one before, so the last one's root vouches for them all. They are
/// applied as they come, to a copy, so that only one is in memory.
async fn follow(
    validator: &Peer<impl ValidatorLink>,
    params: &ChainParams,
    head: &Head,
    mut watch: Watch,
) -> Result<Watch, Fault> {
    let forged = || Fault::lie("a block's changes are not those in the signed history");
    // A key needs two slots. Forged records could add any number before the last one gives them away.
    let (mut history, max_slots) = (None, watch.slots.len() + 2 * watch.keys.len());
    while watch.height < head.height() {
        let record = validator.record(watch.height.next()).await?;
        if record.changes.height != watch.height.next()
            || record.changes.hash() != record.summary.dictionary.changes
            || history.is_some_and(|history| history != record.history)
        {
            return Err(forged());
        }
        history = Some(record.history_after().0);
        watch.apply(params, &record.changes);
        if watch.slots.len() > max_slots {
            return Err(forged());
        }
        settle(&mut watch, record)?;
    }
    history.filter(|history| history.root() == head.header().app_hash()).map(|_| watch).ok_or_else(forged)
}

/// Proves each pending transaction present in the block or absent from it. One that was absent from every
/// block of its range has expired.
fn settle(watch: &mut Watch, record: BlockRecord) -> Result<(), Fault> {
    let mut pending =
        watch.sent.iter_mut().filter(|(_, (_, status))| *status == TxStatus::Pending).peekable();
    if pending.peek().is_none() {
        return Ok(());
    }
    let (summary, tree) = (record.summary, ReceiptTree::new(record.receipts));
    for (&id, (last, status)) in pending {
        if let Some(receipt) = tree.prove(id).and_then(|proof| proof.verify(&summary)) {
            *status =
                TxStatus::Landed(Landed { receipt, height: summary.height(), time_ms: summary.time_ms });
        } else if !tree.prove_absence(id).is_some_and(|proof| proof.verify(&summary, id)) {
            return Err(Fault::lie("a block's receipts are not those in the signed history"));
        } else if *last <= summary.height() {
            *status = TxStatus::Expired;
        }
    }
    Ok(())
}
