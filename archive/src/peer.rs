//! Another archive, which a joining one asks and does not trust.

use tamandua_client::protocol::Transport;
use tamandua_ledger::{Height, blob_hash};
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::{MAX_REPLY_BYTES, Reply, Request, Response};
use tamandua_replica::halt::Halt;

use crate::ArchiveError;
use crate::history::History;

/// Why one source's part was not taken.
pub(crate) enum Miss {
    /// It may do better later.
    Unable(String),
    /// It sent less than it could have.
    Short,
    Lied(&'static str),
    Own(ArchiveError),
}

impl Miss {
    /// What a source sent is kept, but one that trickles gives way to the next.
    pub(crate) fn unless_full(is_full: bool) -> Result<(), Self> {
        is_full.then_some(()).ok_or(Self::Short)
    }
}

impl From<ArchiveError> for Miss {
    fn from(error: ArchiveError) -> Self {
        Self::Own(error)
    }
}

/// The archive that is being asked.
pub(crate) struct Peer<'a> {
    pub(crate) link: &'a dyn Transport,
    pub(crate) chain: Hash,
    pub(crate) halt: &'a Halt,
    /// The snapshot's.
    pub(crate) height: Height,
}

impl Peer<'_> {
    pub(crate) fn fetch_blob(&self, history: &History, hash: Hash) -> Result<(), Miss> {
        if history.blob(hash)?.is_some() {
            return Ok(());
        }
        match self.ask(Request::Blob { hash })? {
            Response::Bytes(blob) if blob_hash(&blob) == hash => Ok(history.store_blob(blob)?),
            _ => Err(Miss::Lied("a blob")),
        }
    }

    pub(crate) fn ask(&self, request: Request) -> Result<Response, Miss> {
        if let Some(reason) = self.halt.reason() {
            return Err(ArchiveError::Interrupted(reason).into());
        }
        let reply = self.link.call(&codec::encode(&(self.chain, request))).map_err(Miss::Unable)?;
        let reply: Reply =
            codec::decode(&reply, MAX_REPLY_BYTES).map_err(|error| Miss::Unable(error.to_string()))?;
        reply.map_err(|refusal| Miss::Unable(refusal.to_string()))
    }
}
