//! Answering a query from one view. The store may be ahead of it, and nothing newer is shown.

use serde::Serialize;
use tamandua_client::modules::directory::{Answer, Device, Query};
use tamandua_client_core::modules::directory::{AccountId, DeviceList, NameProof, PeriodProof, notice};
use tamandua_ledger::modules::directory::{Period, Set};
use tamandua_ozks::{Error, PresenceProof, Reveal};

use crate::store::Disk;
use crate::view::View;

/// The proof, and what it proves for those who read by eye.
#[derive(Serialize)]
pub(crate) struct Reply {
    epoch: u64,
    period: u64,
    found: bool,
    decommissioned: bool,
    devices: Vec<Shown>,
    proof: String,
}

#[derive(Serialize)]
struct Shown {
    device: Device,
    key: String,
    version: u32,
}

impl View {
    pub(crate) fn answer(&self, disk: &Disk, query: &Query) -> Result<Reply, Error> {
        let (epoch, period, name) = (self.state.epoch, self.state.period, query.username.as_str().as_bytes());
        let (version, account) = disk.table(Set::Usernames, self.current.moment).newest(name)?;
        // A client of release 1 gets a proof that it cannot read for a name that has changed hands, and so no keys.
        let known = query.name_versions.or((version > 1).then_some(0));
        let mut query = query.clone();
        query.known.take_if(|_| known.is_some_and(|known| known < version));
        let (query, id) = (&query, AccountId::decode(&account));
        let username = match known {
            Some(known) => NameProof::Versions {
                proof: self.current.open(disk, Set::Usernames).versions(
                    &self.current.provers.0[Set::Usernames],
                    name,
                    known,
                    Reveal::All,
                )?,
                notice: (known < 2 && version >= 2)
                    .then(|| self.presence(disk, Set::Usernames, notice().as_str().as_bytes()))
                    .transpose()?,
            },
            None if query.known.is_some() => NameProof::Known,
            None => NameProof::First(self.presence(disk, Set::Usernames, name)?),
        };
        let mut answer = Answer { epoch, username, decommissioned: None, periods: Vec::new() };
        let (mut decommissioned, mut devices) = (false, Vec::new());
        if let Some(id) = id {
            decommissioned = disk.table(Set::Decommissioned, self.current.moment).value(&id.0, 1)?.is_some();
            answer.decommissioned = Some(self.presence(disk, Set::Decommissioned, &id.0)?);
            for period in query.periods(&self.state, decommissioned) {
                let (proof, shown) = self.in_period(disk, query, id, &period)?;
                answer.periods.push(proof);
                devices = if decommissioned { Vec::new() } else { shown };
            }
        }
        Ok(Reply { epoch, period, found: id.is_some(), decommissioned, devices, proof: answer.to_text() })
    }

    fn presence(&self, disk: &Disk, set: Set, label: &[u8]) -> Result<PresenceProof, Error> {
        self.current.open(disk, set).presence(&self.current.provers.0[set], label)
    }

    fn in_period(
        &self,
        disk: &Disk,
        query: &Query,
        id: AccountId,
        period: &Period,
    ) -> Result<(PeriodProof, Vec<Shown>), Error> {
        let forest =
            self.previous.as_ref().filter(|_| period.number != self.state.period).unwrap_or(&self.current);
        let value = |set, label: &[u8], version| disk.table(set, forest.moment).value(label, version);
        let prove = |set: Set, label: &[u8], known: u32| {
            let proof =
                forest.open(disk, set).versions(&forest.provers.0[set], label, known, query.reveal())?;
            Ok::<_, Error>((known + proof.new_versions(), proof))
        };

        let known = query.known_in(period);
        let known_list = known.map_or(0, |known| known.devices);
        let (newest, devices) = prove(Set::Devices, &id.0, known_list)?;
        let mut lists = Vec::new();
        for version in (if query.history { known_list } else { newest }).max(1)..=newest {
            let list = value(Set::Devices, &id.0, version)?;
            lists.extend(list.map(|list| DeviceList::decode(&list).ok_or(Error::Missing)).transpose()?);
        }

        let (mut keys, mut shown) = (Vec::new(), Vec::new());
        for device in query.devices(lists.iter()) {
            let (label, known) = (id.key_label(device), known.and_then(|known| known.keys.get(device)));
            let (version, proof) = prove(Set::Keys, &label, known.copied().unwrap_or(0))?;
            keys.push(proof);
            if lists.last().is_some_and(|list| list.0.contains(device)) {
                let key = value(Set::Keys, &label, version)?;
                shown.extend(key.map(|key| Shown { device: device.clone(), key: hex::encode(key), version }));
            }
        }
        Ok((PeriodProof { devices, keys }, shown))
    }
}
