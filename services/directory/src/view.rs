//! One epoch's trees. A view never changes, and shares all that it can with the views before and after it.

use std::sync::Arc;

use tamandua_ledger::modules::directory::{Change, Epoch, Set, Sets, State};
use tamandua_ozks::paged::{OpenTree, Page, PagedTree};
use tamandua_ozks::{Anchor, Prover};
use tamandua_primitives::Hash;
use zeroize::Zeroizing;

use crate::ServiceError;
use crate::store::{Added, Disk, Lifetime, Moment, Table};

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
    pub(crate) moment: Moment,
    pub(crate) provers: Provers,
    pub(crate) trees: Sets<PagedTree>,
}

impl Forest {
    /// Loads the trees of `moment`. The persistent ones come from `other` if it is given.
    pub(crate) fn load(disk: &Disk, moment: Moment, other: Option<&Self>) -> Result<Self, ServiceError> {
        let trees =
            Sets::try_new(|set| match (other.filter(|_| set.is_persistent()), disk.table(set, moment)) {
                (Some(other), _) => Ok::<_, ServiceError>(other.trees[set].clone()),
                (None, table) => Ok(PagedTree::load(&table.pages()?, moment.epoch, &table)?),
            })?;
        Ok(Self {
            moment,
            provers: Provers::load(disk, moment.period, other.map(|other| &other.provers))?,
            trees,
        })
    }

    pub(crate) fn open<'a>(&'a self, disk: &'a Disk, set: Set) -> OpenTree<'a, Table<'a>> {
        self.trees[set].open(&disk.pages, disk.table(set, self.moment))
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
    /// Loads the trees of `state`, and checks them against it.
    pub(crate) fn load(disk: &Disk, state: State) -> Result<Self, ServiceError> {
        let current = Forest::load(disk, Moment::of(state.current()), None)?;
        let previous = state.previous.map(|period| Forest::load(disk, Moment::of(period), Some(&current)));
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

    /// Reads every entry and leaf, and checks them against the roots.
    pub(crate) fn verify(&self, disk: &Disk) -> Result<(), ServiceError> {
        let previous = self.previous.iter().flat_map(|forest| [(forest, Set::Keys), (forest, Set::Devices)]);
        let mut all = Set::ALL.map(|set| (&self.current, set)).into_iter().chain(previous);
        all.try_for_each(|(forest, set)| disk.table(set, forest.moment).verify(forest.trees[set].root()))
    }

    /// The next epoch, if it adds these entries, with the pages that they change.
    pub(crate) fn adding(
        &self,
        disk: &Disk,
        added: &[Added],
    ) -> Result<(Staged, Sets<Vec<Page>>), ServiceError> {
        let mut pages = Sets::<Vec<Page>>::default();
        let insertions = Sets::try_new(|set| {
            let leaves = added.iter().filter(|added| added.set == set).map(|added| added.entry.leaf);
            self.current.open(disk, set).insert(&Vec::from_iter(leaves)).map(|(proof, changed)| {
                pages[set] = changed;
                proof
            })
        })?;
        let current = Forest {
            moment: Moment { epoch: self.state.epoch + 1, ..self.current.moment },
            provers: self.current.provers.clone(),
            trees: Sets::new(|set| self.current.trees[set].with(&pages[set])),
        };
        let view = Self {
            state: self.state.next_epoch(current.anchors()),
            current,
            previous: self.previous.clone(),
        };
        Ok((view.staged(Change::Insertions(insertions.into())), pages))
    }

    /// The next epoch, if it begins a period with `current`.
    pub(crate) fn next_period(&self, current: Forest) -> Staged {
        let view = Self {
            state: self.state.next_period(current.anchors()),
            current,
            previous: Some(self.current.clone()),
        };
        view.staged(Change::Period(Sets::new(|set| self.state.anchors[set].root).into()))
    }

    fn staged(self, change: Change) -> Staged {
        Staged {
            epoch: Epoch { number: self.state.epoch, anchors: self.state.anchors, change },
            view: Arc::new(self),
        }
    }
}
