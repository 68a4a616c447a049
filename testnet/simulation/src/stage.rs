//! Turns for blocking code. Each actor has a thread, but only one runs at a time.
//!
//! An actor that waits runs the world until some actor is due, and hands over to it. So the order of
//! everything comes from the world's queue, and none of it from the system's scheduler.

use std::panic::{self, AssertUnwindSafe};
use std::{any::Any, sync::Arc, thread, time::Duration};

use anyhow::{Error, Result, anyhow};
use parking_lot::{Condvar, MappedMutexGuard, Mutex, MutexGuard};
use tamandua_client::Clock;

use crate::cast::GENESIS_MS;
use crate::plan::{BLOCK_MS, Fault};
use crate::world::{Event, World};

/// A clock may oversleep. This one does, so that wallets poll less often.
const MIN_SLEEP_MS: u64 = BLOCK_MS / 2;

pub(crate) type Script = fn(&Actor) -> Result<()>;

struct Stage {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    world: World,
    turn: usize,
    playing: usize,
    /// Set by the first violation, or when the lead is done.
    end: Option<Result<()>>,
}

/// Unwinds an actor once the run has ended.
struct Ended;
/// Unwinds a wallet, which so loses all that it has not saved.
struct Crashed;

/// Plays the scripts until the first of them is done, or something is violated.
pub(crate) fn play(mut world: World, scripts: &[Script]) -> (World, Option<Error>) {
    (1..scripts.len()).for_each(|actor| world.schedule(0, Event::Wake(actor)));
    let state = Mutex::new(State { world, turn: 0, playing: scripts.len(), end: None });
    let stage = Arc::new(Stage { state, changed: Condvar::new() });
    thread::scope(|scope| {
        for (number, &script) in scripts.iter().enumerate() {
            let actor = Actor { stage: stage.clone(), number, is_mortal: false };
            // Inside a pool of one, parallel code runs in place instead of waking other threads.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a thread can start");
            scope.spawn(move || pool.install(|| actor.perform(script)));
        }
    });
    let State { world, end, .. } = Arc::into_inner(stage).expect("every actor has left").state.into_inner();
    (world, end.and_then(Result::err))
}

#[derive(Clone)]
pub(crate) struct Actor {
    stage: Arc<Stage>,
    number: usize,
    is_mortal: bool,
}

impl Actor {
    /// The guard must not be held across a wait, or a call to an archive.
    pub(crate) fn world(&self) -> MappedMutexGuard<'_, World> {
        MutexGuard::map(self.stage.state.lock(), |state| &mut state.world)
    }

    pub(crate) fn is_alone(&self) -> bool {
        self.stage.state.lock().playing == 1
    }

    pub(crate) fn wait(&self, duration_ms: u64) {
        self.world().schedule(duration_ms, Event::Wake(self.number));
        self.hand_over();
        self.await_turn();
    }

    /// Runs `process`, and gives `None` if it crashes.
    pub(crate) fn until_crash<T>(&self, process: impl FnOnce(&Self) -> T) -> Option<T> {
        let mortal = Self { is_mortal: true, ..self.clone() };
        match panic::catch_unwind(AssertUnwindSafe(|| process(&mortal))) {
            Err(cause) if !cause.is::<Crashed>() => panic::resume_unwind(cause),
            result => result.ok(),
        }
    }

    pub(crate) fn may_crash(&self) {
        if self.is_mortal && self.world().strikes(Fault::WalletCrash, 4) {
            panic::resume_unwind(Box::new(Crashed));
        }
    }

    fn perform(&self, script: Script) {
        let result = panic::catch_unwind(AssertUnwindSafe(|| {
            self.await_turn();
            let result = script(self);
            self.stage.state.lock().playing -= 1;
            if result.is_err() || self.number == 0 { self.end(result) } else { self.hand_over() }
        }));
        if let Some(cause) = result.err().filter(|cause| !cause.is::<Ended>()) {
            self.end(Err(anyhow!("a panic: {}", message(&*cause))));
        }
    }

    fn hand_over(&self) {
        let next = self.world().run();
        match next {
            Ok(actor) if actor == self.number => {}
            Ok(actor) => {
                self.stage.state.lock().turn = actor;
                self.stage.changed.notify_all();
            }
            Err(violation) => self.end(Err(violation)),
        }
    }

    fn await_turn(&self) {
        let mut state = self.stage.state.lock();
        self.stage.changed.wait_while(&mut state, |state| state.turn != self.number && state.end.is_none());
        if state.end.is_some() {
            panic::resume_unwind(Box::new(Ended));
        }
    }

    fn end(&self, result: Result<()>) {
        self.stage.state.lock().end.get_or_insert(result);
        self.stage.changed.notify_all();
    }
}

fn message(panic: &(dyn Any + Send)) -> &str {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("with no message")
}

impl Clock for Actor {
    fn now_ms(&self) -> u64 {
        GENESIS_MS + self.world().now_ms
    }

    fn sleep(&self, duration: Duration) {
        self.wait(MIN_SLEEP_MS.max(duration.as_millis() as u64));
    }
}

/// A clock for reading from a world that stands still.
pub(crate) struct Stopped(pub(crate) u64);

impl Clock for Stopped {
    fn now_ms(&self) -> u64 {
        self.0
    }

    fn sleep(&self, _: Duration) {}
}
