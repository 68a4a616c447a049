//! From an answer to what it proves.

use std::collections::BTreeMap;

use tamandua_ledger::modules::directory::{Period, Set, State};
use tamandua_ozks::{Anchor, Device, Version, VersionsProof};

use super::memory::Seen;
use super::name::Name;
use super::{AccountId, Answer, DeviceKey, DeviceList, Lie, PeriodProof, Query};

/// What a username stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It has never been registered, or it was [released](Account::changed_hands).
    Unregistered,
    /// An account that is in use.
    Open,
    /// An account that was closed for good, in this epoch.
    Decommissioned(u64),
}

/// A user's verified keys.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Account {
    /// Whether there is such a user.
    pub status: Status,
    /// The devices that were asked for. Only an open account has any.
    pub devices: BTreeMap<Device, KeyVersion>,
    /// The epoch in which all this holds.
    pub epoch: u64,
    /// Its period.
    pub period: u64,
    /// The epoch in which the name was last released or taken again, if it ever was.
    pub changed_hands: Option<u64>,
    /// Whether that came after this client's last answer about the name. Any keys may now be another person's.
    pub is_new_holder: bool,
}

/// A device's key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeyVersion {
    /// The key.
    pub key: DeviceKey,
    /// From 1 in each period.
    pub version: u32,
    /// The epoch that added this version.
    pub epoch: u64,
}

/// An account in one period: the versions that were known, followed by those that the answer opened.
pub(super) struct Span {
    pub(super) period: Period,
    pub(super) lists: Vec<(Version, DeviceList)>,
    pub(super) keys: BTreeMap<Device, Vec<KeyVersion>>,
}

/// All that an answer proves.
pub(super) struct Proved {
    pub(super) state: State,
    pub(super) status: Status,
    pub(super) name: Name,
    pub(super) spans: Vec<Span>,
}

impl Proved {
    /// Checks `answer` against `state`. `query` told the operator of `seen`.
    pub(super) fn new(
        state: State,
        query: &Query,
        seen: Option<&Seen>,
        answer: &Answer,
    ) -> Result<Self, Lie> {
        let name = Name::verify(&state, &query.username, seen.map(Seen::name), &answer.username)?;
        let Some(id) = name.account() else {
            return Ok(Self { state, status: Status::Unregistered, name, spans: Vec::new() });
        };
        let seen = seen.filter(|_| !name.is_new);
        let query = &Query { known: seen.map(Seen::known), ..query.clone() };
        let closed = answer.decommissioned.as_ref().ok_or(Lie::Incomplete)?;
        let closed = closed.verify(&state.anchors[Set::Decommissioned], &id.0, 0..=state.epoch)?;
        let periods = query.periods(&state, closed.is_some());
        if periods.len() != answer.periods.len() {
            return Err(Lie::Incomplete);
        }
        let spans = periods.into_iter().zip(&answer.periods).map(|(period, proof)| {
            Span::new(period, id, query, seen.filter(|seen| seen.period == period.number), proof)
        });
        let status = closed.map_or(Status::Open, |version| Status::Decommissioned(version.epoch));
        Ok(Self { state, status, name, spans: spans.collect::<Result<_, _>>()? })
    }

    pub(super) fn account(&self) -> Account {
        let current = self.spans.last().filter(|_| self.status == Status::Open);
        let devices = current.map(|span| span.at(self.state.epoch)).unwrap_or_default();
        let (State { epoch, period, .. }, changed_hands) =
            (self.state, self.name.later().map(|name| name.epoch));
        Account {
            status: self.status,
            devices,
            epoch,
            period,
            changed_hands,
            is_new_holder: self.name.is_new,
        }
    }

    /// Whether an open account has a list, and a key for each device on it.
    pub(super) fn is_whole(&self) -> bool {
        self.spans
            .iter()
            .all(|span| !span.lists.is_empty() && span.keys.values().all(|keys| !keys.is_empty()))
    }

    /// What to remember. A look-up of one device keeps what was known of the others.
    pub(super) fn seen(&self, before: Option<&Seen>) -> Option<Seen> {
        let (State { epoch, period, .. }, later_name) = (self.state, self.name.later().cloned());
        let account = self.name.account().map(|id| id.0).or(later_name.is_some().then_some([0; 16]))?;
        let mut seen = Seen { account, epoch, period, list: None, keys: BTreeMap::new(), later_name };
        let Some((span, (version, list))) =
            self.spans.last().and_then(|span| Some((span, span.lists.last()?)))
        else {
            return Some(seen);
        };
        let before = before.filter(|before| before.period == period && !self.name.is_new);
        for device in &list.0 {
            let proved = span.keys.get(device).and_then(|keys| keys.last()).map(|key| Version {
                number: key.version,
                epoch: key.epoch,
                value: key.key.as_bytes().to_vec(),
            });
            let key = proved.or_else(|| before?.keys.get(device.as_str()).cloned());
            seen.keys.extend(key.map(|key| (device.to_string(), key)));
        }
        Some(Seen { list: Some(version.clone()), ..seen })
    }
}

impl Span {
    fn new(
        period: Period,
        id: AccountId,
        query: &Query,
        seen: Option<&Seen>,
        proof: &PeriodProof,
    ) -> Result<Self, Lie> {
        let versions = |proof: &VersionsProof, anchor: &Anchor, label: &[u8], known: Option<&Version>| {
            let (first, last) = period.epochs().into_inner();
            let (count, first) =
                known.map_or((0, first), |known| (known.number, known.epoch.saturating_add(1)));
            let opened = proof.verify(anchor, label, count, query.reveal(), first..=last)?;
            Ok::<Vec<_>, Lie>(known.cloned().into_iter().chain(opened).collect())
        };
        let mut lists = Vec::new();
        for version in
            versions(&proof.devices, &period.devices, &id.0, seen.and_then(|seen| seen.list.as_ref()))?
        {
            let list = DeviceList::decode(&version.value).ok_or(Lie::Malformed("list of devices"))?;
            lists.push((version, list));
        }
        let devices = query.devices(lists.iter().map(|(_, list)| list));
        if devices.len() != proof.keys.len() {
            return Err(Lie::Incomplete);
        }
        let mut keys = BTreeMap::new();
        for (device, proof) in devices.into_iter().zip(&proof.keys) {
            let known = seen.and_then(|seen| seen.keys.get(device.as_str()));
            let proved =
                versions(proof, &period.keys, &id.key_label(device), known)?.into_iter().map(|version| {
                    let key = DeviceKey::new(version.value).map_err(|_| Lie::Malformed("key"))?;
                    Ok(KeyVersion { key, version: version.number, epoch: version.epoch })
                });
            keys.insert(device.clone(), proved.collect::<Result<_, Lie>>()?);
        }
        Ok(Self { period, lists, keys })
    }

    /// What a look-up in `epoch` gave.
    pub(super) fn at(&self, epoch: u64) -> BTreeMap<Device, KeyVersion> {
        let key_of = |device: &Device| {
            Some((device.clone(), self.keys.get(device)?.iter().rfind(|key| key.epoch <= epoch)?.clone()))
        };
        self.listed_at(epoch).filter_map(key_of).collect()
    }

    pub(super) fn listed_at(&self, epoch: u64) -> impl Iterator<Item = &Device> {
        self.lists
            .iter()
            .rfind(|(version, _)| version.epoch <= epoch)
            .into_iter()
            .flat_map(|(_, list)| &list.0)
    }
}
