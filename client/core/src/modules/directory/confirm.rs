//! Whether an update that an operator took is really in the directory.

use tamandua_ozks::Username;

use super::verify::Proved;
use super::{Directory, DirectoryError, Lie, Operator, Query, Status, Update};
use crate::{Client, Host};

impl Directory {
    /// Proves that `update` held in `epoch`, whatever keys came later. That must be no earlier than the chain's epoch when
    /// the update was sent, or an old key would pass for the new one.
    pub async fn confirm(
        &mut self,
        client: &mut Client<impl Host>,
        mut operator: impl Operator,
        update: &Update,
        epoch: u64,
    ) -> Result<(), DirectoryError> {
        let mut ask = async |user: &Username| {
            self.ask(client, &mut operator, Query { history: true, ..Query::new(user.clone()) }, None, epoch)
                .await
        };
        let proved = ask(update.username()).await?;
        let mut is_moot = proved.name.has_changed_after(epoch);
        let holds = match update {
            Update::Alias { alias, .. } => {
                let alias = ask(alias).await?.name;
                is_moot |= alias.has_changed_after(epoch);
                alias.account().is_some_and(|id| proved.name.account() == Some(id))
            }
            _ => proved.shows(update, epoch),
        };
        holds.then_some(()).ok_or(if is_moot {
            DirectoryError::ChangedHands
        } else {
            Lie::NotApplied { epoch }.into()
        })
    }
}

impl Proved {
    fn shows(&self, update: &Update, epoch: u64) -> bool {
        // If the period of `epoch` is gone, the oldest that is kept must begin with the change.
        let epoch = self.spans.first().map_or(epoch, |span| epoch.max(*span.period.epochs().start()));
        let is_open = self.name.versions.last().is_some_and(|name| name.epoch <= epoch)
            && !matches!(self.status, Status::Decommissioned(closed) if closed <= epoch);
        let span = self.spans.iter().find(|span| is_open && span.period.epochs().contains(&epoch));
        match (update, span.map(|span| span.at(epoch))) {
            (Update::Set { devices, .. } | Update::Register { devices, .. }, Some(found)) => {
                devices.iter().all(|(device, key)| found.get(device).is_some_and(|found| found.key == *key))
            }
            (Update::RemoveDevices { devices, .. }, Some(found)) => {
                devices.iter().all(|device| !found.contains_key(device))
            }
            (Update::Decommission { .. }, _) => matches!(self.status, Status::Decommissioned(_)),
            (Update::Release { .. }, _) => self
                .name
                .versions
                .iter()
                .rfind(|name| name.epoch <= epoch)
                .is_some_and(|name| name.value.is_empty()),
            _ => false,
        }
    }
}
