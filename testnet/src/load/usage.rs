//! The processor time that nodes take, as Linux counts it.

use std::{fs, time::Duration};

use serde::Serialize;

use super::tenths;
use crate::{Testnet, TestnetError};

/// The unit of the times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// What one operation cost one node: all of its time during the load, over the operations that succeeded.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NodeCost {
    /// The node.
    pub name: String,
    /// Microseconds in its own process, in user and kernel mode. It is absent where the system does not tell.
    pub cpu_us: Option<f64>,
    /// The same for its CometBFT, if it has one.
    pub cometbft_cpu_us: Option<f64>,
}

/// The numbers of a process's `stat`, from its parent's id on.
fn stat(pid: u32) -> Option<Vec<u32>> {
    let line = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(line.rsplit_once(") ")?.1.split(' ').skip(1).map(|field| field.parse().unwrap_or(0)).collect())
}

/// The time that a process has taken, in user and kernel mode.
pub fn processor_time(pid: u32) -> Option<Duration> {
    let [user, kernel] = *stat(pid)?.get(10..)?.first_chunk()?;
    Some(TICK * user + TICK * kernel)
}

fn child_of(parent: u32) -> Option<u32> {
    let mut pids =
        fs::read_dir("/proc").ok()?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.find(|&pid| stat(pid).is_some_and(|stat| stat.first() == Some(&parent)))
}

/// A process, and the time that it had taken at the start.
type Start = Option<(u32, Duration)>;

pub(super) struct Meter(Vec<(String, [Start; 2])>);

impl Meter {
    pub(super) fn start(testnet: &Testnet) -> Result<Self, TestnetError> {
        let start = |pid: Option<u32>| Some((pid?, processor_time(pid?)?));
        let nodes = testnet.status()?.nodes.into_iter().filter(|node| node.running);
        Ok(Self(
            nodes
                .map(|node| (node.name, [node.pid, node.rpc.and(node.pid).and_then(child_of)].map(start)))
                .collect(),
        ))
    }

    pub(super) fn finish(self, operations: usize) -> Vec<NodeCost> {
        let each = |start: Start| {
            let (pid, before) = start.filter(|_| operations > 0)?;
            Some(tenths(processor_time(pid)?.checked_sub(before)?.as_micros() as f64 / operations as f64))
        };
        let cost = |(name, [own, comet]): (_, [Start; 2])| NodeCost {
            name,
            cpu_us: each(own),
            cometbft_cpu_us: each(comet),
        };
        self.0.into_iter().map(cost).collect()
    }
}
