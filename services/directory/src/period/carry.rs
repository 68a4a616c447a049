//! A period in the making: each open account's list and keys become version 1 in new trees. They depend only on its
//! secret and the period before, so a replica computes them for itself.

use std::collections::BTreeSet;

use tamandua_client_core::modules::directory::{AccountId, DeviceList};
use tamandua_ledger::modules::directory::{Set, Sets};
use tamandua_ozks::Position;
use tamandua_ozks::paged::PagedTree;
use tamandua_store::Batch;
use zeroize::Zeroizing;

use crate::ServiceError;
use crate::store::{Added, CARRIED, Disk, Lifetime, Moment};
use crate::view::{Draft, Forest, Provers, Staged, View};

const RENEWED: [Set; 2] = [Set::Keys, Set::Devices];
/// The writer waits while their rows are written.
const REDONE_AT_ONCE: usize = 512;

pub(crate) struct Carry {
    period: u64,
    secret: Zeroizing<[u8; 32]>,
    provers: Provers,
    /// Its rows have the accounts as this epoch left them.
    epoch: u64,
    /// The first epoch that its trees and pages are hashed for, if any.
    hashed: Option<(Moment, Sets<PagedTree>)>,
}

impl Carry {
    /// Writes the secret and the rows of the period after `view`'s, over whatever an earlier attempt left, unless
    /// `gives_up` cuts that short.
    pub(crate) fn begin(
        disk: &Disk,
        view: &View,
        secret: Zeroizing<[u8; 32]>,
        gives_up: &impl Fn() -> bool,
    ) -> Result<Option<Self>, ServiceError> {
        let period = view.state.period + 1;
        disk.clear_periods(period..period + 1)?;
        disk.secrets.set(Lifetime::Period(period), &secret)?;
        let provers = Provers::load(disk, period, Some(&view.current.provers))?;
        let mut bulks = Sets::new(|_| disk.bulk());
        // Accounts are hashes, and every label of these sets starts with one. So each first byte is an even share.
        for share in 0..=u8::MAX {
            if gives_up() {
                return Ok(None);
            }
            for Added { set, label, version, entry } in provers.seal(CARRIED, drafts(disk, view, &[share])?) {
                bulks[set].push(disk.table(set, Moment::raw(period)).entry_row(&label, version, &entry))?;
            }
        }
        for set in RENEWED {
            bulks[set].flush()?;
            if !disk.sort_leaves(set, period, gives_up)? {
                return Ok(None);
            }
        }
        Ok(Some(Self { period, secret, provers, epoch: view.state.epoch, hashed: None }))
    }

