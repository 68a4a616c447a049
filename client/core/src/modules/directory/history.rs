//! An account's history: each difference between what a look-up gave in one epoch and in the next.

use std::collections::{BTreeMap, BTreeSet};

use tamandua_ozks::Device;

use super::memory::Seen;
use super::verify::{Proved, Span};
use super::{Account, KeyVersion, Status};

/// A verified history.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct History {
    /// The account as it is now.
    pub account: Account,
    /// Oldest first. They go back to the start of the period before this one.
    pub events: Vec<Event>,
    /// Each epoch in which the name was released or taken again, with whether it then had an account.
    pub handovers: Vec<(u64, bool)>,
    /// The epoch in which the name first had its present account.
    pub(super) held_from: Option<u64>,
}

/// Something that happened to a device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// When.
    pub epoch: u64,
    /// That epoch's period.
    pub period: u64,
    /// The device.
    pub device: Device,
    /// Its key from then on, if it is still on the list.
    pub key: Option<KeyVersion>,
    /// How that came about.
    pub kind: EventKind,
}

/// How a device came to have a key, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// By an update, or by the directory's first import.
    Updated,
    /// A period began with it. Where the history has the period before, that one ended with it.
    Carried,
    /// A period began otherwise than the one before had ended. No honest operator does that.
    Miscarried,
    /// The device was on the list, and had no key. No honest operator does that either.
    Keyless,
}

impl History {
    /// What `proved` shows of the epochs after `seen`.
    pub(super) fn new(proved: &Proved, seen: Option<&Seen>) -> Self {
        let seen = seen.filter(|_| !proved.name.is_new);
        let end = if let Status::Decommissioned(epoch) = proved.status { epoch } else { u64::MAX };
        let (mut events, mut before) = (Vec::new(), BTreeMap::new());
        for (place, span) in proved.spans.iter().enumerate() {
            let checked = seen.filter(|seen| seen.period == span.period.number).map(|seen| seen.epoch);
            if let Some(checked) = checked {
                before = span.at(checked);
            }
            for epoch in span.turns().into_iter().filter(|&epoch| Some(epoch) > checked && epoch < end) {
                let (period, now) = (span.period.number, span.at(epoch));
                let is_start = period > 0 && epoch == *span.period.epochs().start();
                for device in before.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
                    let is_same =
                        before.get(device).map(|old| &old.key) == now.get(device).map(|new| &new.key);
                    let kind = match (is_start, is_same) {
                        (false, true) => continue,
                        (false, false) => EventKind::Updated,
                        (true, false) if place > 0 => EventKind::Miscarried,
                        (true, _) => EventKind::Carried,
                    };
                    events.push(Event {
                        epoch,
                        period,
                        device: device.clone(),
                        key: now.get(device).cloned(),
                        kind,
                    });
                }
                let keyless = span.listed_at(epoch).filter(|device| !now.contains_key(device)).cloned();
                events.extend(keyless.map(|device| Event {
                    epoch,
                    period,
                    device,
                    key: None,
                    kind: EventKind::Keyless,
                }));
                before = now;
            }
        }
        let later = proved.name.versions.iter().skip(1);
        let handovers = later.map(|version| (version.epoch, !version.value.is_empty())).collect();
        let own = proved
            .name
            .account()
            .and_then(|id| proved.name.versions.iter().find(|version| version.value == id.0));
        Self { account: proved.account(), events, handovers, held_from: own.map(|version| version.epoch) }
    }
}

impl Span {
    /// The epochs in which something may have changed.
    fn turns(&self) -> BTreeSet<u64> {
        let lists = self.lists.iter().map(|(version, _)| version.epoch);
        let keys = self.keys.values().flatten().map(|key| key.epoch);
        lists.chain(keys).chain([*self.period.epochs().start()]).collect()
    }
}
