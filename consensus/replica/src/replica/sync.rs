//! State sync: snapshots for peers that join, and joining from one.
//!
//! A snapshot is the Borsh encoding of a [`Snapshot`], cut into chunks. Its metadata lists
//! the chunks' hashes, which only tells a bad chunk's sender: what is trusted is the app hash that the engine's
//! light client verified, and the whole snapshot is checked against that before a byte is stored.

use std::collections::VecDeque;

use tamandua_ledger::{Height, Ledger, Snapshot};
use tamandua_primitives::{Hash, Hasher, codec};

use super::{Replica, ReplicaError, State, Tip, layout};
use tamandua_os::progress;

/// The version of a snapshot's encoding.
pub(crate) const FORMAT: u32 = 1;
const CHUNK_BYTES: usize = 1 << 20;
/// Under protocol 2 the largest window and tail fit, with the commitments of ten million buckets.
const MAX_CHUNKS: usize = 2048;
/// A snapshot that nobody has fetched from for this many blocks is dropped.
const IDLE_BLOCKS: u64 = 300;
/// A joining engine needs the two headers after a snapshot, and gives up on one that lacks them once it has
/// listened for this long.
const DISCOVERY_MS: u128 = 5000;
const HEADER_LAG: u64 = 3;

/// A snapshot as it is announced.
#[derive(Clone)]
pub(crate) struct Offer {
    pub(crate) height: Height,
    pub(crate) chunks: Vec<Hash>,
}

struct Served {
    offer: Offer,
    bytes: Vec<u8>,
    last_used: Height,
}

struct Incoming {
    offer: Offer,
    app_hash: Hash,
    received: usize,
    bytes: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Sync {
    /// 0 serves none.
    interval: u64,
    /// Oldest first: the current one, and the one before it for whoever is still fetching that.
    served: VecDeque<Served>,
    incoming: Option<Incoming>,
}

/// What became of a chunk.
pub(crate) enum Applied {
    Taken,
    /// It is not the chunk that was announced.
    BadChunk,
    /// It is not the next chunk of an accepted snapshot, which is no peer's doing.
    Unexpected,
    /// The snapshot is whole and as its sender announced it, and is not the state.
    BadSnapshot,
}

fn chunk_hash(chunk: &[u8]) -> Hash {
    Hasher::new("tamandua/snapshot/chunk").bytes(chunk).finish()
}

impl Offer {
    pub(crate) fn from_metadata(height: Height, metadata: &[u8]) -> Option<Self> {
        let chunks: Vec<Hash> = codec::decode(metadata, 4 + 32 * MAX_CHUNKS).ok()?;
        (!chunks.is_empty()).then_some(Self { height, chunks })
    }

    pub(crate) fn metadata(&self) -> Vec<u8> {
        codec::encode(&self.chunks)
    }
}

impl Sync {
    /// Drops what is idle, and gives the lowest height that a joining peer may still start from.
    pub(super) fn oldest_served(&mut self, latest: Height) -> Option<Height> {
        self.served.retain(|served| served.last_used.plus(IDLE_BLOCKS) > latest);
        self.served.front().map(|served| served.offer.height)
    }
}

impl Replica {
    /// Lets peers join from this replica. It takes a snapshot when asked, at most once in `interval` blocks.
    pub fn serve_snapshots(&self, interval: u64) {
        self.0.sync.lock().interval = interval;
    }

    pub(crate) fn offers(&self) -> Result<Vec<Offer>, ReplicaError> {
        let latest = self.tip().summary.height();
        let is_due = {
            let sync = &mut *self.0.sync.lock();
            let is_old = |served: &Served| served.offer.height.plus(sync.interval) <= latest;
            let is_due = sync.interval > 0 && latest > Height(0) && sync.served.back().is_none_or(is_old);
            // First, so that there are never three in memory.
            if is_due && sync.served.len() > 1 {
                sync.served.pop_front();
            }
            is_due
        };
        // With no lock held: the store gives one moment's view, and blocks go on meanwhile.
        let fresh = is_due.then(|| self.take_snapshot()).transpose()?;
        let served = &mut self.0.sync.lock().served;
        served.extend(fresh);

        let headers_come_in_time =
            self.chain().params.block_time().as_millis() * u128::from(HEADER_LAG + 1) <= DISCOVERY_MS;
        let ready = served
            .iter()
            .filter(|served| headers_come_in_time || served.offer.height.plus(HEADER_LAG) <= latest);
        Ok(ready
            .map(|served| served.offer.clone())
            .filter(|offer| offer.chunks.len() <= MAX_CHUNKS)
            .collect())
    }

