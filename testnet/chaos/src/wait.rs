//! Waiting, which a signal cuts short so that everything is cleaned up.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{fmt::Display, thread};

use anyhow::{Result, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

const POLL: Duration = Duration::from_millis(200);

static START: LazyLock<Instant> = LazyLock::new(Instant::now);
static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

pub(crate) fn stop_on_signals() -> Result<()> {
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, IS_INTERRUPTED.clone())?;
    }
    Ok(())
}

/// Set once a signal has come.
pub(crate) fn interruption() -> &'static AtomicBool {
    &IS_INTERRUPTED
}

pub(crate) fn say(line: impl Display) {
    println!("{:>5} s  {line}", START.elapsed().as_secs());
}

/// Waits for `is_done`, and fails if that takes over `patience`.
pub(crate) fn until(what: &str, patience: Duration, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    loop {
        ensure!(!IS_INTERRUPTED.load(Ordering::Relaxed), "it was interrupted");
        if is_done()? {
            return Ok(());
        }
        ensure!(start.elapsed() < patience, "waited {} s for {what}", patience.as_secs());
        thread::sleep(POLL);
    }
}

/// Lets `duration` pass, as long as `check` holds.
pub(crate) fn during(duration: Duration, mut check: impl FnMut() -> Result<()>) -> Result<()> {
    let start = Instant::now();
    until("time to pass", Duration::MAX, || check().map(|()| start.elapsed() >= duration))
}

/// Tells its threads to end when it is dropped.
#[derive(Default)]
pub(crate) struct Running(Arc<AtomicBool>);

impl Running {
    /// Runs `step` over and over on a thread of its own, until this is dropped or a step fails.
    pub(crate) fn repeat(&self, mut step: impl FnMut() -> Result<()> + Send + 'static) -> Worker {
        let is_stopped = self.0.clone();
        Worker(thread::spawn(move || {
            while !is_stopped.load(Ordering::Relaxed) {
                step()?;
            }
            Ok(())
        }))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub(crate) struct Worker(thread::JoinHandle<Result<()>>);

impl Worker {
    pub(crate) fn finish(self, what: &str, patience: Duration) -> Result<()> {
        until(what, patience, || Ok(self.0.is_finished()))?;
        self.0.join().expect("a worker does not panic")
    }
}
