//! A directory's epoch 0. Validators take its roots on the operator's word, so it can be of any size.

use std::collections::BTreeMap;

use tamandua_client::modules::directory::{Device, DeviceKey, Username};
use tamandua_client_core::modules::directory::{AccountId, DeviceList};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::directory::{Set, Sets, State};
use tamandua_os::{files::FileError, progress, sort::Sorter};
use tamandua_ozks::Anchor;
use tamandua_primitives::{Hash, Hasher};

use crate::folder::random;
use crate::store::{Added, Base, Disk, IMPORT, Lifetime, Moment};
use crate::view::{Draft, Forest, Provers};
use crate::{Folder, ServiceError, TokenKind};

/// How many leaves are computed and written at a time.
const BULK_LEAVES: usize = 1 << 15;

/// A username with the keys of its devices.
pub type User = (Username, BTreeMap<Device, DeviceKey>);

/// The account that a version of a username starts. It needs no randomness, so planning an update twice gives the same leaves.
pub(crate) fn account_of(persistent_secret: &[u8; 32], username: &Username, version: u32) -> AccountId {
    let mut hasher = Hasher::new("tamandua/directory/account");
    hasher.value(&(persistent_secret, username.as_str()));
    if version > 1 {
        hasher.value(&version);
    }
    AccountId(hasher.finish().0.as_chunks().0[0])
}

/// Makes the secrets, tokens and store of the directory `name` in `folder`, and gives what to put on chain.
/// `users` are in order, and few are in memory at a time.
///
/// Run again with the same users, it gives the same result. A finished store is never replaced, since the chain
/// may have its roots.
pub fn create(
    folder: &Folder,
    chain: Hash,
    name: &Label,
    users: impl ExactSizeIterator<Item = Result<User, FileError>>,
) -> Result<Sets<Anchor>, ServiceError> {
    let (disk, mut import, mut last) =
        (Disk::open(folder, None)?, Hasher::new("tamandua/directory/import"), None);
    import.value(&(chain, name));
    let mut users = users.map(|user| {
        let (username, devices) = user?;
        if last.replace(username.clone()).is_some_and(|last| last >= username)
            || devices.len() > DeviceList::MAX_LEN
        {
            return Err(ServiceError::Input(format!(
                "users must be in order, with at most {} devices each",
                DeviceList::MAX_LEN
            )));
        }
        devices.iter().for_each(|(device, key)| {
            _ = import.value(&(username.as_str(), device.as_str(), key.as_bytes()))
        });
        Ok((username, devices))
    });
    if let Some(base) = disk.base()? {
        users.try_for_each(|user| user.map(drop))?;
        let taken =
            format!("{} already holds a directory, made from other rows or in use", folder.path().display());
        let is_same = base.state.epoch == 0 && disk.store.get(IMPORT)? == Some(import.finish().0.into());
        return is_same.then_some(base.state.anchors).ok_or(ServiceError::Input(taken));
    }

    disk.clear()?;
    disk.secrets.set(Lifetime::Persistent, &*random()?)?;
    disk.secrets.set(Lifetime::Period(0), &*random()?)?;
    TokenKind::ALL.into_iter().try_for_each(|kind| folder.ensure_token(kind))?;
    write_entries(&disk, users)?;
    disk.index(0..=0)?;
    let anchors = Forest::load(&disk, Moment::raw(0), None)?.anchors();
    disk.put_all([(IMPORT.to_vec(), import.finish().0.into())])?;
    disk.set_base(&Base { chain, name: name.clone(), state: State::first(anchors) })?;
    Ok(anchors)
}

fn write_entries(
    disk: &Disk,
    users: impl ExactSizeIterator<Item = Result<User, ServiceError>>,
) -> Result<(), ServiceError> {
    let (provers, secret) = (Provers::load(disk, 0, None)?, disk.secrets.get(Lifetime::Persistent)?);
    let (mut bulk, mut by_account) = (disk.bulk(), Sorter::new(&disk.scratch));
    let (total, mut drafts) = (users.len() as u64, Vec::new());
    for (user, done) in users.zip(1..) {
        let (username, devices) = user?;
        let id = account_of(&secret, &username, 1);
        drafts.push(Draft::new(Set::Usernames, username.as_str(), 1, id.0));
        drafts.extend(
            devices
                .iter()
                .map(|(device, key)| Draft::new(Set::Keys, id.key_label(device), 1, key.as_bytes())),
        );
        drafts.push(Draft::new(Set::Devices, id.0, 1, DeviceList(devices.into_keys().collect()).encode()));
        if drafts.len() >= BULK_LEAVES || done == total {
            for Added { set, label, version, entry } in provers.seal(0, std::mem::take(&mut drafts)) {
                let row = disk.table(set, Moment::raw(0)).entry_row(&label, version, &entry);
                if set == Set::Usernames { bulk.push(row)? } else { by_account.push(row)? }
            }
            progress::report("making leaves", done, total);
        }
    }
    bulk.flush()?;
    let rows = by_account.sorted();
    let total = rows.len() as u64;
    for (row, done) in rows.zip(1..) {
        bulk.push(row?)?;
        progress::report_row("storing the keys", done, total);
    }
    bulk.flush()
}
