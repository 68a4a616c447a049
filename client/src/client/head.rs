//! The chain's present: a verified header, and the history that it vouches for.

use tamandua_ledger::{Action, Address, Amount, Body, Height, Summary, SummaryProof};

use super::{Client, ClientError, Fault};
use crate::light::VerifiedHeader;
use crate::protocol::{Refusal, Request, Response};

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

impl Client {
    /// Fetches and verifies the newest header.
    pub fn head(&mut self) -> Result<Head, ClientError> {
        self.sources.first(|archive| {
            let Response::Head(block, proof) = archive.ask(&Request::Head)? else {
                return Err(Fault::off_topic());
            };
            let mut fetch = |height| match archive.ask(&Request::Header { height }) {
                Ok(Response::Header(block)) => Some(block),
                _ => None,
            };
            let header = self.light.advance(block, self.clock.now_ms(), &mut fetch)?;
            let height = Height(header.height()).minus(1);
            match proof.verify(header.app_hash(), height).filter(|summary| summary.height() == height) {
                Some(&summary) if summary.chain == self.chain.hash => Ok(Head { header, summary }),
                Some(summary) => Err(Fault::Refused(Refusal::WrongChain(summary.chain))),
                None => Err(Fault::lie("the latest summary does not match the signed header")),
            }
        })
    }

    /// A body that is valid for τ blocks from `head` on, with the fee that its weight costs there.
    pub fn body(&self, head: &Head, signer: Address, actions: Vec<Action>, salt: [u8; 16]) -> Body {
        let first = head.height().next();
        let last = first.plus(self.chain.params.tau() - 1);
        let body = Body { signer, first, last, fee: Amount::ZERO, salt, actions };
        Body { fee: head.summary.fee_price.fee(body.weight()), ..body }
    }
}
