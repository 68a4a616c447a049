//! A validator's peak memory, taken in a process that holds nothing else.

use std::{env, fs, io, path::Path, process::Command};

use super::program::figures_of;
use crate::Error;
use crate::timing::pool;
use crate::workload::{Recording, replay_file};

/// Given this and a path, the running program must print [`peak_bytes_of_replay`] and do nothing else.
pub const REPLAY_FLAG: &str = "--replay";

/// Restores a validator from a saved recording and feeds it the blocks, on one thread. Gives the most
/// memory that this process has had resident, which only Linux tells.
pub fn peak_bytes_of_replay(path: &Path) -> Result<u64, Error> {
    pool(1)?.install(|| replay_file(path))?;
    peak_bytes_of(std::process::id())
}

/// The most memory that a running process has had resident.
pub(super) fn peak_bytes_of(pid: u32) -> Result<u64, Error> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let field = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let kib: Option<u64> = field.and_then(|number| number.trim().parse().ok());
    Ok(kib.ok_or_else(|| io::Error::other("the kernel reports no peak memory"))? * 1024)
}

pub(super) fn peak_mb(recording: &Recording) -> Result<f64, Error> {
    let file = tempfile::NamedTempFile::new()?;
    recording.save(file.path())?;
    let bytes: f64 = figures_of(Command::new(env::current_exe()?).arg(REPLAY_FLAG).arg(file.path()))?;
    Ok(bytes / 1e6)
}
