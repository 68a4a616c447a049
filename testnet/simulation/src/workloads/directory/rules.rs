//! The rules that need a directory's record, restated.

use std::collections::BTreeMap;

use tamandua_ledger::modules::Label;
use tamandua_ledger::modules::directory::{Action, Change, Epoch, Set, Sets, Url};
use tamandua_ledger::{Address, Failure, Height, blob_hash};
use tamandua_ozks::Anchor;
use tamandua_primitives::{Hash, codec};

use crate::workloads::Moment;
use crate::workloads::model::{failure, require};

/// The sets that start afresh in each period.
pub(super) const RENEWED: [Set; 2] = [Set::Keys, Set::Devices];

/// One epoch that the chain took.
#[derive(Clone)]
pub(super) struct Published {
    pub(super) at: Moment,
    pub(super) anchors: Sets<Anchor>,
    pub(super) begins_period: bool,
    /// The blob of the record before and the epoch.
    step: Option<Hash>,
}

/// It keeps every epoch, and works the record out from them.
#[derive(Clone)]
pub(super) struct Directory {
    pub(super) operator: Address,
    pub(super) recovery: Option<Address>,
    url: Url,
    period_ms: u64,
    /// By number, and never empty.
    pub(super) epochs: Vec<Published>,
}

impl Directory {
    pub(super) fn latest(&self) -> &Published {
        &self.epochs[self.epochs.len() - 1]
    }

    /// The number of each period's first epoch.
    fn period_starts(&self) -> Vec<usize> {
        (0..self.epochs.len()).filter(|&number| self.epochs[number].begins_period).collect()
    }

    fn period_start_ms(&self) -> u64 {
        self.epochs.iter().rfind(|epoch| epoch.begins_period).map_or(0, |epoch| epoch.at.time_ms)
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let (starts, latest) = (self.period_starts(), self.latest());
        let period = starts.len() - 1;
        let previous = period.checked_sub(1).map(|number| {
            let last = starts[period] - 1;
            (number, starts[number], last, RENEWED.map(|set| self.epochs[last].anchors[set]))
        });
        let state = (self.epochs.len() - 1, period, starts[period], latest.anchors, previous);
        let terms = (self.operator, &self.url, self.period_ms, self.period_start_ms());
        codec::encode(&(0u8, terms, state, latest.at.height, latest.step))
    }

    /// The first epoch from which an archive that starts at `earliest` can show every later one.
    pub(super) fn auditable_since(&self, earliest: Height) -> usize {
        self.epochs.iter().rposition(|epoch| epoch.at.height <= earliest).unwrap_or(0)
    }

    fn publish(&mut self, epoch: &Epoch, from: Sets<Hash>, now: Moment) -> Result<(), Failure> {
        let (old, new) = (self.latest().anchors, epoch.anchors);
        require(epoch.number == self.epochs.len() as u64, "not_the_next_epoch")?;
        require(Set::ALL.iter().all(|&set| from[set] == old[set].root), "not_from_the_current_roots")?;
        require(now.height != self.latest().at.height, "second_epoch_in_block")?;
        let begins_period = matches!(epoch.change, Change::Period(_));
        if begins_period {
            require(now.time_ms - self.period_start_ms() >= self.period_ms, "period_not_over")?;
            let is_fresh = |&set: &Set| old.iter().all(|old| old.key != new[set].key);
            require(RENEWED.iter().all(is_fresh), "bad_vrf_key")?;
            let is_kept = |set: &Set| RENEWED.contains(set) || new[*set] == old[*set];
            require(Set::ALL.iter().all(is_kept), "persistent_set_changed")?;
        } else {
            require(Set::ALL.iter().all(|&set| new[set].key == old[set].key), "bad_vrf_key")?;
        }
        let step = Some(blob_hash(&[self.encode(), codec::encode(epoch)].concat()));
        self.epochs.push(Published { at: now, anchors: new, begins_period, step });
        Ok(())
    }
}

/// `roots_before` gives the roots that an epoch starts from.
pub(super) fn apply(
    directories: &mut BTreeMap<Label, Directory>,
    (signer, now): (&Address, Moment),
    action: &Action,
    roots_before: impl Fn(&Epoch) -> Sets<Hash>,
) -> Result<(), Failure> {
    match action {
        Action::Create { name, url, period_ms, anchors } => {
            require(!directories.contains_key(name), "name_taken")?;
            let epochs = vec![Published { at: now, anchors: **anchors, begins_period: true, step: None }];
            let new = Directory {
                operator: *signer,
                recovery: None,
                url: url.clone(),
                period_ms: *period_ms,
                epochs,
            };
            directories.insert(name.clone(), new);
        }
        Action::Publish(name, epoch) => {
            operated(directories, name, signer)?.publish(epoch, roots_before(epoch), now)?
        }
        Action::Move(name, url) => operated(directories, name, signer)?.url = url.clone(),
        Action::HandOver(name, to) => {
            let directory = directories.get_mut(name).ok_or_else(|| failure("no_such_directory"))?;
            require(
                [Some(directory.operator), directory.recovery].contains(&Some(*signer)),
                "not_the_operator",
            )?;
            directory.operator = *to;
        }
        Action::SetRecovery(name, to) => match directories.get_mut(name) {
            Some(Directory { recovery: named @ Some(_), .. }) => {
                require(*named == Some(*signer), "not_the_recovery_key")?;
                *named = *to;
            }
            _ => operated(directories, name, signer)?.recovery = *to,
        },
        _ => unreachable!("no other kind is sent"),
    }
    Ok(())
}

fn operated<'a>(
    directories: &'a mut BTreeMap<Label, Directory>,
    name: &Label,
    signer: &Address,
) -> Result<&'a mut Directory, Failure> {
    let directory = directories.get_mut(name).ok_or_else(|| failure("no_such_directory"))?;
    require(directory.operator == *signer, "not_the_operator").map(|()| directory)
}
