//! The chain's present: a verified header, and the history that it vouches for.

use std::collections::BTreeSet;

use tamandua_ledger::{Action, Address, Amount, Body, Chain, Height, Summary, SummaryProof};
use tamandua_primitives::PublicKey;

use super::headers::{Headers, Newest};
use super::sources::Role;
use super::{Client, ClientError, Fault};
use crate::Host;
use tamandua_protocol::light::{self, LightClient, LightError, VerifiedHeader};
use tamandua_protocol::{Refusal, Request, Response};

const RECENT_BLOCKS: u64 = 3;

/// The newest state that a signed header vouches for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    header: VerifiedHeader,
    summary: Summary,
}

impl Head {
    /// The state's height, one below the header's.
    pub fn height(&self) -> Height {
        self.summary.height()
    }

    /// The header.
    pub fn header(&self) -> &VerifiedHeader {
        &self.header
    }

    /// The state's summary.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The summary of this or an earlier height.
    pub(super) fn verify(&self, proof: &SummaryProof) -> Result<Summary, Fault> {
        let summary = proof.verify(self.header.app_hash(), self.height());
        summary.copied().ok_or_else(|| Fault::lie("a block's summary is not in the signed history"))
    }
}

/// Verifies what `source` gave as its newest, and trusts it from then on.
pub(super) async fn verify_head<H: Host>(
    light: &mut LightClient,
    chain: &Chain,
    now_ms: u64,
    source: &Headers<'_, H>,
    (block, proof): Newest,
) -> Result<Head, Fault> {
    let height = Height(block.height()).minus(1);
    let summary =
        proof.verify(block.app_hash(), height).filter(|summary| summary.height() == height).copied();
    // Votes name a chain but not its genesis, so only the summary tells a rehearsal's headers from the real ones.
    if let Some(other) = summary.filter(|summary| summary.chain != chain.hash) {
        return Err(Fault::Refused(Refusal::WrongChain(other.chain)));
    }
    let mut ahead = light.clone();
    let header = light::advance(&mut ahead, block, now_ms, async |height| source.header(height).await).await;
    let is_progress =
        matches!(header, Ok(_) | Err(LightError::Stale { .. } | LightError::TooManyFetches { .. }));
    if is_progress && summary.is_some() {
        *light = ahead;
    }
    let header = header?;
    let summary = summary.ok_or_else(|| Fault::lie("the latest summary does not match the signed header"))?;
    Ok(Head { header, summary })
}

impl<H: Host> Client<H> {
    /// Fetches and verifies an archive's newest header. If a second source has a newer one, it gives that.
    pub async fn head(&mut self) -> Result<Head, ClientError> {
        let head = self.archives_head().await;
        self.remember(head).await
    }

    /// [`head`](Self::head) for a caller that saves the trust.
    pub(crate) async fn archives_head(&mut self) -> Result<Head, ClientError> {
        self.check_no_conflict()?;
        let head = self
            .sources
            .first(async |archive| {
                let archive = &Headers::<H>::Archive(archive);
                let newest = archive.newest().await?;
                verify_head(&mut self.light, &self.chain, self.host.now_ms(), archive, newest).await
            })
            .await;
        self.cross_check(head, Role::Archive).await
    }

    /// The same from a validator that has reached `least`.
    pub(crate) async fn validators_head(&mut self, least: Height) -> Result<Head, ClientError> {
        self.check_no_conflict()?;
        let head = self
            .validators
            .first(async |validator| {
                let validator = &Headers::<H>::Validator(validator);
                let newest = validator.newest().await?;
                if newest.0.height() <= least.0 {
                    return Err(
                        LightError::Behind { height: newest.0.height(), trusted: least.next().0 }.into()
                    );
                }
                verify_head(&mut self.light, &self.chain, self.host.now_ms(), validator, newest).await
            })
            .await;
        self.cross_check(head, Role::Validator).await
    }

    /// The validators that signed any of the few blocks up to `head`, on an archive's word.
    #[doc(hidden)]
    pub async fn recent_signers(&mut self, head: &Head) -> Result<BTreeSet<PublicKey>, ClientError> {
        let last = head.header.height();
        self.sources
            .first(async |archive| {
                let mut signers = BTreeSet::new();
                for height in last.saturating_sub(RECENT_BLOCKS).max(1)..=last {
                    signers.extend(
                        Headers::<H>::Archive(archive)
                            .header(height)
                            .await
                            .iter()
                            .flat_map(|block| block.signers()),
                    );
                }
                Some(signers).filter(|signers| !signers.is_empty()).ok_or_else(Fault::off_topic)
            })
            .await
    }

    /// The summary of a height up to the head's.
    pub async fn summary(&mut self, head: &Head, height: Height) -> Result<Summary, ClientError> {
        let request = Request::Summary { head: head.height(), height };
        self.sources
            .first(async |archive| match archive.ask(&request).await? {
                Response::Summary(proof) => Some(head.verify(&proof)?)
                    .filter(|summary| summary.height() == height)
                    .ok_or_else(Fault::off_topic),
                _ => Err(Fault::off_topic()),
            })
            .await
    }

    /// The height that the chain should reach at `time_ms`, if it keeps the pace of its last τ blocks.
    pub async fn estimate_height(&mut self, head: &Head, time_ms: u64) -> Height {
        head.height().plus(time_ms.saturating_sub(head.summary.time_ms) / self.pace_ms(head).await)
    }

    /// The time at which it should reach `height` at that pace, in milliseconds since 1970.
    pub async fn estimate_time_ms(&mut self, head: &Head, height: Height) -> u64 {
        let blocks = height.0.saturating_sub(head.height().0);
        head.summary.time_ms.saturating_add(blocks.saturating_mul(self.pace_ms(head).await))
    }

    async fn pace_ms(&mut self, head: &Head) -> u64 {
        let (earlier, aim_ms) =
            (head.height().minus(self.chain.params.tau()), self.chain.params.block_time().as_millis() as u64);
        let measured = self.summary(head, earlier).await.ok().and_then(|summary| {
            head.summary.time_ms.saturating_sub(summary.time_ms).checked_div(head.height().0 - earlier.0)
        });
        // An outage among those blocks says nothing of the pace to come.
        measured.unwrap_or(aim_ms).clamp(aim_ms, 2 * aim_ms)
    }

    /// A body that is valid for τ blocks from `head` on, with the fee that its weight costs there. One that carries
    /// a sponsored body takes that one's range.
    pub fn body(&self, head: &Head, signer: Address, actions: Vec<Action>, salt: [u8; 16]) -> Body {
        let first = head.height().next();
        let last = first.plus(self.chain.params.tau() - 1);
        let body = Body { signer, first, last, fee: Amount::ZERO, salt, actions };
        let (first, last) = body.sponsored().map_or((first, last), |(own, _)| (own.first, own.last));
        Body { first, last, fee: head.summary.fee_price.fee(body.weight()), ..body }
    }
}
