//! What each node says of its height and app hash, and what the kernel says of its memory.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::time::{Duration, Instant};
use std::{io::Write, path::Path, sync::Arc, thread};

use anyhow::{Result, bail};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};
use tamandua_node::Status;
use tamandua_primitives::Hash;

use crate::cluster::Node;
use crate::wait::Running;

const STATUS_PERIOD: Duration = Duration::from_millis(400);
const MEMORY_PERIOD: Duration = Duration::from_secs(1);

#[derive(Clone, Default)]
pub(crate) struct Seen {
    pub(crate) name: String,
    pid: Option<u32>,
    /// Its app hash after each block that it was seen at.
    pub(crate) app_hashes: BTreeMap<u64, Hash>,
    /// Its resident memory with its CometBFT's, in MB.
    pub(crate) memory: Vec<(Instant, u64)>,
}

#[derive(Default)]
struct Record {
    nodes: Vec<Seen>,
    violation: Option<String>,
}

pub(crate) struct Watch {
    record: Arc<Mutex<Record>>,
    _running: Running,
}

impl Watch {
    pub(crate) fn start(nodes: &[Node], cap_mb: u64, csv: &Path) -> Result<Self> {
        let seen = nodes.iter().map(|node| Seen { name: node.name.clone(), ..Seen::default() }).collect();
        let (record, running) =
            (Arc::new(Mutex::new(Record { nodes: seen, violation: None })), Running::default());
        // A thread each, since a node that is paused takes a timeout to ask.
        for (number, node) in nodes.iter().enumerate() {
            let (record, http) = (record.clone(), node.http);
            running.repeat(move || {
                Status::fetch(http).map(|status| record.lock().add_status(number, &status)).ok();
                thread::sleep(STATUS_PERIOD);
                Ok(())
            });
        }
        let (mut csv, start, shared) = (File::create(csv)?, Instant::now(), record.clone());
        writeln!(csv, "seconds,node,height,resident_mb,of_which_cometbft")?;
        running.repeat(move || {
            let rows = shared.lock().measure(start, cap_mb);
            // The cap holds whether or not the file can be written.
            csv.write_all(rows.as_bytes()).ok();
            thread::sleep(MEMORY_PERIOD);
            Ok(())
        });
        Ok(Self { record, _running: running })
    }

    pub(crate) fn follow(&self, node: usize, pid: Option<u32>) {
        self.record.lock().nodes[node].pid = pid;
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.record.lock().violation.as_ref().map_or(Ok(()), |violation| bail!("{violation}"))
    }

    /// The highest block that a node has said it committed.
    pub(crate) fn height(&self, node: usize) -> u64 {
        self.record.lock().nodes[node].height()
    }

    pub(crate) fn highest(&self) -> u64 {
        self.record.lock().nodes.iter().map(Seen::height).max().unwrap_or(0)
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.record.lock().nodes.clone()
    }
}

impl Seen {
    fn height(&self) -> u64 {
        self.app_hashes.last_key_value().map_or(0, |(height, _)| *height)
    }
}

impl Record {
    fn add_status(&mut self, number: usize, &Status { height, app_hash, .. }: &Status) {
        let node = &self.nodes[number];
        let differs = |other: &&Seen| other.app_hashes.get(&height).is_some_and(|hash| *hash != app_hash);
        if let Some(other) = self.nodes.iter().find(differs) {
            let violation =
                format!("{} and {} have other app hashes after block {height}", node.name, other.name);
            self.violation.get_or_insert(violation);
        } else if height < node.height() {
            self.violation.get_or_insert(format!(
                "{} lost block {}, which it had committed",
                node.name,
                node.height()
            ));
        }
        self.nodes[number].app_hashes.insert(height, app_hash);
    }

    /// Kills a node that is over the cap, as the kernel would. Gives the rows for the file.
    fn measure(&mut self, start: Instant, cap_mb: u64) -> String {
        let mut rows = String::new();
        for node in &mut self.nodes {
            let Some(pid) = node.pid else { continue };
            let engine = children(pid).into_iter().filter_map(resident_kb).sum::<u64>() / 1024;
            let mb = engine + resident_kb(pid).unwrap_or(0) / 1024;
            node.memory.push((Instant::now(), mb));
            rows += &format!("{},{},{},{mb},{engine}\n", start.elapsed().as_secs(), node.name, node.height());
            if mb > cap_mb {
                self.violation.get_or_insert(format!("{} took {mb} MB, over the cap of {cap_mb}", node.name));
                node.pid.take().and_then(|pid| kill_process(Pid::from_raw(pid as i32)?, Signal::KILL).ok());
            }
        }
        rows
    }
}

pub(crate) fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

/// Whether a process has ended in all its threads, reaped or not.
pub(crate) fn is_gone(pid: u32) -> bool {
    resident_kb(pid).is_none() && fs::read_dir(format!("/proc/{pid}/task")).map_or(0, Iterator::count) <= 1
}

fn resident_kb(pid: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()
}
