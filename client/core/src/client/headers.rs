//! Archives and validators alike, as sources of headers.

use tamandua_ledger::{Height, SummaryProof};
use tamandua_protocol::light::LightBlock;
use tamandua_protocol::{Query, Request, Response};

use super::{Fault, sources::Peer};
use crate::{Host, ValidatorLink};

/// A source's newest header, with the summary that its app hash ends in.
pub(super) type Newest = (LightBlock, SummaryProof);

pub(super) enum Headers<'a, H: Host> {
    Archive(&'a Peer<H::Archive>),
    Validator(&'a Peer<H::Validator>),
}

impl<H: Host> Headers<'_, H> {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Archive(archive) => &archive.name,
            Self::Validator(validator) => &validator.name,
        }
    }

    pub(super) async fn newest(&self) -> Result<Newest, Fault> {
        match self {
            Self::Archive(archive) => match archive.ask(&Request::Head).await? {
                Response::Head(block, proof) => Ok((block, proof)),
                _ => Err(Fault::off_topic()),
            },
            Self::Validator(validator) => {
                let block = validator.link.light_block(None).await.map_err(Fault::Silent)?;
                let height = Height(block.height()).minus(1);
                Ok((block, validator.query(Query::Summary { height }).await?))
            }
        }
    }

    pub(super) async fn header(&self, height: u64) -> Option<LightBlock> {
        match self {
            Self::Archive(archive) => match archive.ask(&Request::Header { height }).await {
                Ok(Response::Header(block)) => Some(block),
                _ => None,
            },
            Self::Validator(validator) => validator.link.light_block(Some(height)).await.ok(),
        }
    }

    /// The summary of `height` in the history after `head`, if it keeps that history.
    pub(super) async fn past_summary(&self, head: Height, height: Height) -> Option<SummaryProof> {
        let Self::Archive(archive) = self else { return None };
        match archive.ask(&Request::Summary { head, height }).await {
            Ok(Response::Summary(proof)) => Some(proof),
            _ => None,
        }
    }
}
