//! A directory's epoch 0. Validators take its roots on the operator's word, so it can be of any size.

use tamandua_client::modules::directory::{Device, DeviceKey, Username};
use tamandua_client_core::modules::directory::{AccountId, DeviceList};
use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::directory::{Set, Sets, State};
use tamandua_os::progress;
use tamandua_ozks::Anchor;
use tamandua_primitives::{Hash, Hasher};

use crate::folder::random;
use crate::store::{Base, Disk, IMPORT, Lifetime};
use crate::view::{Draft, Forest, Provers};
use crate::{Folder, ServiceError, TokenKind};

/// How many leaves are computed and written at a time.
const BULK_LEAVES: usize = 1 << 15;

/// One device of one user.
pub type Row = (Username, Device, DeviceKey);

/// The account that a new username gets. It needs no randomness, so planning an update twice gives the same leaves.
pub(crate) fn account_of(persistent_secret: &[u8; 32], username: &Username) -> AccountId {
    AccountId(
        Hash::of("tamandua/directory/account", &(persistent_secret, username.as_str())).0.as_chunks().0[0],
    )
}

/// Makes the secrets, tokens and store of the directory `name` in `folder`, and gives what to put on chain.
/// `rows` are in order of username and device.
///
/// Run again with the same rows, it gives the same result. A finished store is never replaced, since the chain
/// may have its roots.
pub fn create(
    folder: &Folder,
    chain: Hash,
    name: &Label,
    rows: &[Row],
) -> Result<Sets<Anchor>, ServiceError> {
    let users = || rows.chunk_by(|a, b| a.0 == b.0);
    if !rows.is_sorted_by(|a, b| (&a.0, &a.1) < (&b.0, &b.1))
        || users().any(|user| user.len() > DeviceList::MAX_LEN)
    {
        let reason = format!(
            "rows must be in order, with each device once and at most {} a user",
            DeviceList::MAX_LEN
        );
        return Err(ServiceError::Input(reason));
    }
    let mut import = Hasher::new("tamandua/directory/import");
    import.value(&(chain, name));
    for (user, device, key) in rows {
        import.value(&(user.as_str(), device.as_str(), key.as_bytes()));
    }
    let (disk, import) = (Disk::open(folder, 0)?, import.finish().0.to_vec());
    if let Some(base) = disk.base()? {
        let taken =
            format!("{} already holds a directory, made from other rows or in use", folder.path().display());
        let is_same = base.state.epoch == 0 && disk.store.get(IMPORT)? == Some(import);
        return is_same.then_some(base.state.anchors).ok_or(ServiceError::Input(taken));
    }

    disk.clear(&[], &[u8::MAX])?;
    let persistent = random()?;
    disk.secrets.set(Lifetime::Persistent, &persistent)?;
    disk.secrets.set(Lifetime::Period(0), &*random()?)?;
    TokenKind::ALL.into_iter().try_for_each(|kind| folder.ensure_token(kind))?;

    let (provers, mut drafts, mut done) = (Provers::load(&disk, 0, None)?, Vec::new(), 0);
    for user in users() {
        let (username, list) =
            (&user[0].0, DeviceList(user.iter().map(|(_, device, _)| device.clone()).collect()));
        let id = account_of(&persistent, username);
        drafts.push(Draft::new(Set::Usernames, username.as_str(), 1, id.0));
        drafts.push(Draft::new(Set::Devices, id.0, 1, list.encode()));
        drafts.extend(
            user.iter()
                .map(|(_, device, key)| Draft::new(Set::Keys, id.key_label(device), 1, key.as_bytes())),
        );
        done += user.len();
        if drafts.len() >= BULK_LEAVES || done == rows.len() {
            disk.add(0, &provers.seal(0, std::mem::take(&mut drafts)))?;
            progress::report("making leaves", done as u64, rows.len() as u64);
        }
    }
    let anchors = Forest::load(&disk, 0, 0, None)?.anchors();
    disk.put_all([(IMPORT.to_vec(), import)])?;
    disk.set_base(&Base { chain, name: name.clone(), state: State::first(anchors) })?;
    Ok(anchors)
}
