//! Readers who wait together share one proof. A single proof costs an MSM, and a shared one costs two.

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{io, sync::Arc, thread};

use rayon::ThreadPool;
use tamandua_dictionary::{MAX_SHARED, Unproved};
use tamandua_ledger::SummaryProof;
use tamandua_primitives::codec;
use tamandua_protocol::{Refusal, Reply, Request, Response};
use tamandua_replica::engine::Engine;
use tokio::sync::oneshot;

use crate::answers::check_order;
use crate::server::Answered;
use crate::{Archive, ArchiveError};

/// Fewer readers get single proofs, which cost no more.
const MIN_SHARED: usize = 3;
/// The longest that a reader waits for others, and how long after a crowd they are expected.
const MAX_LINGER: Duration = Duration::from_millis(200);

/// A read that lacks only its proof.
type Read = (SummaryProof, Unproved);
type Waiting = (Read, oneshot::Sender<Vec<u8>>);

enum Begun {
    Done(Reply),
    Shareable(Read),
}

impl Archive {
    /// [`answer`](Self::answer) for each of `requests`, which are waiting together.
    pub fn answer_together(&self, engine: &dyn Engine, requests: &[&[u8]]) -> Vec<Vec<u8>> {
        let (mut replies, mut reads) = (vec![Vec::new(); requests.len()], Vec::new());
        for (place, request) in requests.iter().enumerate() {
            match self.begin(engine, request) {
                Begun::Done(reply) => replies[place] = codec::encode(&reply),
                Begun::Shareable(read) => reads.push((read, place)),
            }
        }
        while !reads.is_empty() {
            let group = reads.drain(..reads.len().min(MAX_SHARED)).collect();
            self.prove_group(group, |place, reply| replies[place] = reply);
        }
        replies
    }

    fn begin(&self, engine: &dyn Engine, request: &[u8]) -> Begun {
        let history = &self.shared.history;
        let read = match self.decode(request) {
            Ok(Request::SharedValue { head, height, key }) => check_order(height, head).and_then(|()| {
                Ok((history.summary_proof(head, height)?, self.prover.look_up(&history.at(height)?, &key)?))
            }),
            other => return Begun::Done(other.and_then(|request| self.reply(engine, request))),
        };
        match read {
            Ok(read) if !self.prover.remembers(&read.1) => Begun::Shareable(read),
            read => Begun::Done(read.and_then(|read| self.prove_alone(read))),
        }
    }

    fn prove_alone(&self, (summary, read): Read) -> Reply {
        Ok(Response::Read(summary, self.prover.alone(read).map_err(ArchiveError::from)?))
    }

    /// Gives `send` each reader with its encoded reply.
    fn prove_group<R>(&self, group: Vec<(Read, R)>, mut send: impl FnMut(R, Vec<u8>)) {
        let mut send = |reader, reply: Reply| send(reader, codec::encode(&reply));
        if group.len() < MIN_SHARED {
            return group.into_iter().for_each(|(read, reader)| send(reader, self.prove_alone(read)));
        }
        let ((summaries, reads), readers): ((Vec<_>, Vec<_>), Vec<_>) = group.into_iter().unzip();
        match self.prover.together(reads).map_err(|error| Refusal::from(ArchiveError::from(error))) {
            Ok(proofs) => {
                (readers.into_iter().zip(summaries).zip(proofs)).for_each(|((reader, summary), proof)| {
                    send(reader, Ok(Response::SharedRead(summary, proof)))
                })
            }
            Err(refusal) => readers.into_iter().for_each(|reader| send(reader, Err(refusal.clone()))),
        }
    }
}

/// Gathers readers on a thread of its own, so that they hold up no worker. The server bounds their number.
pub(crate) struct Readers {
    archive: Arc<Archive>,
    queue: Option<(mpsc::Sender<Waiting>, thread::JoinHandle<()>)>,
}

impl Readers {
    pub(crate) fn start(archive: Arc<Archive>) -> io::Result<Self> {
        // One thread for each core: an MSM that is cut into more parts costs more.
        let provers = rayon::ThreadPoolBuilder::new().build().map_err(io::Error::other)?;
        let ((sender, queue), own) = (mpsc::channel(), archive.clone());
        let thread =
            thread::Builder::new().name("readers".into()).spawn(move || serve(&own, &provers, &queue))?;
        Ok(Self { archive, queue: Some((sender, thread)) })
    }

    /// The reply to any bytes from a wallet, or the promise of one.
    pub(crate) fn answer(&self, engine: &dyn Engine, request: &[u8]) -> Answered {
        match self.archive.begin(engine, request) {
            Begun::Done(reply) => Answered::Now(codec::encode(&reply)),
            Begun::Shareable(read) => {
                let (reader, reply) = oneshot::channel();
                self.queue.as_ref().map(|(queue, _)| queue.send((read, reader)).ok());
                Answered::Later(reply)
            }
        }
    }
}

impl Drop for Readers {
    fn drop(&mut self) {
        if let Some((queue, thread)) = self.queue.take() {
            drop(queue);
            thread.join().ok();
        }
    }
}

/// Under load it waits for more readers while each comes within one proof's time of the last. A lone reader waits
/// for nobody.
fn serve(archive: &Archive, provers: &ThreadPool, queue: &Receiver<Waiting>) {
    let (mut proof_time, mut last_crowd) = (Duration::ZERO, None::<Instant>);
    while let Ok(first) = queue.recv() {
        let mut group = Vec::from_iter([first].into_iter().chain(queue.try_iter()).take(MAX_SHARED));
        if group.len() > 1 || last_crowd.is_some_and(|crowd| crowd.elapsed() < MAX_LINGER) {
            let since = Instant::now();
            let next = || queue.recv_timeout(proof_time.min(MAX_LINGER.checked_sub(since.elapsed())?)).ok();
            group.extend(std::iter::from_fn(next).take(MAX_SHARED - group.len()));
        }
        let (start, is_crowd) = (Instant::now(), group.len() >= MIN_SHARED);
        // It fails only if the wallet has gone.
        provers.install(|| archive.prove_group(group, |reader, reply| drop(reader.send(reply))));
        (proof_time, last_crowd) = (start.elapsed(), is_crowd.then(Instant::now));
    }
}
