//! The rules, which a summary holds only by hash.

use tamandua_primitives::{Hash, codec};
use tamandua_protocol::{Refusal, Reply, Response};

use super::Index;
use crate::{Archive, ArchiveError};

pub(super) struct Rules;

impl Index for Rules {
    /// The encoded rules whose hash is `query`: the present ones, or those that a block left as a blob.
    fn answer(&self, archive: &Archive, query: &[u8]) -> Reply {
        let hash: Hash = codec::decode(query, size_of::<Hash>())
            .map_err(|error| Refusal::BadRequest(error.to_string()))?;
        let present = archive.replica.rules().map_err(ArchiveError::from)?;
        if present.hash() == hash {
            return Ok(Response::Bytes(codec::encode(&present)));
        }
        archive.shared.history.blob(hash)?.map(Response::Bytes).ok_or(Refusal::NotFound)
    }
}
