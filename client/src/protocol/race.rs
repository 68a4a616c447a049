//! A wallet's archives, so that one which is frozen does not hold up every command.
//!
//! One that is slow to connect gives way to one that is not, once, by seeming busy. It goes on connecting, and is waited
//! for if it is asked again. So a slow archive still serves, and is still compared with the others.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use libp2p::Multiaddr;
use tamandua_primitives::{Hash, codec};
use tamandua_protocol::{Refusal, Response};

use super::{Remote, Transport};

const GRACE: Duration = Duration::from_millis(700);
/// For one that has lately failed to connect at all.
const SHORT_GRACE: Duration = Duration::from_millis(200);
const REMEMBERED: Duration = Duration::from_secs(3600);

#[derive(Clone, PartialEq)]
enum State {
    Untried,
    Dialling,
    Up,
    /// With the cause, until that has been told.
    Down(Option<String>),
}

struct Entrant {
    remote: Remote,
    /// An empty file that stands while it is known to be silent.
    mark: Option<PathBuf>,
    was_silent: bool,
}

struct Race {
    entrants: Vec<Entrant>,
    states: Mutex<Vec<State>>,
    news: Condvar,
}

struct Lane(Arc<Race>, usize);

/// A link to each of `addresses`. Those that `folder` marks as silent come last.
pub(crate) fn links(addresses: &[Multiaddr], folder: Option<&Path>) -> Vec<Arc<dyn Transport>> {
    let entrant = |address: &Multiaddr| {
        let name =
            format!("silent-{:.16}", Hash::of("tamandua/wallet/archive", &address.to_vec()).to_string());
        let mark = folder.map(|folder| folder.join(name));
        let age = mark.as_ref().and_then(|mark| mark.metadata().ok()?.modified().ok()?.elapsed().ok());
        Entrant {
            remote: Remote::new(address.clone()),
            mark,
            was_silent: age.is_some_and(|age| age < REMEMBERED),
        }
    };
    let mut entrants = Vec::from_iter(addresses.iter().map(entrant));
    entrants.sort_by_key(|entrant| entrant.was_silent);
    let race = Arc::new(Race {
        entrants,
        states: vec![State::Untried; addresses.len()].into(),
        news: Condvar::new(),
    });
    (0..addresses.len()).map(|place| Arc::new(Lane(race.clone(), place)) as _).collect()
}

impl Race {
    fn states(&self) -> MutexGuard<'_, Vec<State>> {
        self.states.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn dial(self: &Arc<Self>, place: usize, states: &mut [State]) {
        let race = self.clone();
        let dial = move || {
            let (Entrant { remote, mark, .. }, start) = (&race.entrants[place], Instant::now());
            let result = remote.dial();
            // A mark that is lost, or stays, only costs time.
            let is_silent = result.is_err() && start.elapsed() > GRACE;
            mark.iter()
                .for_each(|mark| _ = if is_silent { fs::write(mark, "") } else { fs::remove_file(mark) });
            race.states()[place] = result.map_or_else(|cause| State::Down(Some(cause)), |()| State::Up);
            race.news.notify_all();
        };
        if states[place] == State::Untried {
            states[place] = thread::Builder::new().spawn(dial).map_or(State::Down(None), |_| State::Dialling);
        }
    }

    /// Waits for the first connection of the archive at `place`. Gives `false` if it gives way instead.
    fn connect(self: &Arc<Self>, place: usize) -> Result<bool, String> {
        let (mut states, was_silent) = (self.states(), self.entrants[place].was_silent);
        let has_winner = |states: &[State]| states.contains(&State::Up);
        let may_give_way = states[place] == State::Untried && (was_silent || !has_winner(&states));
        self.dial(place, &mut states);
        let is_dialling = |states: &mut Vec<State>| states[place] == State::Dialling;
        let grace = if was_silent { SHORT_GRACE } else { GRACE };
        states = self
            .news
            .wait_timeout_while(states, grace, is_dialling)
            .unwrap_or_else(PoisonError::into_inner)
            .0;
        if may_give_way && is_dialling(&mut states) {
            (0..states.len()).for_each(|other| self.dial(other, &mut states));
        }
        let is_open = |states: &mut Vec<State>| is_dialling(states) && !(may_give_way && has_winner(states));
        states = self.news.wait_while(states, is_open).unwrap_or_else(PoisonError::into_inner);
        match &mut states[place] {
            State::Down(cause) => cause.take().map_or(Ok(true), Err),
            state => Ok(*state == State::Up),
        }
    }
}

impl Transport for Lane {
    fn name(&self) -> String {
        self.0.entrants[self.1].remote.name()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>, String> {
        match self.0.connect(self.1)? {
            true => self.0.entrants[self.1].remote.call(request),
            false => Ok(codec::encode(&Err::<Response, _>(Refusal::Busy))),
        }
    }
}
