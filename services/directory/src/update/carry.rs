//! The start of a period: each open account's list and keys become version 1 in new trees (§5).

use tamandua_client_core::modules::directory::{AccountId, DeviceList};
use tamandua_ledger::modules::directory::Set;

use crate::ServiceError;
use crate::store::{Disk, Lifetime};
use crate::view::{Draft, Provers, View};

/// Writes the secret and the entries of the period after `view`'s, over whatever an earlier attempt left. The
/// entries depend on nothing else, so a replica computes them for itself. Gives `false` if `is_stopping` cut it short.
pub(crate) fn carry_over(
    disk: &Disk,
    view: &View,
    secret: &[u8; 32],
    is_stopping: impl Fn() -> bool,
) -> Result<bool, ServiceError> {
    let (old, new, epoch) = (view.state.period, view.state.period + 1, view.state.epoch);
    disk.clear_periods(new..new + 1)?;
    disk.secrets.set(Lifetime::Period(new), secret)?;
    let provers = Provers::load(disk, new, Some(&view.current.provers))?;
    let unlisted = || ServiceError::damaged("a list of devices does not match its keys");

    // Accounts are hashes, and every label of these sets starts with one. So each first byte is an even share.
    for share in 0..=u8::MAX {
        if is_stopping() {
            return Ok(false);
        }
        let latest = |set| disk.table(set, old).latest(&[share]);
        let (closed, mut keys) = (latest(Set::Decommissioned)?, latest(Set::Keys)?);
        let mut drafts = Vec::new();
        for (label, (_, list)) in
            latest(Set::Devices)?.into_iter().filter(|(label, _)| !closed.contains_key(label))
        {
            let (id, devices) =
                AccountId::decode(&label).zip(DeviceList::decode(&list)).ok_or_else(unlisted)?;
            for label in devices.0.iter().map(|device| id.key_label(device)) {
                let (_, key) = keys.remove(&label).ok_or_else(unlisted)?;
                drafts.push(Draft::new(Set::Keys, label, 1, key));
            }
            drafts.push(Draft::new(Set::Devices, label, 1, list));
        }
        if !drafts.is_empty() {
            disk.add(new, &provers.seal(epoch + 1, drafts))?;
        }
    }
    Ok(true)
}
