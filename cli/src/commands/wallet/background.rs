//! The process of a sync that follows: one for each wallet, which may be detached and stopped.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::json;
use tamandua_client::Wallet;
use tamandua_os::files;

use crate::context::{Context, own_binary, stop_flag};
use crate::failure::{Exit, Failure, OrFail, Result, ensure};
use crate::output;

const READY: &str = "following";
const STOP_WAIT: Duration = Duration::from_secs(60);

fn stop_file(context: &Context) -> PathBuf {
    Wallet::dir(&context.home).join("sync.stop")
}

pub(super) struct Follower {
    signalled: Arc<AtomicBool>,
    stop_file: PathBuf,
    _lock: File,
}

impl Follower {
    /// Makes this process the wallet's follower. The child of [`detach`] also tells its parent.
    pub(super) fn start(context: &Context, wallet: &Wallet, is_detached: bool) -> Result<Self> {
        let busy = "a sync is already following; see `wallet sync --stop`";
        let lock =
            wallet.follower_lock()?.ok_or_else(|| Failure::new(Exit::Refused, "already_running", busy))?;
        let follower = Self { signalled: stop_flag()?, stop_file: stop_file(context), _lock: lock };
        fs::remove_file(&follower.stop_file).ok();
        if is_detached {
            rustix::process::setsid().or_fail("cannot detach")?;
            output::text(READY)?;
        }
        Ok(follower)
    }

    pub(super) fn is_asked_to_stop(&self) -> bool {
        self.signalled.load(Ordering::Relaxed) || self.stop_file.exists()
    }
}

/// Runs this same command as a child that outlives it, and gives its pid once it is following.
pub(super) fn detach(context: &Context) -> Result<u32> {
    let path = Wallet::dir(&context.home).join("sync.log");
    let log = File::options()
        .create(true)
        .append(true)
        .open(&path)
        .or_fail(format!("cannot open {}", path.display()))?;
    let mut command = Command::new(own_binary()?);
    command
        .args(env::args_os().skip(1))
        .arg("--background")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(log);
    let mut child = command.spawn().or_fail("cannot start the background sync")?;
    let first_line = child.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next()?.ok());
    if first_line.as_deref() != Some(READY) {
        child.wait()?;
        let log = files::read_text(&path, 1 << 20).unwrap_or_default();
        let cause = log.lines().last().unwrap_or_default().trim_start_matches("error: ");
        return Err(Failure::failed(format!(
            "the background sync did not start: {cause} (its log is {})",
            path.display()
        )));
    }
    output::note(&format!(
        "Syncing in the background, with its log in {}. End it with `wallet sync --stop`.",
        path.display()
    ));
    Ok(child.id())
}

/// Asks by a file and not by a signal, since a saved pid may have become another program's.
pub(super) fn stop(context: &Context, wallet: &Wallet) -> Result<()> {
    let (was_running, started) = (wallet.follower_lock()?.is_none(), Instant::now());
    if was_running {
        files::write_atomic(stop_file(context), "")?;
    }
    while wallet.follower_lock()?.is_none() {
        ensure!(
            started.elapsed() < STOP_WAIT,
            Failure::failed("the sync was asked to stop, but is still waiting for a node")
        );
        thread::sleep(Duration::from_millis(50));
    }
    context.print(&json!({ "stopped": was_running }), || {
        if was_running { "Stopped." } else { "No sync was running." }.into()
    })
}
