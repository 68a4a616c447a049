//! One epoch's trees. A view never changes, and shares all that it can with the views before and after it.

use std::sync::Arc;

use tamandua_ledger::modules::directory::{Change, Epoch, Set, Sets, State};
use tamandua_ozks::{Anchor, Leaf, Prover, Tree};
use tamandua_primitives::Hash;
use zeroize::Zeroizing;

use crate::ServiceError;
use crate::store::{Added, Disk, Lifetime};

/// A version of a label that is yet to become a leaf.
pub(crate) struct Draft {
    pub(crate) set: Set,
    pub(crate) label: Vec<u8>,
    pub(crate) version: u32,
    pub(crate) value: Vec<u8>,
}

impl Draft {
    pub(crate) fn new(set: Set, label: impl Into<Vec<u8>>, version: u32, value: impl Into<Vec<u8>>) -> Self {
        Self { set, label: label.into(), version, value: value.into() }
    }
}

/// The provers of one period.
#[derive(Clone)]
pub(crate) struct Provers(pub(crate) Sets<Arc<Prover>>);

impl Provers {
    /// Takes those of the persistent sets from `before` if it is given, so that their caches stay warm.
    pub(crate) fn load(disk: &Disk, period: u64, before: Option<&Self>) -> Result<Self, ServiceError> {
        let prover = |set: Set| match before.filter(|_| set.is_persistent()) {
            Some(before) => Ok(before.0[set].clone()),
            None => disk.secrets.get(Lifetime::of(set, period)).map(|secret| {
                let secret = Zeroizing::new(Hash::of("tamandua/directory/set", &(&*secret, set)).0);
                Arc::new(Prover::new(&secret, disk.vrf_cache))
            }),
        };
        Sets::try_new(prover).map(Self)
    }

    /// The entries of `epoch` for `drafts`, in their order.
    pub(crate) fn seal(&self, epoch: u64, drafts: Vec<Draft>) -> Vec<Added> {
        let mut entries = Sets::new(|set| {
            let own = drafts.iter().filter(|draft| draft.set == set);
            let versions: Vec<_> =
                own.map(|draft| (&draft.label[..], draft.version, &draft.value[..])).collect();
            self.0[set].entries(epoch, &versions).into_iter()
        });
        let added = |Draft { set, label, version, .. }| {
            Some(Added { set, label, version, entry: entries[set].next()? })
        };
        drafts.into_iter().filter_map(added).collect()
    }
}

/// The trees of one period, with their provers.
#[derive(Clone)]
pub(crate) struct Forest {
    pub(crate) provers: Provers,
    pub(crate) trees: Sets<Tree>,
}

impl Forest {
    /// Builds the trees of `period` as they were in `epoch`. The persistent ones come from `other` if it is given.
    pub(crate) fn load(
        disk: &Disk,
        period: u64,
        epoch: u64,
        other: Option<&Self>,
    ) -> Result<Self, ServiceError> {
        let trees = Sets::try_new(|set| {
            if let Some(other) = other.filter(|_| set.is_persistent()) {
                return Ok(other.trees[set].clone());
            }
            let mut leaves = Vec::new();
            disk.table(set, period).scan(&[], |_, _, entry| {
                leaves.extend(Some(entry.leaf).filter(|leaf| leaf.epoch <= epoch))
            })?;
            Tree::default().insert(leaves).map_err(ServiceError::damaged)
        })?;
        Ok(Self { provers: Provers::load(disk, period, other.map(|other| &other.provers))?, trees })
    }

    pub(crate) fn anchors(&self) -> Sets<Anchor> {
        Sets::new(|set| Anchor { key: self.provers.0[set].public_key(), root: self.trees[set].root() })
    }
}

pub(crate) struct View {
    pub(crate) state: State,
    pub(crate) current: Forest,
    /// Only its two sets that do not persist are used.
    pub(crate) previous: Option<Forest>,
}

/// A view, with the epoch that takes the chain there.
pub(crate) struct Staged {
    pub(crate) view: Arc<View>,
    pub(crate) epoch: Epoch,
}

impl View {
    /// Builds the trees of `state`, and checks them against it.
    pub(crate) fn load(disk: &Disk, state: State) -> Result<Self, ServiceError> {
        let current = Forest::load(disk, state.period, state.epoch, None)?;
        let previous =
            state.previous.map(|period| Forest::load(disk, period.number, state.epoch, Some(&current)));
        let previous = previous.transpose()?;
        let closed =
            previous.as_ref().map(Forest::anchors).map(|anchors| (anchors[Set::Keys], anchors[Set::Devices]));
        if current.anchors() != state.anchors
            || closed != state.previous.map(|period| (period.keys, period.devices))
        {
            return Err(ServiceError::damaged(format!(
                "its leaves and secrets are not those of epoch {}",
                state.epoch
            )));
        }
        Ok(Self { state, current, previous })
    }

    /// The next epoch, if it adds these entries.
    pub(crate) fn adding(&self, added: &[Added]) -> Result<Staged, ServiceError> {
        let leaves: Sets<Vec<Leaf>> = Sets::new(|set| {
            added.iter().filter(|added| added.set == set).map(|added| added.entry.leaf).collect()
        });
        let insertions = Sets::new(|set| self.current.trees[set].prove_insertions(&leaves[set]));
        let trees = Sets::try_new(|set| self.current.trees[set].insert(leaves[set].clone()))?;
        let current = Forest { provers: self.current.provers.clone(), trees };
        let view = Self {
            state: self.state.next_epoch(current.anchors()),
            current,
            previous: self.previous.clone(),
        };
        Ok(view.staged(Change::Insertions(insertions.into())))
    }

    /// The next epoch, if it begins the period whose secret and entries are on `disk`.
    pub(crate) fn next_period(&self, disk: &Disk) -> Result<Staged, ServiceError> {
        let current = Forest::load(disk, self.state.period + 1, self.state.epoch + 1, Some(&self.current))?;
        let view = Self {
            state: self.state.next_period(current.anchors()),
            current,
            previous: Some(self.current.clone()),
        };
        Ok(view.staged(Change::Period(Sets::new(|set| self.state.anchors[set].root).into())))
    }

    fn staged(self, change: Change) -> Staged {
        Staged {
            epoch: Epoch { number: self.state.epoch, anchors: self.state.anchors, change },
            view: Arc::new(self),
        }
    }
}
