//! The places for open connections. When all are taken, one that is only waiting for its caller gives way.

use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{cmp::Reverse, collections::HashMap};

use ipnet::IpNet;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{ApiError, Caller, Limits};

/// Time enough to send a request, or to read an answer. Without it, callers of an overloaded server would only
/// throw each other out, and none would hear "busy".
const GRACE: Duration = Duration::from_millis(500);

pub(crate) struct Places {
    limits: Limits,
    proxies: Vec<IpNet>,
    taken: Mutex<Vec<Arc<Place>>>,
}

pub(crate) struct Place {
    pub(crate) peer: Caller,
    state: Mutex<State>,
    loss: Notify,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Since then it has waited for a handshake, for a request or the rest of one, or for its answer to be read.
    Idle(Instant),
    Working,
    Lost,
}

/// While this lasts, its place cannot be lost.
pub(crate) struct Working(Arc<Place>);

impl Places {
    pub(crate) fn new(limits: Limits, proxies: Vec<IpNet>) -> Self {
        Self { limits, proxies, taken: Mutex::default() }
    }

    /// A place for `peer`, unless it has its share or nobody can give way.
    pub(crate) fn take(&self, peer: Caller, now: Instant) -> Option<Arc<Place>> {
        let mut taken = self.taken.lock();
        let is_within_share = peer.0.is_loopback()
            || peer.is_in(&self.proxies)
            || peer.is_within(self.limits.connections_per_host, taken.iter().map(|place| (place.peer, 1)));
        if !is_within_share {
            return None;
        }
        if taken.len() >= self.limits.connections {
            let lost = evict(&taken, peer, now)?;
            taken.swap_remove(lost);
        }
        let place = Arc::new(Place { peer, state: Mutex::new(State::Idle(now)), loss: Notify::new() });
        taken.push(place.clone());
        Some(place)
    }

    pub(crate) fn give_back(&self, place: &Arc<Place>) {
        self.taken.lock().retain(|other| !Arc::ptr_eq(other, place));
    }
}

/// Ends the connection that has been idle longest, of the network that holds most. If that is more than the newcomer's
/// would, it has no grace, so that a few hosts cannot keep every place by connecting again and again.
fn evict(taken: &[Arc<Place>], newcomer: Caller, now: Instant) -> Option<usize> {
    let network = |caller: Caller| caller.networks().last();
    let mut held = HashMap::<_, usize>::from([(network(newcomer), 1)]);
    taken.iter().for_each(|place| *held.entry(network(place.peer)).or_default() += 1);
    let candidates = taken.iter().enumerate().filter_map(|(index, place)| {
        let State::Idle(since) = *place.state.lock() else { return None };
        (now >= since + GRACE || held[&network(place.peer)] > held[&network(newcomer)]).then_some((
            Reverse(held[&network(place.peer)]),
            since,
            index,
        ))
    });
    let (_, since, index) = candidates.min()?;
    let mut state = taken[index].state.lock();
    (*state == State::Idle(since)).then(|| {
        *state = State::Lost;
        taken[index].loss.notify_one();
        index
    })
}

impl Place {
    /// Ends once the place has gone to another.
    pub(crate) async fn lost(&self) {
        self.loss.notified().await;
    }

    /// Keeps the place for a request that has come whole. If it is lost already, the request must not start.
    pub(crate) fn work(self: &Arc<Self>) -> Result<Working, ApiError> {
        let mut state = self.state.lock();
        if *state == State::Lost {
            return Err(ApiError::busy());
        }
        *state = State::Working;
        Ok(Working(self.clone()))
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        *self.0.state.lock() = State::Idle(Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn host(number: u8) -> Caller {
        Caller([192, 0, 2, number].into())
    }

    /// Four places, which these hosts took a millisecond apart from `start` on.
    fn full(hosts: [u8; 4], start: Instant) -> (Places, [Arc<Place>; 4]) {
        let limits = Limits { connections: 4, connections_per_host: 2, ..Limits::default() };
        let places = Places::new(limits, Vec::new());
        let taken =
            std::array::from_fn(|n| places.take(host(hosts[n]), start + Duration::from_millis(n as u64)));
        (places, taken.map(Option::unwrap))
    }

    fn are_lost(taken: &[Arc<Place>; 4]) -> [bool; 4] {
        taken.each_ref().map(|place| *place.state.lock() == State::Lost)
    }

    #[test]
    fn longest_idle_gives_way_after_its_grace_and_one_at_work_never() {
        let start = Instant::now();
        let (places, taken) = full([1, 2, 3, 4], start);
        assert!(places.take(host(5), start + GRACE / 2).is_none());
        let _working = taken[0].work().ok().unwrap();
        assert!(places.take(host(5), start + 2 * GRACE).is_some());
        assert_eq!(are_lost(&taken), [false, true, false, false]);
        assert!(taken[1].work().is_err());
    }

    #[test]
    fn host_with_several_places_gives_way_before_one_that_has_been_quiet_for_longer() {
        let start = Instant::now();
        let (places, taken) = full([1, 2, 2, 3], start);
        assert!(places.take(host(4), start + 2 * GRACE).is_some());
        assert_eq!(are_lost(&taken), [false, true, false, false]);
    }

    #[test]
    fn hosts_that_hold_several_places_have_no_grace_against_one_with_none() {
        let start = Instant::now();
        let (places, taken) = full([1, 2, 2, 3], start);
        assert!(places.take(host(1), start).is_none() && places.take(host(2), start + 2 * GRACE).is_none());
        assert!(places.take(host(4), start).is_some());
        assert_eq!(are_lost(&taken), [false, true, false, false]);
    }
}
