//! What an update adds to the sets, or why it is refused.

use std::collections::{BTreeMap, HashSet};

use tamandua_client::modules::directory::{Device, DeviceKey, Update, Username};
use tamandua_client_core::modules::directory::{AccountId, DeviceList};
use tamandua_ledger::modules::directory::Set;
use tamandua_ozks::MAX_VERSIONS;
use zeroize::Zeroizing;

use crate::ServiceError;
use crate::create::account_of;
use crate::store::{Disk, Lifetime};
use crate::view::{Draft, View};

/// The most keys that an account takes in a period. With [`MAX_VERSIONS`] it bounds the size of a history.
const MAX_KEYS_PER_PERIOD: u32 = 1024;
/// The last versions of a list are kept for removals, so that a lost device can always be taken off.
const MAX_ADDING_VERSION: u32 = MAX_VERSIONS - DeviceList::MAX_LEN as u32;

pub(super) enum Plan {
    /// No drafts means that the account is already as the update wants it.
    Add(Vec<Draft>),
    Refuse(&'static str, String),
    /// An earlier update has the account in this epoch. A label takes one version an epoch (§4).
    Later,
}

/// Plans one epoch, against the store as the epoch before left it.
pub(super) struct Planner<'a> {
    disk: &'a Disk,
    view: &'a View,
    secret: Zeroizing<[u8; 32]>,
    names: HashSet<Username>,
    accounts: HashSet<AccountId>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(disk: &'a Disk, view: &'a View) -> Result<Self, ServiceError> {
        let secret = disk.secrets.get(Lifetime::Persistent)?;
        Ok(Self { disk, view, secret, names: HashSet::new(), accounts: HashSet::new() })
    }

    pub(super) fn plan(&mut self, update: &Update) -> Result<Plan, ServiceError> {
        let username = update.username();
        let id = self.account(username)?;
        // Each is marked whatever the others say, so that updates that wait keep their order.
        let mut is_first = self.names.insert(username.clone()) & id.is_none_or(|id| self.accounts.insert(id));
        if let Update::Alias { alias, .. } = update {
            is_first &= alias == username || self.names.insert(alias.clone());
        }
        if !is_first {
            return Ok(Plan::Later);
        }
        let is_closed = id.map(|id| self.first(Set::Decommissioned, &id.0)).transpose()?.flatten().is_some();
        Ok(match (update, id) {
            (Update::Decommission { .. }, _) if is_closed => Plan::Add(Vec::new()),
            _ if is_closed => {
                Plan::Refuse("decommissioned", format!("the account of `{username}` is closed for good"))
            }
            (Update::Set { devices, .. }, _) => self.set(username, id, devices)?,
            (_, None) => Plan::Refuse("no_such_user", format!("`{username}` is not registered")),
            (Update::RemoveDevices { devices, .. }, Some(id)) => {
                let (version, list) = self.list(id)?;
                match devices.difference(&list.0).next() {
                    Some(device) => {
                        Plan::Refuse("no_such_device", format!("`{username}` has no device `{device}`"))
                    }
                    None if devices.is_empty() => no_devices(),
                    None => Plan::Add(vec![Draft::new(
                        Set::Devices,
                        id.0,
                        version + 1,
                        DeviceList(&list.0 - devices).encode(),
                    )]),
                }
            }
            (Update::Alias { alias, .. }, Some(id)) => match self.account(alias)? {
                None => Plan::Add(vec![Draft::new(Set::Usernames, alias.as_str(), 1, id.0)]),
                Some(other) if other == id => Plan::Add(Vec::new()),
                Some(_) => Plan::Refuse("name_taken", format!("`{alias}` is the name of another account")),
            },
            (Update::Decommission { .. }, Some(id)) => {
                Plan::Add(vec![Draft::new(Set::Decommissioned, id.0, 1, [])])
            }
            _ => Plan::Refuse("bad_request", "this service does not know that kind of update".into()),
        })
    }

    fn set(
        &self,
        username: &Username,
        id: Option<AccountId>,
        devices: &BTreeMap<Device, DeviceKey>,
    ) -> Result<Plan, ServiceError> {
        let mut drafts = Vec::new();
        let (id, (list_version, listed), keys) = match id {
            _ if devices.is_empty() => return Ok(no_devices()),
            Some(id) => {
                (id, self.list(id)?, self.disk.table(Set::Keys, self.view.state.period).latest(&id.0)?)
            }
            None => {
                let id = account_of(&self.secret, username);
                drafts.push(Draft::new(Set::Usernames, username.as_str(), 1, id.0));
                (id, Default::default(), BTreeMap::new())
            }
        };
        let (mut used, mut is_spent) = (keys.values().map(|(version, _)| version).sum::<u32>(), false);
        for (device, key) in devices {
            let label = id.key_label(device);
            let (version, old) = keys.get(&label).map_or((0, &[][..]), |(version, old)| (*version, old));
            if old != key.as_bytes() || !listed.0.contains(device) {
                used += 1;
                is_spent |= version >= MAX_VERSIONS || used > MAX_KEYS_PER_PERIOD;
                drafts.push(Draft::new(Set::Keys, label, version + 1, key.as_bytes()));
            }
        }
        let list = DeviceList(listed.0.iter().chain(devices.keys()).cloned().collect());
        if list != listed {
            is_spent |= list_version >= MAX_ADDING_VERSION;
            drafts.push(Draft::new(Set::Devices, id.0, list_version + 1, list.encode()));
        }
        Ok(if list.0.len() > DeviceList::MAX_LEN {
            Plan::Refuse(
                "too_many_devices",
                format!("an account has at most {} devices", DeviceList::MAX_LEN),
            )
        } else if is_spent {
            let reason =
                format!("`{username}` has changed too often in this period; devices can still be removed");
            Plan::Refuse("too_many_versions", reason)
        } else {
            Plan::Add(drafts)
        })
    }

    fn first(&self, set: Set, label: &[u8]) -> Result<Option<Vec<u8>>, ServiceError> {
        Ok(self.disk.table(set, self.view.state.period).value(label, 1, self.view.state.epoch)?)
    }

    fn account(&self, username: &Username) -> Result<Option<AccountId>, ServiceError> {
        let value = self.first(Set::Usernames, username.as_str().as_bytes())?;
        value
            .map(|id| {
                AccountId::decode(&id).ok_or_else(|| ServiceError::damaged("a username has no account"))
            })
            .transpose()
    }

    fn list(&self, id: AccountId) -> Result<(u32, DeviceList), ServiceError> {
        let latest =
            self.disk.table(Set::Devices, self.view.state.period).latest(&id.0)?.into_values().next();
        let list = latest.and_then(|(version, list)| Some((version, DeviceList::decode(&list)?)));
        list.ok_or_else(|| ServiceError::damaged("an open account has no list of devices"))
    }
}

fn no_devices() -> Plan {
    Plan::Refuse("no_devices", "the update names no device".into())
}
