//! What an update adds to the sets, or why it is refused.

use std::collections::{BTreeMap, HashSet};

use tamandua_client::modules::directory::{Device, DeviceKey, Update, Username};
use tamandua_client_core::modules::directory::{AccountId, DeviceList, NOTICE_ACCOUNT, notice};
use tamandua_ledger::modules::directory::Set;
use tamandua_ozks::MAX_VERSIONS;
use zeroize::Zeroizing;

use crate::ServiceError;
use crate::create::account_of;
use crate::store::{Disk, Lifetime, Table};
use crate::view::{Draft, View};

/// The most keys that an account takes in a period. With [`MAX_VERSIONS`] it bounds the size of a history.
const MAX_KEYS_PER_PERIOD: u32 = 1024;
/// The last versions of a list are kept for removals, so that a lost device can always be taken off.
const MAX_ADDING_VERSION: u32 = MAX_VERSIONS - DeviceList::MAX_LEN as u32;
/// The last version of a name is kept for its release.
const MAX_NAME_VERSION: u32 = MAX_VERSIONS - 1;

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
    /// The account that the notice's name has, if any.
    notice: Option<AccountId>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(disk: &'a Disk, view: &'a View) -> Result<Self, ServiceError> {
        let secret = disk.secrets.get(Lifetime::Persistent)?;
        let notice = disk.notice()?;
        Ok(Self { disk, view, secret, names: HashSet::new(), accounts: HashSet::new(), notice })
    }

    pub(super) fn plan(&mut self, update: &Update) -> Result<Plan, ServiceError> {
        let username = update.username();
        if *username == notice() || matches!(update, Update::Alias { alias, .. } if *alias == notice()) {
            return Ok(Plan::Refuse("name_taken", format!("`{}` is the directory's own name", notice())));
        }
        let (name_version, id) = self.account(username)?;
        // Each is marked whatever the others say, so that updates that wait keep their order.
        let mut is_first = self.names.insert(username.clone()) & id.is_none_or(|id| self.accounts.insert(id));
        if let Update::Alias { alias, .. } = update {
            is_first &= alias == username || self.names.insert(alias.clone());
        }
        if !is_first {
            return Ok(Plan::Later);
        }
        let is_closed =
            id.map(|id| self.table(Set::Decommissioned).value(&id.0, 1)).transpose()?.flatten().is_some();
        Ok(match (update, id) {
            (Update::Decommission { .. }, _) if is_closed => Plan::Add(Vec::new()),
            (Update::Release { .. }, Some(_)) => self.release(username, name_version),
            (Update::Release { .. }, None) if name_version > 0 => Plan::Add(Vec::new()),
            _ if is_closed => {
                Plan::Refuse("decommissioned", format!("the account of `{username}` is closed for good"))
            }
            (Update::Set { devices, .. }, _) => self.set(username, (name_version, id), devices)?,
            (Update::Register { devices, .. }, _) => match self.set(username, (name_version, id), devices)? {
                Plan::Add(drafts) if drafts.is_empty() => Plan::Add(drafts),
                plan if name_version == 0 => plan,
                _ => Plan::Refuse(
                    "differs",
                    format!("`{username}` has other devices or keys, or was released"),
                ),
            },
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
                (version, None) if version >= MAX_NAME_VERSION => worn_out(alias),
                (version, None) => {
                    Plan::Add(vec![Draft::new(Set::Usernames, alias.as_str(), version + 1, id.0)])
                }
                (_, Some(other)) if other == id => Plan::Add(Vec::new()),
                _ => Plan::Refuse("name_taken", format!("`{alias}` is the name of another account")),
            },
            (Update::Decommission { .. }, Some(id)) => {
                Plan::Add(vec![Draft::new(Set::Decommissioned, id.0, 1, [])])
            }
            _ => Plan::Refuse("bad_request", "this service does not know that kind of update".into()),
        })
    }

    fn release(&mut self, username: &Username, version: u32) -> Plan {
        let notice = match self.notice {
            None => {
                Some(Draft::new(Set::Usernames, notice().as_str(), 1, self.notice.insert(NOTICE_ACCOUNT).0))
            }
            Some(NOTICE_ACCOUNT) => None,
            Some(_) => {
                return Plan::Refuse(
                    "name_taken",
                    format!("no name can be released, since a user has `{}`", notice()),
                );
            }
        };
        Plan::Add(
            notice
                .into_iter()
                .chain([Draft::new(Set::Usernames, username.as_str(), version + 1, [])])
                .collect(),
        )
    }

    fn set(
        &self,
        username: &Username,
        (name_version, id): (u32, Option<AccountId>),
        devices: &BTreeMap<Device, DeviceKey>,
    ) -> Result<Plan, ServiceError> {
        let mut drafts = Vec::new();
        let (id, (list_version, listed), keys) = match id {
            _ if devices.is_empty() => return Ok(no_devices()),
            Some(id) => (id, self.list(id)?, self.table(Set::Keys).latest(&id.0)?),
            None if name_version >= MAX_NAME_VERSION => return Ok(worn_out(username)),
            None => {
                let id = account_of(&self.secret, username, name_version + 1);
                drafts.push(Draft::new(Set::Usernames, username.as_str(), name_version + 1, id.0));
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

    fn table(&self, set: Set) -> Table<'_> {
        self.disk.table(set, self.view.current.moment)
    }

    /// The name's newest version, and the account that has it now.
    fn account(&self, username: &Username) -> Result<(u32, Option<AccountId>), ServiceError> {
        let (version, value) = self.table(Set::Usernames).newest(username.as_str().as_bytes())?;
        Ok((version, AccountId::decode(&value)))
    }

    fn list(&self, id: AccountId) -> Result<(u32, DeviceList), ServiceError> {
        let latest = self.table(Set::Devices).latest(&id.0)?.into_values().next();
        let list = latest.and_then(|(version, list)| Some((version, DeviceList::decode(&list)?)));
        list.ok_or_else(|| ServiceError::damaged("an open account has no list of devices"))
    }
}

fn no_devices() -> Plan {
    Plan::Refuse("no_devices", "the update names no device".into())
}

fn worn_out(name: &Username) -> Plan {
    Plan::Refuse("too_many_versions", format!("`{name}` has changed hands too often to be taken again"))
}
