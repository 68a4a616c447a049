//! What the groups of rows share. Each part is made when the first group needs it, on all cores.

use std::cell::OnceCell;

use rayon::ThreadPool;

use crate::Error;
use crate::dictionary::Options;
use crate::timing::pool;
use crate::workload::{Genesis, Kind, Recording, Workload};

pub(super) struct Bench<'a> {
    pub(super) keys: usize,
    pub(super) progress: &'a dyn Fn(&str),
    pub(super) one_thread: ThreadPool,
    genesis: OnceCell<Genesis>,
    /// One for each kind.
    recordings: [OnceCell<Recording>; 4],
}

impl<'a> Bench<'a> {
    pub(super) fn new(keys: usize, progress: &'a dyn Fn(&str)) -> Result<Self, Error> {
        Options { keys, threads: 1 }.check()?;
        Ok(Self {
            keys,
            progress,
            one_thread: pool(1)?,
            genesis: OnceCell::new(),
            recordings: Default::default(),
        })
    }

    pub(super) fn genesis(&self) -> Result<&Genesis, Error> {
        once(&self.genesis, || {
            (self.progress)(&format!("committing to {} keys", self.keys));
            Genesis::new(self.keys)
        })
    }

    pub(super) fn workload(&self, kind: Kind) -> Workload {
        Workload::new(kind, self.keys)
    }

    pub(super) fn recording(&self, kind: Kind) -> Result<&Recording, Error> {
        let genesis = self.genesis()?;
        once(&self.recordings[kind as usize], || {
            (self.progress)(&format!("{}: making the blocks", kind.name()));
            Recording::new(genesis, self.workload(kind))
        })
    }
}

fn once<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T, Error>) -> Result<&T, Error> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}
