//! Keeping a validator's disk level: old blocks, and CometBFT's old write-ahead logs.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, SystemTime};
use std::{fs, io, thread};

use tamandua_cometbft::rpc::Rpc;
use tamandua_ledger::Height;

use crate::joined::Joined;
use tamandua_replica::Replica;

const BLOCKS_PER_PASS: u32 = 5;
const MIN_PAUSE: Duration = Duration::from_secs(1);

/// A thread that ends when this is dropped.
pub(crate) struct Pruning {
    _stop: Sender<()>,
    _thread: Joined,
}

struct Pruner {
    replica: Replica,
    retain_blocks: u64,
    own: Rpc,
    /// Each with the first and the last block that it has said it holds.
    archives: Vec<(Rpc, Height, Height)>,
    has_warned: bool,
    wal: PathBuf,
    /// A moment, and the height that had been committed by then.
    mark: (SystemTime, Height),
}

impl Pruning {
    /// With no `retain_blocks` or no `archives` it prunes no block.
    pub(crate) fn start(
        replica: Replica,
        retain_blocks: u64,
        own: Rpc,
        archives: Vec<Rpc>,
        comet_home: &Path,
    ) -> io::Result<Self> {
        let pause = MIN_PAUSE.max(replica.chain().params.block_time() * BLOCKS_PER_PASS);
        let archives = archives.into_iter().map(|rpc| (rpc, Height(0), Height(0))).collect();
        let mark = (SystemTime::now(), replica.tip().summary.height());
        let wal = comet_home.join("data/cs.wal");
        let mut pruner = Pruner { replica, retain_blocks, own, archives, has_warned: false, wal, mark };
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name("pruning".into()).spawn(move || {
            while stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pruner.prune_blocks();
                pruner.prune_wal();
            }
        })?;
        Ok(Self { _stop: stop, _thread: thread.into() })
    }
}

impl Pruner {
    /// Archives hold the only copy of the state, so one that is down holds pruning where it last stood.
    fn prune_blocks(&mut self) {
        if self.retain_blocks == 0 {
            return;
        }
        for (rpc, first, last) in &mut self.archives {
            match rpc.status() {
                Ok(status) if status.chain_id == self.replica.chain().id => {
                    (*first, *last) = (Height(status.earliest_height), Height(status.latest_height))
                }
                Ok(_) => tracing::warn!("pruning waits: the archive at {} is on another chain", rpc.url()),
                Err(error) => tracing::debug!("pruning waits: {error}"),
            }
        }
        let Some(stored) = self.archives.iter().map(|&(_, _, last)| last).min() else { return };
        let due = stored.min(self.replica.tip().summary.height().minus(self.retain_blocks));
        let Ok(oldest) = self.own.status().map(|status| Height(status.earliest_height)) else { return };
        // One that joined from a snapshot never had the blocks before it.
        if self.archives.iter().any(|&(_, first, _)| first <= oldest) {
            self.replica.retain_from(due);
        } else if due > oldest && !std::mem::replace(&mut self.has_warned, true) {
            tracing::warn!("pruning waits: none of `archives` holds block {oldest}. Name one that keeps all");
        }
    }

    /// CometBFT keeps a gigabyte of this log, and replays only the height that it is working on. A file that it
    /// closed before the mark has nothing of that height once the chain is three blocks past the mark.
    fn prune_wal(&mut self) {
        let ((marked, height), latest) = (self.mark, self.replica.tip().summary.height());
        if latest < height.plus(3) {
            return;
        }
        self.mark = (SystemTime::now(), self.replica.tip().summary.height());
        let files = fs::read_dir(&self.wal).into_iter().flatten().flatten();
        let number =
            |file: &fs::DirEntry| file.file_name().to_str()?.strip_prefix("wal.")?.parse::<u64>().ok();
        let mut closed: Vec<_> = files.filter_map(|file| Some((number(&file)?, file))).collect();
        closed.sort_by_key(|(number, _)| *number);
        // The newest stays, since CometBFT numbers the next one after it.
        closed.pop();
        for (_, file) in closed {
            if file
                .metadata()
                .and_then(|metadata| metadata.modified())
                .is_ok_and(|modified| modified < marked)
            {
                fs::remove_file(file.path()).ok();
            }
        }
    }
}
