//! Updates that wait for an epoch. None of them is acknowledged, so they need no disk.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tamandua_client::modules::directory::{Update, UpdateResult};
use tokio::sync::oneshot;

/// Several full epochs.
const MAX_WAITING: usize = 20_000;

pub(super) struct Waiting {
    pub(super) update: Update,
    pub(super) reply: oneshot::Sender<UpdateResult>,
    since: Instant,
}

#[derive(Default)]
pub(crate) struct Queue(Mutex<VecDeque<Waiting>>);

impl Queue {
    /// Takes all of `updates`, or none if there is no room. One whose receiver is dropped in time is forgotten.
    pub(crate) fn push(&self, updates: Vec<Update>) -> Option<Vec<oneshot::Receiver<UpdateResult>>> {
        let (mut queue, since) = (self.0.lock(), Instant::now());
        if queue.len() + updates.len() > MAX_WAITING {
            queue.retain(|waiting| !waiting.reply.is_closed());
        }
        let has_room = queue.len() + updates.len() <= MAX_WAITING;
        let wait = |update| {
            let (reply, result) = oneshot::channel();
            queue.push_back(Waiting { update, reply, since });
            result
        };
        has_room.then(|| updates.into_iter().map(wait).collect())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.lock().len()
    }

    /// How long the first has waited.
    pub(super) fn age(&self) -> Option<Duration> {
        self.0.lock().front().map(|waiting| waiting.since.elapsed())
    }

    pub(super) fn pop(&self) -> Option<Waiting> {
        let mut queue = self.0.lock();
        std::iter::from_fn(|| queue.pop_front()).find(|waiting| !waiting.reply.is_closed())
    }

    /// Gives `updates` back their places at the front.
    pub(super) fn put_back(&self, updates: Vec<Waiting>) {
        let mut queue = self.0.lock();
        updates.into_iter().rev().for_each(|waiting| queue.push_front(waiting));
    }
}
