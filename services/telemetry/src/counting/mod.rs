//! From requests to batches on chain, and back to each request's verdict.
//!
//! One thread gathers counts for a quarter of a block time, and has any number of batches on their way at
//! once, so a request waits for its own block and for nothing else.

mod batch;
mod memory;
mod worker;

use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};

use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::telemetry::{Count, Opening, Tag, Verdict};
use tokio::sync::oneshot;

use self::worker::Worker;
use crate::Error;
use crate::refusal::Refusal;
use crate::service::{Shared, Threads};

/// The most counts in the queue, and the most in batches.
const MAX_WAITING: usize = 1 << 15;

/// A key of the store, and its value.
pub(crate) type Row = (Vec<u8>, Vec<u8>);
type Reply = oneshot::Sender<Result<Verdict, Refusal>>;
/// A tenant and one of its epochs.
type Scope = (Label, u32);
type CounterId = (Scope, Tag);

/// One thing to count.
pub(crate) struct Job {
    pub(crate) scope: Scope,
    pub(crate) count: Count,
    /// How many counts for its counter may be on their way together.
    pub(crate) at_once: u32,
    /// What opens the epoch, in case nothing has yet.
    pub(crate) opening: Option<Arc<Opening>>,
    /// What is stored if this is the first time that the count is made, at any site.
    pub(crate) row: Option<Row>,
}

pub(crate) struct Counting(SyncSender<(Job, Reply)>);

impl Counting {
    /// Starts the thread, which first takes up the batches that were on their way when the service last ended.
    pub(crate) fn start(shared: &Arc<Shared>, threads: &mut Threads) -> Result<Self, Error> {
        let (sender, jobs) = mpsc::sync_channel(MAX_WAITING);
        let worker = Worker::new(shared.clone(), jobs)?;
        threads.spawn("counting", move || worker.run())?;
        Ok(Self(sender))
    }

    /// The chain's verdict. By the time that it is [`Verdict::Counted`], the job's row is in the store.
    pub(crate) async fn count(&self, job: Job) -> Result<Verdict, Refusal> {
        let (reply, verdict) = oneshot::channel();
        self.0.try_send((job, reply)).map_err(|_| Refusal::Busy)?;
        verdict.await.unwrap_or(Err(Refusal::Undecided))
    }
}
