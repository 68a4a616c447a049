//! The thread that sends batches and follows them to their receipts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc::Receiver};
use std::time::{Duration, Instant};

use tamandua_client::{Head, TxStatus, Wallet};
use tamandua_ledger::modules::telemetry::{Action, Count, Counts, MAX_COUNTS, Verdict};
use tamandua_ledger::{Height, TxId};
use tamandua_store::Store;

use super::batch::Batch;
use super::memory::{Memory, read_counter};
use super::{Job, MAX_WAITING, Reply, Scope};
use crate::Error;
use crate::refusal::Refusal;
use crate::service::Shared;

const TICKS_PER_BLOCK: u32 = 12;
const TICKS_PER_BATCH: u64 = 3;
/// A batch with no receipt after this many block times is offered again, to another archive.
const PATIENCE_BLOCKS: u32 = 8;
/// An idle client still follows the headers, or its trust in them would run out.
const MAX_IDLE: Duration = Duration::from_secs(600);

pub(super) struct Worker {
    shared: Arc<Shared>,
    wallet: Wallet,
    jobs: Receiver<(Job, Reply)>,
    /// Jobs that wait for the verdicts on others for their counters.
    parked: Vec<(Job, Reply)>,
    open: BTreeMap<TxId, Batch>,
    memory: Memory,
    /// The recent epochs that are known to be open.
    opened: BTreeSet<Scope>,
    /// The height up to which receipts were looked for.
    settled: Height,
}

impl Worker {
    pub(super) fn new(shared: Arc<Shared>, jobs: Receiver<(Job, Reply)>) -> Result<Self, Error> {
        let (mut wallet, memory) = (Wallet::open(&shared.setup.wallet)?, Memory::new());
        // A store may have come from a predecessor, whose transactions can never land here.
        let is_own = |batch: &Batch| {
            tamandua_ledger::Transaction::are_signed(wallet.client().chain(), [&batch.transaction])
        };
        let (own, foreign): (Vec<_>, Vec<_>) = Batch::recover(&shared.store)?.into_iter().partition(is_own);
        for batch in foreign {
            let mut writes = tamandua_store::Batch::default();
            batch.close(&[], &mut writes);
            shared.store.write(writes)?;
        }
        let open: BTreeMap<_, _> = own.into_iter().map(|batch| (batch.transaction.id(), batch)).collect();
        if !open.is_empty() {
            tracing::info!("taking up {} batches that were on their way", open.len());
        }
        Ok(Self {
            shared,
            wallet,
            jobs,
            parked: Vec::new(),
            open,
            memory,
            opened: BTreeSet::new(),
            settled: Height(0),
        })
    }

    pub(super) fn run(mut self) {
        let (mut tick, mut asked) = (0u64, Instant::now());
        while self.shared.pause(self.shared.block_time / TICKS_PER_BLOCK) {
            tick += 1;
            let jobs = if tick.is_multiple_of(TICKS_PER_BATCH) { self.take_jobs() } else { Vec::new() };
            if jobs.is_empty() && self.open.is_empty() && asked.elapsed() < MAX_IDLE {
                continue;
            }
            asked = Instant::now();
            let Ok(head) = self.wallet.client().head() else {
                let refusal = Refusal::Unavailable("the chain cannot be reached");
                jobs.into_iter().for_each(|(_, reply)| drop(reply.send(Err(refusal.clone()))));
                continue;
            };
            self.gather(&head, jobs);
            self.offer(&head);
            match self.settle(&head) {
                Err(error @ Error::Store(_)) => tracing::error!("{error}"),
                Err(error) => tracing::debug!("{error}"),
                Ok(()) => {}
            }
            self.shared.metrics.waiting.set(self.waiting() as i64);
        }
    }

    fn take_jobs(&mut self) -> Vec<(Job, Reply)> {
        let room = MAX_WAITING.saturating_sub(self.waiting() + self.parked.len());
        let jobs = std::mem::take(&mut self.parked).into_iter().chain(self.jobs.try_iter().take(room));
        jobs.filter(|(_, reply)| !reply.is_closed()).collect()
    }

    fn waiting(&self) -> usize {
        self.open.values().map(|batch| batch.counts.len()).sum()
    }

    /// Answers what it can from memory, and makes batches of the rest.
    fn gather(&mut self, head: &Head, jobs: Vec<(Job, Reply)>) {
        let (mut scopes, tally) = (BTreeMap::<Scope, Vec<_>>::new(), self.shared.role.tally());
        for (job, reply) in jobs {
            let id = (job.scope.clone(), job.count.tag);
            let read = || read_counter(self.wallet.client(), head, &id, tally);
            if let Some(verdict) = self.memory.recall(&id, &job.count, read) {
                reply.send(Ok(verdict)).ok();
            } else if self.memory.enter(id, &job.count, job.at_once) {
                scopes.entry(job.scope.clone()).or_default().push((job, reply));
            } else {
                self.parked.push((job, reply));
            }
        }
        for (scope, mut jobs) in scopes {
            jobs.sort_unstable_by_key(|(job, _)| job.count);
            while !jobs.is_empty() {
                let (jobs, replies): (Vec<_>, _) =
                    jobs.split_off(jobs.len().saturating_sub(MAX_COUNTS)).into_iter().unzip();
                let counts: Vec<_> = jobs.iter().map(|job| job.count).collect();
                match self.prepare(head, &scope, jobs) {
                    Ok(mut batch) => {
                        batch.replies = replies;
                        self.open.insert(batch.transaction.id(), batch);
                    }
                    Err(refusal) => self.answer(&scope, &counts, replies, Err(refusal)),
                }
            }
        }
    }

