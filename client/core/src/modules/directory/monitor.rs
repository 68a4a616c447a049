//! A user's check of their own account. It is the only one that can tell a wrong key from a right one.

use std::collections::BTreeMap;
use std::fmt;

use tamandua_ozks::Device;

use super::{DeviceKey, Event, EventKind, History, KeyVersion, Status};

/// What a user knows of their account.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expected {
    /// All the devices that it should have now, with their keys.
    pub devices: BTreeMap<Device, DeviceKey>,
    /// Keys of the user's own that came and went since the last check.
    pub allowed: Vec<(Device, DeviceKey)>,
    /// Whether the next check should start from this one, whatever this one finds.
    pub accept: bool,
}

/// The result of a check.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The account, and what happened since the last check that passed.
    pub history: History,
    /// What is wrong. None means that all is well.
    pub findings: Vec<Finding>,
    /// What a first check cannot judge: keys that were gone before the expected ones came.
    pub earlier: Vec<Event>,
}

/// A difference between an account and what its user expects.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finding {
    /// The username has no account.
    Unregistered,
    /// The account was closed in this epoch.
    Decommissioned(u64),
    /// An expected device is not on the list.
    Missing(Device),
    /// A device has, or had for a while, a key that is not the user's; or it was off the list for a while.
    Unexpected(Event),
    /// The last check was in this period, whose trees are gone. What happened after it cannot be verified.
    Missed(u64),
    /// In this epoch, after the last check, the name was released or given to an account.
    ChangedHands(u64),
}

impl Report {
    /// `checked` is the period of the last check.
    pub(super) fn new(history: History, expected: &Expected, checked: Option<u64>) -> Self {
        let (account, mut findings, mut earlier) = (&history.account, Vec::new(), Vec::new());
        // A first check cannot judge who had the name before this account first did.
        let is_unseen = |&epoch: &u64| {
            account.is_new_holder || checked.is_none() && history.held_from.is_some_and(|from| from < epoch)
        };
        findings.extend(
            history.handovers.iter().map(|&(epoch, _)| epoch).filter(is_unseen).map(Finding::ChangedHands),
        );
        let checked = checked.filter(|_| !account.is_new_holder);
        findings.extend(checked.filter(|&period| period + 1 < account.period).map(Finding::Missed));
        for event in &history.events {
            let is_current = event.key.is_some() && account.devices.get(&event.device) == event.key.as_ref();
            match event.kind {
                EventKind::Miscarried | EventKind::Keyless => {
                    findings.push(Finding::Unexpected(event.clone()))
                }
                _ if expected.permits(event) || is_current => {}
                // Where the period before is known, a carried key has been judged there.
                EventKind::Carried if event.period == account.period => {}
                _ if checked.is_none() && !expected.has_begun(&history, event) => earlier.push(event.clone()),
                _ => findings.push(Finding::Unexpected(event.clone())),
            }
        }
        for (device, key) in &account.devices {
            let is_told = |finding: &Finding| matches!(finding, Finding::Unexpected(told) if told.device == *device && told.key.as_ref() == Some(key));
            if expected.devices.get(device) != Some(&key.key) && !findings.iter().any(is_told) {
                let (device, epoch, key) = (device.clone(), key.epoch, Some(key.clone()));
                findings.push(Finding::Unexpected(Event {
                    epoch,
                    period: account.period,
                    device,
                    key,
                    kind: EventKind::Updated,
                }));
            }
        }
        let missing = expected.devices.keys().filter(|device| !account.devices.contains_key(device));
        match account.status {
            Status::Unregistered => findings.push(Finding::Unregistered),
            Status::Decommissioned(epoch) => findings.push(Finding::Decommissioned(epoch)),
            Status::Open => findings.extend(missing.cloned().map(Finding::Missing)),
        }
        Self { history, findings, earlier }
    }
}

impl Expected {
    /// An account with exactly these devices and keys.
    pub fn new(devices: BTreeMap<Device, DeviceKey>) -> Self {
        Self { devices, ..Self::default() }
    }

    fn is_expected(&self, event: &Event) -> bool {
        event.key.as_ref().is_some_and(|key| self.devices.get(&event.device) == Some(&key.key))
    }

    fn permits(&self, event: &Event) -> bool {
        let Some(key) = &event.key else { return !self.devices.contains_key(&event.device) };
        self.is_expected(event)
            || self.allowed.iter().any(|(device, own)| *device == event.device && *own == key.key)
    }

    /// Whether what `event` set still held once its device had had the expected key or, if that device is not
    /// expected, once any had.
    fn has_begun(&self, history: &History, event: &Event) -> bool {
        let key_of = |event: &'_ Event| event.key.as_ref().map(|version| version.key.clone());
        let mut later =
            history.events.iter().filter(|later| later.epoch > event.epoch && later.device == event.device);
        let end = later.find(|later| key_of(later) != key_of(event)).map_or(u64::MAX, |later| later.epoch);
        let mut own = history.events.iter().filter(|own| own.epoch < end && self.is_expected(own));
        own.any(|own| own.device == event.device || !self.devices.contains_key(&event.device))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unregistered => write!(f, "the username is not registered"),
            Self::Decommissioned(epoch) => write!(f, "the account was decommissioned in epoch {epoch}"),
            Self::ChangedHands(epoch) => write!(f, "the name changed hands in epoch {epoch}"),
            Self::Missing(device) => write!(f, "`{device}` is not among the account's devices"),
            Self::Missed(period) => write!(
                f,
                "the last check was in period {period}, whose trees are deleted: what happened next cannot be verified"
            ),
            Self::Unexpected(Event { epoch, period, device, key, kind }) => match (kind, key) {
                (EventKind::Miscarried, Some(KeyVersion { key, .. })) => {
                    write!(
                        f,
                        "period {period} began with the key {key} for `{device}`, which the one before did not end with"
                    )
                }
                (EventKind::Miscarried, None) => write!(f, "`{device}` was not carried into period {period}"),
                (EventKind::Keyless, _) => {
                    write!(
                        f,
                        "`{device}` was listed without a key in epoch {epoch}, which makes look-ups fail"
                    )
                }
                (_, Some(KeyVersion { key, .. })) => {
                    write!(f, "`{device}` was given the key {key} in epoch {epoch}")
                }
                (_, None) => write!(f, "`{device}` was removed in epoch {epoch}"),
            },
        }
    }
}
