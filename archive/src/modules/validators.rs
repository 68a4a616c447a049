//! The rules, which a summary holds only by hash.

use tamandua_primitives::{Hash, codec};
use tamandua_protocol::{Refusal, Reply, Response};

use crate::{Archive, ArchiveError};

impl Archive {
    /// The encoded rules whose hash is `query`: the present ones, or those that a block left as a blob.
    pub(crate) fn rules(&self, query: &[u8]) -> Reply {
        let hash: Hash = codec::decode(query, size_of::<Hash>())
            .map_err(|error| Refusal::BadRequest(error.to_string()))?;
        let present = self.replica.rules().map_err(ArchiveError::from)?;
        if present.hash() == hash {
            return Ok(Response::Bytes(codec::encode(&present)));
        }
        self.shared.history.blob(hash)?.map(Response::Bytes).ok_or(Refusal::NotFound)
    }
}