    pub(crate) fn period(&self) -> u64 {
        self.period
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    pub(crate) fn is_of(&self, period: u64, secret: &[u8; 32]) -> bool {
        (self.period, &*self.secret) == (period, secret)
    }

    /// Redoes the accounts that have changed up to `view`.
    pub(crate) fn catch_up(&mut self, disk: &Disk, view: &View) -> Result<(), ServiceError> {
        let mut accounts = BTreeSet::<[u8; 16]>::new();
        for before in self.epoch..view.state.epoch {
            let written =
                disk.written_after(before)?.ok_or_else(|| ServiceError::damaged("its journal ends early"))?;
            let changed = written.added.iter().filter(|added| added.set != Set::Usernames);
            accounts.extend(changed.filter_map(|added| added.label.first_chunk()));
        }
        Vec::from_iter(accounts)
            .chunks(REDONE_AT_ONCE)
            .try_for_each(|accounts| self.redo(disk, view, accounts))?;
        self.epoch = view.state.epoch;
        Ok(())
    }

    fn redo(&mut self, disk: &Disk, view: &View, accounts: &[[u8; 16]]) -> Result<(), ServiceError> {
        let (mut batch, mut new, mut positions) =
            (Batch::default(), Vec::new(), Sets::<Vec<Position>>::default());
        for id in accounts {
            new.extend(drafts(disk, view, id)?);
            for set in RENEWED {
                disk.table(set, Moment::raw(self.period)).scan(id, |label, version, entry| {
                    positions[set].push(entry.leaf.position);
                    let rows = disk.rows(self.period, &Added { set, label: label.into(), version, entry });
                    rows.into_iter().for_each(|(key, _)| batch.delete(key));
                    Ok(())
                })?;
            }
        }
        for added in self.provers.seal(CARRIED, new) {
            positions[added.set].push(added.entry.leaf.position);
            disk.rows(self.period, &added).into_iter().for_each(|(key, value)| batch.put(key, value));
        }
        disk.store.write(batch)?;
        self.rehash(disk, &positions)
    }

    fn rehash(&mut self, disk: &Disk, positions: &Sets<Vec<Position>>) -> Result<(), ServiceError> {
        let (Some((moment, trees)), mut rows) = (&mut self.hashed, Vec::new()) else { return Ok(()) };
        for set in RENEWED {
            let table = disk.table(set, *moment);
            let pages = trees[set].reread(&positions[set], &table)?;
            rows.extend(pages.iter().map(|page| table.page_row(page)));
            trees[set] = trees[set].with(&pages);
        }
        disk.put_all(rows)
    }

    /// Hashes the trees for a period that begins in `first_epoch`. Gives `false` if `gives_up` cut that short.
    pub(crate) fn hash(
        &mut self,
        disk: &Disk,
        first_epoch: u64,
        gives_up: &(impl Fn() -> bool + Sync),
    ) -> Result<bool, ServiceError> {
        let (moment, mut trees) =
            (Moment { period: self.period, first_epoch, epoch: first_epoch }, Sets::<PagedTree>::default());
        self.hashed.take_if(|(hashed, _)| *hashed != moment);
        if self.hashed.is_none() {
            for set in RENEWED {
                let Some(pages) = disk.table(set, moment).paginate(gives_up)? else { return Ok(false) };
                disk.set_pages(disk.table(set, moment), &pages)?;
                trees[set] = PagedTree::default().with(&pages);
            }
            self.hashed = Some((moment, trees));
        }
        Ok(true)
    }

    /// The epoch after `view`, which begins the period. It is quick if the trees were hashed for that epoch.
    pub(crate) fn finish(mut self, disk: &Disk, view: &View) -> Result<Staged, ServiceError> {
        self.catch_up(disk, view)?;
        self.hash(disk, view.state.epoch + 1, &|| false)?;
        let (moment, new) = self.hashed.expect("nothing cut the hashing short");
        let trees =
            Sets::new(|set| if set.is_persistent() { &view.current.trees } else { &new }[set].clone());
        Ok(view.next_period(Forest { moment, provers: self.provers, trees }))
    }
}

/// What `view` has of the open accounts that begin with `start`, each set's in order of label.
fn drafts(disk: &Disk, view: &View, start: &[u8]) -> Result<Vec<Draft>, ServiceError> {
    let latest = |set| disk.table(set, view.current.moment).latest(start);
    let (closed, mut keys, mut drafts) = (latest(Set::Decommissioned)?, latest(Set::Keys)?, Vec::new());
    let unlisted = || ServiceError::damaged("a list of devices does not match its keys");
    for (label, (_, list)) in latest(Set::Devices)? {
        // An adopted leaf has no account.
        let Some(id) = AccountId::decode(&label).filter(|_| !closed.contains_key(&label)) else { continue };
        for label in
            DeviceList::decode(&list).ok_or_else(unlisted)?.0.iter().map(|device| id.key_label(device))
        {
            let (_, key) = keys.remove(&label).ok_or_else(unlisted)?;
            drafts.push(Draft::new(Set::Keys, label, 1, key));
        }
        drafts.push(Draft::new(Set::Devices, label, 1, list));
    }
    Ok(drafts)
}