    /// Signs a batch and puts it in the journal.
    fn prepare(&mut self, head: &Head, scope: &Scope, jobs: Vec<Job>) -> Result<Batch, Refusal> {
        let ((name, epoch), shared) = (scope, &self.shared);
        let opening =
            jobs.first().and_then(|job| job.opening.as_deref()).filter(|_| !self.opened.contains(scope));
        let opening = opening.map(|opening| Action::Open(name.clone(), opening.clone()));
        let (counts, rows) = jobs.into_iter().map(|job| (job.count, job.row)).unzip();
        let count = Action::Count(name.clone(), Counts { epoch: *epoch, tally: shared.role.tally(), counts });
        let actions = opening.into_iter().chain([count]).map(Into::into).collect();
        let transaction =
            shared.setup.sign(self.wallet.client(), head, actions).map_err(Refusal::internal)?;
        if transaction.body().fee.0 > shared.balance.load(Ordering::Relaxed) {
            return Err(Refusal::Unavailable("the service's account cannot pay the chain's fees"));
        }
        let (batch, mut writes) =
            (Batch::new(transaction, rows).ok_or(Refusal::Internal)?, tamandua_store::Batch::default());
        batch.journal(&mut writes);
        self.write(writes).map_err(Refusal::internal)?;
        Ok(batch)
    }

    fn write(&self, writes: tamandua_store::Batch) -> Result<(), Error> {
        if writes.is_empty() { Ok(()) } else { Ok(self.shared.store.write(writes)?) }
    }

    /// Hands new and overdue batches to an archive. Whatever it answers, only a proof settles them.
    fn offer(&mut self, head: &Head) {
        let patience = self.shared.block_time * PATIENCE_BLOCKS;
        let (mut due, mut overdue) = (Vec::new(), None);
        for (id, batch) in &mut self.open {
            if batch.offered.is_none_or(|offered| offered.elapsed() > patience) {
                overdue = batch.offered.replace(Instant::now()).map(|_| *id).or(overdue);
                due.push(batch.transaction.clone());
            }
        }
        if let Some(id) = overdue {
            // Looking for one receipt everywhere leaves the client with another archive, if none has it.
            self.wallet.client().receipt(head, id).ok();
        }
        if let Err(error) = self.wallet.client().submit(&due) {
            tracing::warn!("{error}");
        }
    }

    fn settle(&mut self, head: &Head) -> Result<(), Error> {
        if head.height() <= self.settled {
            return Ok(());
        }
        let (client, ids) = (self.wallet.client(), Vec::from_iter(self.open.keys().copied()));
        let landed = client.receipts(head, &ids)?.into_iter();
        let mut fates: BTreeMap<_, _> =
            landed.map(|landed| (landed.receipt.id, TxStatus::Landed(landed))).collect();
        for (id, batch) in &self.open {
            if batch.transaction.body().last <= head.height() && !fates.contains_key(id) {
                // One that no archive can account for stays in the journal, and holds up no other.
                fates.extend(client.status(head, &batch.transaction).ok().map(|status| (*id, status)));
            }
        }
        let (mut closed, mut writes) = (Vec::new(), tamandua_store::Batch::default());
        for (id, batch, status) in
            fates.iter().filter_map(|(id, status)| Some((id, self.open.get(id)?, status)))
        {
            let verdicts = batch.verdicts(status);
            if !matches!(verdicts, Err(Refusal::Internal)) {
                batch.close(verdicts.as_deref().unwrap_or_default(), &mut writes);
            }
            closed.push((*id, verdicts));
        }
        self.write(writes)?;
        for (id, verdicts) in closed {
            if let Some(batch) = self.open.remove(&id) {
                self.answer(&batch.scope, &batch.counts, batch.replies, verdicts);
            }
        }
        self.settled = head.height();
        Ok(())
    }

    fn answer(
        &mut self,
        scope: &Scope,
        counts: &[Count],
        replies: Vec<Reply>,
        verdicts: Result<Vec<Verdict>, Refusal>,
    ) {
        if verdicts.is_ok() && self.opened.insert(scope.clone()) {
            self.opened.retain(|(name, epoch)| *name != scope.0 || epoch.saturating_add(1) >= scope.1);
        }
        let (counted, mut replies) =
            (self.shared.metrics.counted.with_label_values(&[scope.0.as_str()]), replies.into_iter());
        for (place, count) in counts.iter().enumerate() {
            let answer = verdicts.as_ref().map(|verdicts| verdicts[place]).map_err(Refusal::clone);
            if matches!(answer, Ok(Verdict::Counted)) {
                counted.inc_by(count.amount.into());
            }
            self.memory.leave((scope.clone(), count.tag), count, answer.as_ref().ok().copied());
            replies.next().map(|reply| reply.send(answer));
        }
    }
}
