//! Joining from a snapshot: the state behind its commitments comes from other archives, none of them trusted.

use std::time::{Duration, Instant};
use std::{ops::Range, sync::Arc, thread};

use tamandua_client::protocol::Transport;
use tamandua_ledger::Chain;
use tamandua_primitives::codec;
use tamandua_protocol::{MAX_BUCKET_SLOTS, Request, Response};
use tamandua_replica::halt::Halt;

use crate::history::{CHUNK_SLOTS, History, Joining, Slots};
use crate::peer::{Miss, Peer};
use crate::{ArchiveError, modules};

const PAUSE: Duration = Duration::from_secs(2);
/// Buckets are stored once there are this many bytes of them, or they have taken this long to come.
const RUN_BYTES: usize = 32 << 20;
const RUN_TIME: Duration = Duration::from_secs(10);

/// Consecutive buckets from one source, not yet checked.
struct Run {
    buckets: Vec<Slots>,
    /// Whether every reply had all that was asked for.
    is_full: bool,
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

    /// Takes buckets from `source` for as long as it gives all that it is asked for. Each run of them is fetched while
    /// the one before is checked and stored.
    fn fetch_next(&self, source: &Peer<'_>, history: &History, joining: &mut Joining) -> Result<(), Miss> {
        let (bucket_size, end) = (self.chain.params.bucket_size(), joining.buckets);
        let mut run = source.fetch_run(joining.stored..end, bucket_size)?;
        loop {
            let after = joining.stored + run.buckets.len() as u64;
            if !run.is_full || after >= end {
                self.store(source, history, joining, run.buckets)?;
                return Miss::unless_full(after >= end);
            }
            run = thread::scope(|scope| {
                let next = scope.spawn(|| source.fetch_run(after..end, bucket_size));
                self.store(source, history, joining, run.buckets)?;
                next.join().expect("fetching does not panic")
            })?;
        }
    }

    fn store(
        &self,
        source: &Peer<'_>,
        history: &History,
        joining: &mut Joining,
        buckets: Vec<Slots>,
    ) -> Result<(), Miss> {
        let next = history
            .check_next(&self.chain.params.scheme(), joining, buckets)
            .ok_or(Miss::Lied("a bucket"))?;
        // Before their buckets, so that a stored slot never vouches for something that is not here.
        next.buckets.iter().flatten().try_for_each(|slot| modules::fetch(history, slot, source))?;
        Ok(history.store_next(joining, &next)?)
    }
}

impl Peer<'_> {
    /// The first of the `wanted` buckets, as many as are checked at once.
    fn fetch_run(&self, wanted: Range<u64>, bucket_size: usize) -> Result<Run, Miss> {
        let (count, start) = ((MAX_BUCKET_SLOTS / bucket_size) as u16, Instant::now());
        let (mut run, mut bytes) = (Run { buckets: Vec::new(), is_full: true }, 0);
        while run.is_full && bytes < RUN_BYTES && run.buckets.len() * bucket_size < CHUNK_SLOTS {
            let first = wanted.start + run.buckets.len() as u64;
            if first >= wanted.end || first > wanted.start && start.elapsed() > RUN_TIME {
                break;
            }
            let refills = match self.ask(Request::Buckets { height: self.height, first, count }) {
                Ok(Response::Buckets(refills)) if refills.len() <= count.into() => refills,
                Ok(_) => return Err(Miss::Lied("what was asked")),
                Err(Miss::Unable(_)) if first > wanted.start => Vec::new(),
                Err(miss) => return Err(miss),
            };
            (run.is_full, bytes) =
                (refills.len() == usize::from(count), bytes + codec::encoded_len(&refills));
            run.buckets.extend(refills.into_iter().map(|refill| refill.slots));
        }
        Ok(run)
    }
}
