//! Child processes that cannot outlive their parent.
//!
//! Linux can kill a process when its parent dies, but only the child can ask for that, and running code
//! between `fork` and `exec` is `unsafe`. So a [`Child`] starts as `LAUNCHER tether PARENT PROGRAM ARGS…`,
//! and the launcher calls [`tether`], which asks and then becomes the program, under the same pid.
//!
//! Other systems have no such signal. There a child ends when it is dropped, but survives a parent's `kill -9`.

use std::{
    ffi::{OsStr, OsString},
    fs::OpenOptions,
    io::{self, PipeReader},
    os::unix::process::{CommandExt, parent_id},
    path::PathBuf,
    process::{self, Command, ExitStatus, Stdio},
    sync::mpsc::{self, Sender},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};
use tamandua_error::{Code, Coded};

use crate::files::FileError;

const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// What to start.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// A binary whose `tether` command calls [`tether`].
    pub launcher: PathBuf,
    /// The program.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<OsString>,
    /// Variables to add to its environment.
    pub env: Vec<(OsString, OsString)>,
    /// The file that its output is appended to. With none it all goes to the parent's standard error.
    pub log: Option<PathBuf>,
}

/// Why a process could not be started or stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProcessError {
    /// The log could not be opened, or the program could not be run.
    #[error(transparent)]
    File(#[from] FileError),
    /// The parent died before the child was tied to it.
    #[error("process {0}, which started this one, is gone")]
    Orphaned(u32),
    /// A system call failed.
    #[error("cannot control a child process: {0}")]
    System(io::Error),
}

impl Coded for ProcessError {
    fn error_code(&self) -> Code {
        match self {
            Self::File(..) | Self::Orphaned(..) | Self::System(..) => Code::FAILED,
        }
    }
}

/// A running program, in a process group of its own so that Ctrl-C reaches only its parent.
///
/// Dropping it kills and reaps it. If the program itself cannot be run, the launcher says so and exits.
#[derive(Debug)]
pub struct Child {
    process: process::Child,
    /// Keeps alive the thread that spawned the process, since the death signal fires when that thread ends.
    _spawner: Sender<()>,
}

impl Child {
    /// Starts the program.
    pub fn spawn(launch: &Launch) -> Result<Self, ProcessError> {
        Self::start(command(launch)?, launch)
    }

    /// Starts it with all of its output in a pipe, instead of in the log.
    pub fn spawn_piped(launch: &Launch) -> Result<(Self, PipeReader), ProcessError> {
        let (mut command, (reader, writer)) = (command(launch)?, io::pipe().map_err(ProcessError::System)?);
        command.stdout(writer.try_clone().map_err(ProcessError::System)?).stderr(writer);
        Ok((Self::start(command, launch)?, reader))
    }

    fn start(mut command: Command, launch: &Launch) -> Result<Self, ProcessError> {
        let (report, spawned) = mpsc::channel();
        let (spawner, released) = mpsc::channel::<()>();
        let spawn = move || {
            let _ = report.send(command.spawn());
            drop(command);
            let _ = released.recv();
        };
        thread::Builder::new().name("spawner".to_owned()).spawn(spawn).map_err(ProcessError::System)?;
        let process = spawned.recv().map_err(|error| ProcessError::System(io::Error::other(error)))?;
        let process = process.map_err(|cause| FileError::new("run", &launch.launcher, cause))?;
        Ok(Self { process, _spawner: spawner })
    }

    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// How it ended, once it has.
    pub fn exited(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok().flatten()
    }

    /// Asks it to end with SIGTERM, and kills it if it has not after `grace`.
    pub fn stop(&mut self, grace: Duration) -> Result<ExitStatus, ProcessError> {
        if let Some(pid) = self.unreaped() {
            let _ = kill_process(pid, Signal::TERM);
        }
        let asked = Instant::now();
        while self.exited().is_none() && asked.elapsed() < grace {
            thread::sleep(POLL_INTERVAL);
        }
        self.kill()
    }

    /// Kills it and its process group, and waits until it is gone.
    pub fn kill(&mut self) -> Result<ExitStatus, ProcessError> {
        if let Some(pid) = self.unreaped() {
            let _ = kill_process_group(pid, Signal::KILL);
            // It may have left its group.
            let _ = self.process.kill();
        }
        self.process.wait().map_err(ProcessError::System)
    }

    /// Runs `work` while every thread of the process stands still.
    pub fn paused<T>(&mut self, work: impl FnOnce() -> T) -> Result<T, ProcessError> {
        let Some(pid) = self.unreaped() else { return Ok(work()) };
        let failed = |errno: rustix::io::Errno| ProcessError::System(errno.into());
        kill_process(pid, Signal::STOP).map_err(failed)?;
        let stopped =
            waitid(WaitId::Pid(pid), WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        let result = stopped.map(|_| work());
        kill_process(pid, Signal::CONT).and(result).map_err(failed)
    }

    /// The pid, while it is safe to signal: once the process is reaped, another may be given the number.
    fn unreaped(&mut self) -> Option<Pid> {
        matches!(self.process.try_wait(), Ok(None)).then(|| Pid::from_child(&self.process))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}

fn command(launch: &Launch) -> Result<Command, FileError> {
    let mut command = Command::new(&launch.launcher);
    command.arg("tether").arg(process::id().to_string()).arg(&launch.program).args(&launch.args);
    command.envs(launch.env.iter().cloned()).stdin(Stdio::null()).process_group(0);
    if let Some(path) = &launch.log {
        let failed = |cause| FileError::new("open", path, cause);
        let log = OpenOptions::new().create(true).append(true).open(path).map_err(failed)?;
        command.stdout(log.try_clone().map_err(failed)?).stderr(log);
    } else {
        command.stdout(io::stderr());
    }
    Ok(command)
}

/// Ties this process's life to its parent's, and replaces it with `program`. It returns only on failure.
pub fn tether(
    parent_pid: u32,
    program: impl AsRef<OsStr>,
    args: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> ProcessError {
    // SIGKILL, because nobody is left to follow up on a SIGTERM that is ignored.
    #[cfg(target_os = "linux")]
    if let Err(error) = rustix::process::set_parent_process_death_signal(Some(Signal::KILL)) {
        return ProcessError::System(error.into());
    }
    // A parent that died before the line above sent no signal.
    if parent_id() != parent_pid {
        return ProcessError::Orphaned(parent_pid);
    }
    FileError::new("run", program.as_ref(), Command::new(&program).args(args).exec()).into()
}

/// Has the calling thread run mostly when no other wants to. Only Linux can do that for one thread.
pub fn give_way() {
    if cfg!(target_os = "linux") {
        rustix::process::nice(10).ok();
    }
}
