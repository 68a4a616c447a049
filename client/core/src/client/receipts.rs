//! What became of a transaction. Landing and expiry are both proved; "not yet" is an archive's word.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{Break, Continue};

use borsh::{BorshDeserialize, BorshSerialize};
use tamandua_ledger::{
    AbsenceProof, Height, Outcome, Receipt, ReceiptProof, SummaryProof, Transaction, TxId,
};

use super::{Client, ClientError, Fault, Head};
use crate::Host;
use tamandua_protocol::{MAX_BATCH, Request, Response};

/// A verified receipt.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
#[non_exhaustive]
pub struct Landed {
    /// The receipt.
    pub receipt: Receipt,
    /// The block that it is in.
    pub height: Height,
    /// That block's time, in milliseconds since 1970.
    pub time_ms: u64,
}

/// Where a transaction stands.
#[derive(Clone, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum TxStatus {
    /// No receipt is known, and it may still land.
    Pending,
    /// It was executed.
    Landed(Landed),
    /// It is absent from every block of its range, so it never took effect and never will.
    Expired,
}

impl TxStatus {
    /// `pending`, `committed`, `failed` or `expired`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Landed(Landed { receipt: Receipt { outcome: Outcome::Applied { .. }, .. }, .. }) => {
                "committed"
            }
            Self::Landed(_) => "failed",
            Self::Expired => "expired",
        }
    }
}

impl<H: Host> Client<H> {
    /// The receipts that one archive shows for `ids`, each once. It may hide some, but cannot make any up.
    pub async fn receipts(&mut self, head: &Head, ids: &[TxId]) -> Result<Vec<Landed>, ClientError> {
        // The order is kept: ids that were given block by block cost the archive the fewest trees.
        let mut seen = BTreeSet::new();
        let distinct: Vec<TxId> = ids.iter().copied().filter(|id| seen.insert(*id)).collect();
        let mut landed = Vec::new();
        for mut ids in distinct.chunks(MAX_BATCH).map(<[TxId]>::to_vec) {
            // A reply may stop early, so only an empty one says that there are no more.
            while !ids.is_empty() {
                let request = Request::Receipts { head: head.height(), ids: ids.clone() };
                let found = self
                    .sources
                    .first(async |archive| match archive.ask(&request).await? {
                        Response::Receipts(blocks) => verify_receipts(head, &ids, blocks),
                        _ => Err(Fault::off_topic()),
                    })
                    .await?;
                if found.is_empty() {
                    break;
                }
                let answered: BTreeSet<_> = found.iter().map(|landed| landed.receipt.id).collect();
                ids.retain(|id| !answered.contains(id));
                landed.extend(found);
            }
        }
        Ok(landed)
    }

    /// The receipt of `id`, if any archive shows one.
    pub async fn receipt(&mut self, head: &Head, id: TxId) -> Result<Option<Landed>, ClientError> {
        let others = self.sources.names();
        let mut found = self.receipts(head, &[id]).await?.pop();
        for name in others.iter().skip(1) {
            if found.is_none() {
                self.sources.prefer(name);
                found = self.receipts(head, &[id]).await?.pop();
            }
        }
        Ok(found)
    }

    /// Where `transaction` stands at `head`. Once its range is over, the answer is never `Pending`.
    ///
    /// Another sponsor may have carried a sponsored body first. That body's receipt is then the answer, so `Expired`
    /// always means that it never took effect.
    pub async fn status(&mut self, head: &Head, transaction: &Transaction) -> Result<TxStatus, ClientError> {
        let body = transaction.body();
        let is_over = head.height() >= body.last;
        for id in transaction.ids() {
            let landed = match is_over {
                true => self.search(head, id, body.first, body.last).await?,
                false => self.receipt(head, id).await?,
            };
            if let Some(landed) = landed {
                return Ok(TxStatus::Landed(landed));
            }
        }
        Ok(if is_over { TxStatus::Expired } else { TxStatus::Pending })
    }

    /// The receipt of what `transaction` carries for a vault or a holder, if any archive shows one. The transaction's
    /// own has only the fee, and whether it worked.
    pub async fn carried(
        &mut self,
        head: &Head,
        transaction: &Transaction,
    ) -> Result<Option<Landed>, ClientError> {
        match transaction.body().carrier() {
            Some(carrier) => self.receipt(head, carrier.id()).await,
            None => Ok(None),
        }
    }

    /// The receipt of `id` in any block, or `None` once it is proved absent from the blocks `first..=end`.
    pub(super) async fn search(
        &mut self,
        head: &Head,
        id: TxId,
        mut first: Height,
        end: Height,
    ) -> Result<Option<Landed>, ClientError> {
        while first <= end {
            let last = first.plus(MAX_BATCH as u64 - 1).min(end);
            let request = Request::Fate { head: head.height(), id, first, last };
            let step = self
                .sources
                .first(async |archive| match archive.ask(&request).await? {
                    Response::Receipts(blocks) => {
                        verify_receipts(head, &[id], blocks)?.pop().map(Break).ok_or_else(Fault::off_topic)
                    }
                    Response::Absent(blocks) => verify_absence(head, id, first, last, &blocks).map(Continue),
                    _ => Err(Fault::off_topic()),
                })
                .await?;
            match step {
                Break(landed) => return Ok(Some(landed)),
                Continue(unproved) => first = unproved,
            }
        }
        Ok(None)
    }
}

fn verify_receipts(
    head: &Head,
    ids: &[TxId],
    blocks: Vec<(SummaryProof, Vec<ReceiptProof>)>,
) -> Result<Vec<Landed>, Fault> {
    let (mut unanswered, mut landed): (BTreeSet<_>, _) = (ids.iter().collect(), Vec::new());
    for (summary, proofs) in blocks {
        let summary = head.verify(&summary)?;
        for proof in proofs {
            let receipt =
                proof.verify(&summary).ok_or_else(|| Fault::lie("a receipt is not in its block"))?;
            if !unanswered.remove(&receipt.id) {
                return Err(Fault::lie("it sent another transaction's receipt"));
            }
            landed.push(Landed { receipt, height: summary.height(), time_ms: summary.time_ms });
        }
    }
    Ok(landed)
}

/// The first height that is still unproved. A reply must prove at least one.
fn verify_absence(
    head: &Head,
    id: TxId,
    first: Height,
    last: Height,
    blocks: &[(SummaryProof, AbsenceProof)],
) -> Result<Height, Fault> {
    let last = last.min(first.plus((blocks.len() as u64).saturating_sub(1)));
    let mut blocks = blocks.iter();
    for height in (first.0..=last.0).map(Height) {
        let unproved =
            || Fault::lie(format!("it claimed an expiry, but did not prove absence from block {height}"));
        let (summary, absence) = blocks.next().ok_or_else(unproved)?;
        let summary = head.verify(summary)?;
        if summary.height() != height || !absence.verify(&summary, id) {
            return Err(unproved());
        }
    }
    Ok(last.next())
}