    fn take_snapshot(&self) -> Result<Served, ReplicaError> {
        let (height, bytes) = layout::encoded_snapshot(&*self.0.store)?;
        let offer = Offer { height, chunks: bytes.chunks(CHUNK_BYTES).map(chunk_hash).collect() };
        Ok(Served { offer, bytes, last_used: height })
    }

    pub(crate) fn chunk(&self, height: Height, index: usize) -> Option<Vec<u8>> {
        let mut sync = self.0.sync.lock();
        let served = sync.served.iter_mut().find(|served| served.offer.height == height)?;
        // A peer cannot hold back pruning for ever by fetching again and again.
        served.last_used = self.tip().summary.height().min(height.plus(10 * IDLE_BLOCKS));
        served.bytes.chunks(CHUNK_BYTES).nth(index).map(<[u8]>::to_vec)
    }

    /// Begins to receive a snapshot of the state that has `app_hash`, unless that would go back in time.
    pub(crate) fn accept(&self, offer: Offer, app_hash: Hash) -> bool {
        let is_ahead = offer.height >= self.tip().summary.height();
        self.0.sync.lock().incoming =
            is_ahead.then(|| Incoming { offer, app_hash, received: 0, bytes: Vec::new() });
        is_ahead
    }

    pub(crate) fn apply_chunk(&self, index: usize, chunk: &[u8]) -> Result<Applied, ReplicaError> {
        let mut sync = self.0.sync.lock();
        let Some(incoming) = sync.incoming.as_mut().filter(|incoming| incoming.received == index) else {
            return Ok(Applied::Unexpected);
        };
        if chunk.len() > CHUNK_BYTES || incoming.offer.chunks.get(index) != Some(&chunk_hash(chunk)) {
            return Ok(Applied::BadChunk);
        }
        incoming.bytes.extend_from_slice(chunk);
        incoming.received += 1;
        progress::report(
            "fetching the snapshot",
            incoming.received as u64,
            incoming.offer.chunks.len() as u64,
        );
        let whole = sync.incoming.take_if(|incoming| incoming.received == incoming.offer.chunks.len());
        drop(sync);
        whole.map_or(Ok(Applied::Taken), |whole| self.restore(whole))
    }

    /// Replaces the state, in one batch.
    fn restore(&self, Incoming { offer, app_hash, bytes, .. }: Incoming) -> Result<Applied, ReplicaError> {
        let checked = codec::decode::<Snapshot>(&bytes, bytes.len())
            .map_err(|error| error.to_string())
            .and_then(|snapshot| {
                let ledger = Ledger::restore(self.chain().clone(), snapshot.clone(), app_hash);
                Ok((ledger.map_err(|error| error.to_string())?, snapshot))
            });
        let (ledger, snapshot) = match checked {
            Ok(checked) => checked,
            Err(reason) => {
                tracing::warn!(height = %offer.height, "refused a snapshot: {reason}");
                return Ok(Applied::BadSnapshot);
            }
        };
        let mut state = self.0.state.lock();
        let mut batch = layout::replacing_batch(&*self.0.store, &ledger, &snapshot)?;
        if let Some(extension) = &self.0.extension {
            extension.restore(&ledger, &snapshot, &mut batch)?;
        }
        self.0.store.write(batch)?;
        self.0.trees.push(&ledger);
        *self.0.tip.write() = Tip::of(&ledger);
        self.0.metrics.show(ledger.summary());
        tracing::info!(height = %ledger.height(), bytes = bytes.len(), "joined from a snapshot");
        *state = State { ledger, mempool: Default::default(), uncommitted: None };
        Ok(Applied::Taken)
    }
}
