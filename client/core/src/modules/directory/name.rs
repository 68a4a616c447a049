//! Whose a username is, and has been.

use tamandua_ledger::modules::directory::{Set, State};
use tamandua_ozks::{Reveal, Username, Version};

use super::{AccountId, Lie, NOTICE_ACCOUNT, NameProof, notice};

/// A username's verified versions: the newest that was known, and those after it.
pub(super) struct Name {
    pub(super) versions: Vec<Version>,
    /// Whether it has changed since it was known.
    pub(super) is_new: bool,
}

impl Name {
    pub(super) fn verify(
        state: &State,
        user: &Username,
        known: Option<Version>,
        proof: &NameProof,
    ) -> Result<Self, Lie> {
        let (anchor, label, all) =
            (&state.anchors[Set::Usernames], user.as_str().as_bytes(), 0..=state.epoch);
        let (count, first) =
            known.as_ref().map_or((0, 0), |known| (known.number, known.epoch.saturating_add(1)));
        let opened = match (proof, count) {
            (NameProof::First(proof), 0) => Vec::from_iter(proof.verify(anchor, label, all)?),
            (NameProof::First(_) | NameProof::Known, 1) => Vec::new(),
            (NameProof::Versions { proof, notice: given }, _) => {
                let opened = proof.verify(anchor, label, count, Reveal::All, first..=state.epoch)?;
                // Without it, others could be shown the first version as the only one.
                if let Some(second) = opened.iter().find(|version| version.number == 2) {
                    let given = given.as_ref().ok_or(Lie::Incomplete)?;
                    let given = given.verify(anchor, notice().as_str().as_bytes(), 0..=second.epoch)?;
                    given.filter(|given| given.value == NOTICE_ACCOUNT.0).ok_or(Lie::Incomplete)?;
                }
                opened
            }
            _ => return Err(Lie::Incomplete),
        };
        let is_sound = |version: &Version| {
            AccountId::decode(&version.value).is_some() || version.number > 1 && version.value.is_empty()
        };
        opened.iter().all(is_sound).then_some(()).ok_or(Lie::Malformed("account"))?;
        Ok(Self {
            is_new: count > 0 && !opened.is_empty(),
            versions: known.into_iter().chain(opened).collect(),
        })
    }

    pub(super) fn account(&self) -> Option<AccountId> {
        AccountId::decode(&self.versions.last()?.value)
    }

    pub(super) fn has_changed_after(&self, epoch: u64) -> bool {
        self.later().is_some_and(|version| version.epoch > epoch)
    }

    /// Its newest version, unless that is its first.
    pub(super) fn later(&self) -> Option<&Version> {
        self.versions.last().filter(|version| version.number > 1)
    }
}
