//! Joining from a snapshot: the state behind its commitments comes from other archives, none of them trusted.

use std::{sync::Arc, time::Duration};

use tamandua_client::protocol::{MAX_BUCKET_SLOTS, MAX_REPLY_BYTES, Reply, Request, Response, Transport};
use tamandua_dictionary::Slot;
use tamandua_ledger::{Chain, Height, blob_hash};
use tamandua_primitives::{Hash, codec};
use tamandua_replica::halt::Halt;

use crate::history::{History, Joining};
use crate::{ArchiveError, modules};

const PAUSE: Duration = Duration::from_secs(2);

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
    link: &'a dyn Transport,
    chain: Hash,
    halt: &'a Halt,
    /// The snapshot's.
    pub(crate) height: Height,
}

pub(crate) struct Fetcher {
    pub(crate) chain: Chain,
    pub(crate) sources: Vec<Arc<dyn Transport>>,
}

impl Fetcher {
    /// Fetches what `history` still lacks of its first state. It waits for sources that are down, until `halt`.
    pub(crate) fn complete(&mut self, history: &History, halt: &Halt) -> Result<(), ArchiveError> {
        let Some(mut joining) = history.joining()? else { return Ok(()) };
        tracing::info!(height = %joining.height, stored = joining.stored, of = joining.buckets, "fetching buckets");
        let mut misses = 0;
        while joining.stored < joining.buckets {
            let source = self.sources.first().ok_or(ArchiveError::NoSources)?.clone();
            let peer = Peer { link: &*source, chain: self.chain.hash, halt, height: joining.height };
            match self.fetch_next(&peer, history, &mut joining) {
                Ok(()) => misses = 0,
                Err(Miss::Short) => {
                    self.sources.rotate_left(1);
                    misses = 0;
                }
                Err(Miss::Own(error)) => return Err(error),
                Err(Miss::Lied(about)) => {
                    tracing::warn!("dropped archive {}: it lied about {about}", source.name());
                    self.sources.remove(0);
                }
                Err(Miss::Unable(reason)) => {
                    tracing::warn!("archive {} gave nothing: {reason}", source.name());
                    self.sources.rotate_left(1);
                    misses += 1;
                }
            }
            let pause = if misses >= self.sources.len().max(1) { PAUSE } else { Duration::ZERO };
            if let Some(reason) = halt.wait_timeout(pause) {
                return Err(ArchiveError::Interrupted(reason));
            }
        }
        tracing::info!(height = %joining.height, "the state is whole");
        Ok(())
    }

    fn fetch_next(&self, source: &Peer<'_>, history: &History, joining: &mut Joining) -> Result<(), Miss> {
        let count = (MAX_BUCKET_SLOTS / self.chain.params.bucket_size()) as u16;
        let request = Request::Buckets { height: joining.height, first: joining.stored, count };
        let Response::Buckets(refills) = source.ask(request)? else {
            return Err(Miss::Lied("what was asked"));
        };
        let buckets: Vec<Vec<Arc<Slot>>> = refills.into_iter().map(|refill| refill.slots).collect();
        if !history.are_next(&self.chain.params.scheme(), joining, &buckets)? {
            return Err(Miss::Lied("a bucket"));
        }
        // Before their buckets, so that a stored slot never vouches for something that is not here.
        buckets.iter().flatten().try_for_each(|slot| modules::fetch(history, slot, source))?;
        history.store_next(joining, &buckets)?;
        Miss::unless_full(buckets.len() == usize::from(count) || joining.stored == joining.buckets)
    }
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
